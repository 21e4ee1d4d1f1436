#include "duckdb/report/redaction.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "duckdb/duckdb_api.hpp"
#include "types/column_type.hpp"

namespace winnow::host {
namespace {

constexpr std::string_view kMask = "***";

/// `key` counts only where it starts a word, so `footer_key` and `footerKey` do and `orderkey` doesn't.
bool SpeaksOfSecrets(const std::string& sql) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"apikey", "accesskey", "accountkey", "secret", "token", "passw", "passphrase", "pwd", "credential", "encrypt",
       "authoriz", "bearer", "sig=", "signature", "connection_string"});
  const std::string folded = FoldName(sql);
  for (size_t at = folded.find("key"); at != std::string::npos; at = folded.find("key", at + 1)) {
    if (at == 0 || !db::StringUtil::CharacterIsAlpha(sql[at - 1]) || (sql[at] == 'K' && sql[at - 1] >= 'a')) {
      return true;
    }
  }
  return std::ranges::any_of(kWords, [&](std::string_view word) { return folded.find(word) != std::string::npos; });
}

/// Returns the place of the `@` that ends a URL's user and password. A password may hold slashes, as AWS's keys do.
size_t FindEndOfUser(std::string_view url) {
  const std::string_view authority = url.substr(0, url.find('/'));
  const size_t colon = authority.rfind(':');
  const bool is_cut_short = authority.find('@') == std::string_view::npos && colon != std::string_view::npos &&
                            authority.find_first_not_of("0123456789]", colon + 1) != std::string_view::npos;
  return (is_cut_short ? url : authority).rfind('@');
}

}  // namespace

std::string WithoutUrlSecrets(const std::string& text) {
  std::string shown;
  size_t done = 0;
  for (size_t scheme_end = 0; (scheme_end = text.find("://", done)) != std::string::npos;) {
    const size_t start = scheme_end + 3;
    // A path may have spaces, so a URL runs on to a quote or to the next URL.
    const size_t next = text.rfind(' ', text.find("://", start));
    const bool has_next = text.find("://", start) != std::string::npos && next != std::string::npos && next > start;
    const size_t end = std::min({text.find_first_of("\"\n", start), has_next ? next : text.size(), text.size()});
    std::string_view url = std::string_view(text).substr(start, end - start);
    shown += text.substr(done, start - done);
    if (const size_t user_end = FindEndOfUser(url); user_end != std::string_view::npos) {
      shown += kMask;
      url.remove_prefix(user_end);
    }
    // In a store's path, a question mark may be a glob's.
    const bool is_http = FoldName(text.substr(done, scheme_end - done)).find("http") != std::string::npos;
    const size_t query = url.find('?');
    const bool has_query =
        query != std::string_view::npos && (is_http || url.find('=', query) != std::string_view::npos);
    shown += has_query ? std::string(url.substr(0, query + 1)).append(kMask) : std::string(url);
    done = end;
  }
  return shown + text.substr(done);
}

std::string WithoutSqlSecrets(const std::string& sql, bool is_suspect) {
  if (!is_suspect && !SpeaksOfSecrets(sql) && WithoutUrlSecrets(sql) == sql) {
    return sql;
  }
  using enum db::SimplifiedTokenType;
  const auto tokens = db::Parser::Tokenize(sql);
  std::string shown;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const size_t end = i + 1 < tokens.size() ? tokens[i + 1].start : sql.size();
    const std::string token = sql.substr(tokens[i].start, end - tokens[i].start);
    const std::string spaces = token.substr(token.find_last_not_of(" \t\r\n") + 1);
    if (tokens[i].type == SIMPLIFIED_TOKEN_COMMENT) {
      shown += "/* *** */" + spaces;
    } else if (tokens[i].type == SIMPLIFIED_TOKEN_STRING_CONSTANT || token.find_first_of("'\"") != std::string::npos) {
      shown += "'***'" + spaces;  // DuckDB takes a quoted name for a path or a string in some places.
    } else {
      shown += token;
    }
  }
  return shown;
}

}  // namespace winnow::host
