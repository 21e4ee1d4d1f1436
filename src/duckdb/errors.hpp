#pragma once

#include <string>

#include "duckdb/duckdb_api.hpp"
#include "http/client.hpp"
#include "types/error.hpp"

namespace winnow::host {

/// A message may quote a damaged file.
inline std::string AsText(const std::exception& error) {
  std::string message = error.what();
  db::Utf8Proc::MakeValid(message.data(), message.size());
  return message;
}

/// Runs `work`, and raises the core's errors as the exceptions that DuckDB's own reader would.
template <class Work>
decltype(auto) WithDuckDbErrors(const Work& work) {
  try {
    return work();
  } catch (const FileError& error) {
    if (error.kind() == FileError::Kind::kUnreadable) {
      throw db::IOException(AsText(error));
    }
    throw db::InvalidInputException(AsText(error));
  } catch (const http::Error& error) {
    throw db::IOException(AsText(error));
  }
}

/// Runs DuckDB's reader on one file, and mends its errors: some don't name the file, some quote bytes that are no text,
/// and an internal one, which malformed bytes can provoke, would close the database.
template <class Work>
decltype(auto) BlamingFile(const std::string& path, const Work& work) {
  try {
    return work();
  } catch (const std::exception& exception) {
    using Type = db::ExceptionType;
    const db::ErrorData error(exception);
    const Type type = error.Type();
    if (type == Type::INTERRUPT || type == Type::OUT_OF_MEMORY || type == Type::PERMISSION || type == Type::HTTP) {
      throw;
    }
    std::string message = error.RawMessage();
    db::Utf8Proc::MakeValid(message.data(), message.size());
    if (message.find(path) == std::string::npos) {
      message = "Cannot read \"" + path + "\": " + message;
    }
    throw db::Exception(type == Type::INTERNAL || type == Type::INVALID ? Type::INVALID_INPUT : type, message);
  }
}

}  // namespace winnow::host
