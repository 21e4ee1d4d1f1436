#pragma once

#include <string>

#include "duckdb/duckdb_api.hpp"
#include "types/error.hpp"

namespace winnow::host {

/// Runs `work`, and raises the core's errors as the exceptions that DuckDB's own reader would.
template <class Work>
decltype(auto) WithDuckDbErrors(const Work& work) {
  try {
    return work();
  } catch (const FileError& error) {
    if (error.kind() == FileError::Kind::kUnreadable) {
      throw db::IOException(std::string(error.what()));
    }
    throw db::InvalidInputException(std::string(error.what()));
  }
}

/// Runs DuckDB's reader on one file. Some of its errors don't name the file, and an internal one, which malformed bytes
/// can provoke, would close the database.
template <class Work>
decltype(auto) BlamingFile(const std::string& path, const Work& work) {
  try {
    return work();
  } catch (const std::exception& exception) {
    using Type = db::ExceptionType;
    const db::ErrorData error(exception);
    const bool is_about_the_query = error.Type() == Type::INTERRUPT || error.Type() == Type::OUT_OF_MEMORY ||
                                    error.Type() == Type::BINDER || error.Type() == Type::PERMISSION;
    if (is_about_the_query || (error.Type() != Type::INTERNAL && error.RawMessage().find(path) != std::string::npos)) {
      throw;
    }
    throw db::Exception(
        error.Type() == Type::INTERNAL || error.Type() == Type::INVALID ? Type::INVALID_INPUT : error.Type(),
        "Cannot read \"" + path + "\": " + error.RawMessage());
  }
}

}  // namespace winnow::host
