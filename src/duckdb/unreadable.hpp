#pragma once

#include <string>

#include "duckdb/duckdb_api.hpp"
#include "types/error.hpp"

namespace winnow::host {

/// Runs a call on DuckDB's file system. Those of Python fail with whatever words they like, after a traceback.
template <class Call>
decltype(auto) NamingUnreadable(const std::string& path, const Call& call) {
  try {
    return call();
  } catch (const db::Exception& exception) {
    const db::ErrorData error(exception);
    const db::ExceptionType type = error.Type();
    if (type == db::ExceptionType::INTERRUPT || type == db::ExceptionType::PERMISSION ||
        type == db::ExceptionType::HTTP || type == db::ExceptionType::OUT_OF_MEMORY) {
      throw;
    }
    const std::string text = error.RawMessage().substr(0, error.RawMessage().find_last_not_of('\n') + 1);
    throw FileError(FileError::Kind::kUnreadable, path,
                    text.starts_with("Traceback") ? text.substr(text.rfind('\n') + 1) : text);
  }
}

}  // namespace winnow::host
