#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace winnow::rest {

/// The scheme, host and port of a URL.
struct Origin {
  bool is_secure = false;
  std::string host;  ///< In lower case, and without the brackets of an IPv6 address.
  uint16_t port = 0;

  bool operator==(const Origin&) const = default;

  uint16_t DefaultPort() const { return is_secure ? 443 : 80; }
  /// Goes by the host's spelling alone, as what a name resolves to can change.
  bool IsLoopback() const;
  std::string Text() const;
};

/// A narrow form of URL. libcurl is given only what `Text` spells, so the two can't disagree on where it leads.
struct Url {
  Origin origin;
  std::string target;  ///< The path and the query, percent-encoded.

  /// Returns nothing unless the URL is http:// or https://, without user info, spaces or control characters.
  static std::optional<Url> Parse(std::string_view text);
  /// Parses a URL that others lie below. It can have no query, and loses any '/' at its end.
  static std::optional<Url> ParseBase(std::string_view text);

  /// Whether `other` is this base URL or lies below it, by whole hosts, ports and segments.
  bool Holds(const Url& other) const;

  std::string Path() const { return target.substr(0, target.find('?')); }
  std::string Text() const { return origin.Text() + target; }
};

/// As `Url::ParseBase`, but throws an `Error` that repeats no secret.
Url RequireBaseUrl(const std::string& text);

/// Encodes as Java's `URLEncoder` does: a space becomes '+'.
std::string FormEncode(std::string_view text);
/// Encodes all but `kept` and the characters that RFC 3986 leaves unreserved.
std::string PercentEncode(std::string_view text, std::string_view kept = "");
std::string PercentDecode(std::string_view text);

}  // namespace winnow::rest
