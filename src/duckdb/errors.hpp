#pragma once

// Converts errors between the core and DuckDB, so that each has the right type and names its file.

#include <string>
#include <unordered_map>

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

/// Is a `FileError` for the core, and becomes DuckDB's own kind of error again on its way out.
struct HttpFailure final : FileError {
  HttpFailure(const std::string& path, const db::ErrorData& error)
      : FileError(Kind::kUnreadable, path, error.RawMessage()), details(error.ExtraInfo()) {
    for (auto& [name, value] : details) {
      value = AsValidText(value);  // One is the response's body.
    }
  }

  std::unordered_map<std::string, std::string> details;
};

/// Runs `work`, and raises the core's errors as the exceptions that DuckDB's own reader would.
template <class Work>
decltype(auto) WithDuckDbErrors(const Work& work) {
  try {
    return work();
  } catch (const HttpFailure& error) {
    throw db::Exception(error.details, db::ExceptionType::HTTP, AsValidText(error.what()));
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
    if (error.Type() == db::ExceptionType::HTTP) {
      const auto status = error.ExtraInfo().find("status_code");
      // httpfs refuses a response that has succeeded if its ETag is not the expected one.
      if (status != error.ExtraInfo().end() && (status->second.starts_with('2') || status->second == "412")) {
        throw FileChanged(path);
      }
      throw HttpFailure(path, error);
    }
    if (IsNoFaultOfFile(error.Type())) {
      throw;
    }
    const std::string text = error.RawMessage().substr(0, error.RawMessage().find_last_not_of('\n') + 1);
    throw FileError(FileError::Kind::kUnreadable, path,
                    text.starts_with("Traceback") ? text.substr(text.rfind('\n') + 1) : text);
  }
}

}  // namespace winnow::host
