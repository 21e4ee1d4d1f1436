#pragma once

#include <string>

// Every connection sees the history, so it must not show what one of them used to get at its files.

namespace winnow::host {

/// With `***` for the user, password and query of each URL in the text.
std::string WithoutUrlSecrets(const std::string& text);

/// With `***` for every string and comment, if the SQL has such a URL, speaks of keys, tokens and their kin, or
/// `is_suspect`. Nothing tells which of its strings the secret is made of.
std::string WithoutSqlSecrets(const std::string& sql, bool is_suspect);

}  // namespace winnow::host
