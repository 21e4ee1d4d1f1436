#pragma once

#include <string>

// Every connection sees the history, so it must not show what one of them used to get at its files.

namespace winnow::host {

/// Returns the text with `***` for the user, password and query of each URL.
std::string WithoutUrlSecrets(const std::string& text);

/// Returns the SQL with `***` for every string and comment, if it has such a URL, mentions keys, tokens or the like, or
/// `is_suspect`. All are masked because nothing tells which of them make up the secret.
std::string WithoutSqlSecrets(const std::string& sql, bool is_suspect);

}  // namespace winnow::host
