#include "http/url.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "http/ascii.hpp"
#include "http/failure.hpp"
#include "http/reply.hpp"

namespace winnow::http {
namespace {

bool HasOnly(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(text, [&](char c) { return IsAlphanumeric(c) || marks.find(c) != std::string::npos; });
}

/// Refuses user info along with all else that is not a host. The target starts with '/'.
std::optional<Url> ParseUrl(std::string_view text) {
  Url url;
  const std::string scheme = Lower(text.substr(0, 8));
  url.origin.is_secure = scheme == "https://";
  if (!url.origin.is_secure && !scheme.starts_with("http://")) {
    return std::nullopt;
  }
  text.remove_prefix(url.origin.is_secure ? 8 : 7);
  std::string_view host = text.substr(0, text.find_first_of("/?"));
  text.remove_prefix(host.size());
  url.target = (text.starts_with('/') ? "" : "/") + std::string(text);

  url.origin.port = url.origin.DefaultPort();
  if (const size_t colon = host.rfind(':'); colon != std::string::npos && !host.ends_with(']')) {
    url.origin.port = ParseNumber<uint16_t>(host.substr(colon + 1)).value_or(0);
    host = host.substr(0, colon);
  }
  const bool is_ipv6 = host.starts_with('[') && host.ends_with(']') && host.find(':') != std::string::npos;
  url.origin.host = Lower(is_ipv6 ? host.substr(1, host.size() - 2) : host);
  if (host.empty() || !HasOnly(url.origin.host, is_ipv6 ? ":." : "-._") || url.origin.port == 0 ||
      !IsSendable(url.target)) {
    return std::nullopt;
  }
  return url;
}

}  // namespace

Url ParseBaseUrl(const std::string& text) {
  std::optional<Url> url = ParseUrl(text);
  if (url && url->target.find_first_of("?#") == std::string::npos) {
    url->target.erase(url->target.find_last_not_of('/') + 1);
    return std::move(*url);
  }
  // User info or a query may hold a secret, so neither is repeated.
  if (const size_t at = text.rfind('@'); at != std::string::npos) {
    throw Error("Cannot use the URL \"..." + text.substr(at, text.find('?', at) - at) + "\": it has user info");
  }
  throw Error("Cannot use the URL \"" + text.substr(0, text.find('?')) +
              "\": expected http:// or https://, a host, and at most a port and a path");
}

bool IsSendable(std::string_view target) {
  return target.starts_with('/') && std::ranges::none_of(target, [](char c) { return c == ' ' || IsControl(c); });
}

/// Dot segments are left for the server to resolve.
std::string RedirectTarget(const Origin& origin, const std::string& target, std::string location) {
  location = location.substr(0, location.find('#'));
  if (location.empty()) {
    throw Failure("a redirect has no location");
  }
  const std::string path = target.substr(0, target.find('?'));
  if (location.starts_with("//")) {
    location = origin.Scheme() + location;
  } else if (location.starts_with('/')) {
    location = origin.Text() + location;
  } else if (location.starts_with('?')) {
    location = origin.Text() + path + location;
  } else if (const size_t mark = location.find_first_of(":/?"); mark == std::string::npos || location[mark] != ':') {
    location = origin.Text() + path.substr(0, path.rfind('/') + 1) + location;
  }
  const std::optional<Url> url = ParseUrl(location);
  if (!url) {
    throw Failure("a redirect has a malformed location");
  }
  if (url->origin != origin) {
    throw Failure("refused a redirect to another scheme, host or port: " + url->origin.Text());
  }
  return url->target;
}

std::string FormEncode(std::string_view text) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  std::string encoded;
  for (const char c : text) {
    if (HasOnly({&c, 1}, ".-*_")) {
      encoded += c;
    } else if (c == ' ') {
      encoded += '+';
    } else {
      const auto byte = static_cast<uint8_t>(c);
      encoded += {'%', kHex[byte >> 4], kHex[byte & 15]};
    }
  }
  return encoded;
}

}  // namespace winnow::http
