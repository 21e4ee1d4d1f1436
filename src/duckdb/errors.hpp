#pragma once

// Converts errors between the core and DuckDB, so that each has the right type and names its file.

#include <string>

#include "duckdb/duckdb_api.hpp"
#include "rest/error.hpp"
#include "types/error.hpp"

namespace winnow::host {

/// Makes a message valid UTF-8, as it may quote a damaged file.
inline std::string AsValidText(std::string message) {
  db::Utf8Proc::MakeValid(message.data(), message.size());
  return message;
}

/// Whether an error is no fault of the file that was being read, and so is passed on as it is.
inline bool IsNoFaultOfFile(db::ExceptionType type) {
  using enum db::ExceptionType;
  return type == INTERRUPT || type == OUT_OF_MEMORY || type == PERMISSION || type == HTTP;
}

/// Runs `work`, and raises the core's errors as the exceptions that DuckDB's own reader would.
template <class Work>
decltype(auto) WithDuckDbErrors(const Work& work) {
  try {
    return work();
  } catch (const FileError& error) {
    if (error.kind() == FileError::Kind::kUnreadable) {
      throw db::IOException(AsValidText(error.what()));
    }
    throw db::InvalidInputException(AsValidText(error.what()));
  } catch (const rest::Error& error) {
    throw db::IOException(AsValidText(error.what()));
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
    if (IsNoFaultOfFile(type)) {
      throw;
    }
    std::string message = AsValidText(error.RawMessage());
    if (message.find(path) == std::string::npos) {
      message = "Cannot read \"" + path + "\": " + message;
    }
    throw db::Exception(type == Type::INTERNAL || type == Type::INVALID ? Type::INVALID_INPUT : type, message);
  }
}

/// Runs a call on DuckDB's file system, and turns its failure into a `FileError` that names `path`. Of a Python file
/// system's traceback it keeps only the last line.
template <class Call>
decltype(auto) NamingUnreadable(const std::string& path, const Call& call) {
  try {
    return call();
  } catch (const db::Exception& exception) {
    const db::ErrorData error(exception);
    if (IsNoFaultOfFile(error.Type())) {
      throw;
    }
    const std::string text = error.RawMessage().substr(0, error.RawMessage().find_last_not_of('\n') + 1);
    throw FileError(FileError::Kind::kUnreadable, path,
                    text.starts_with("Traceback") ? text.substr(text.rfind('\n') + 1) : text);
  }
}

}  // namespace winnow::host
