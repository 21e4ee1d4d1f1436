#include "rest/url.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "rest/ascii.hpp"
#include "rest/error.hpp"

namespace winnow::rest {
namespace {

/// Returns zero if the text is not a port number.
uint16_t ParsePort(std::string_view text) {
  uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), port);
  return error == std::errc() && end == text.data() + text.size() ? port : 0;
}

/// Whether a server might read a segment as `..`, however it is spelled. Some cut a segment at a semicolon.
bool MayClimb(std::string_view path) {
  std::string plain = Lower(path) + '/';
  for (const auto& [spelled, meant] :
       {std::pair("%2e", "."), {"%2f", "/"}, {"%5c", "/"}, {"\\", "/"}, {";", "/"}, {"%3b", "/"}}) {
    for (size_t at = 0; (at = plain.find(spelled, at)) != std::string::npos;) {
      plain.replace(at, std::string_view(spelled).size(), meant);
    }
  }
  return plain.find("/../") != std::string::npos;
}

std::string EncodeAllBut(std::string_view marks, std::string_view text) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  std::string encoded;
  for (const char c : text) {
    if (HasOnly({&c, 1}, marks)) {
      encoded += c;
    } else {
      const auto byte = static_cast<uint8_t>(c);
      encoded += {'%', kHex[byte >> 4], kHex[byte & 15]};
    }
  }
  return encoded;
}

}  // namespace

bool Origin::IsLoopback() const {
  if (in_addr address{}; inet_pton(AF_INET, host.c_str(), &address) == 1) {
    return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  }
  return host == "localhost" || host == "::1";
}

std::string Origin::Text() const {
  const std::string name = host.find(':') == std::string::npos ? host : '[' + host + ']';
  return (is_secure ? "https://" : "http://") + name + (port == DefaultPort() ? "" : ':' + std::to_string(port));
}

std::optional<Url> Url::Parse(std::string_view text) {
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
    url.origin.port = ParsePort(host.substr(colon + 1));
    host = host.substr(0, colon);
  }
  const bool is_ipv6 = host.starts_with('[') && host.ends_with(']') && host.find(':') != std::string::npos;
  url.origin.host = Lower(is_ipv6 ? host.substr(1, host.size() - 2) : host);
  if (host.empty() || !HasOnly(url.origin.host, is_ipv6 ? ":." : "-._") || url.origin.port == 0 ||
      std::ranges::any_of(url.target, [](char c) { return c == ' ' || IsControl(c); })) {
    return std::nullopt;
  }
  return url;
}

std::optional<Url> Url::ParseBase(std::string_view text) {
  std::optional<Url> url = Parse(text);
  if (!url || url->target.find_first_of("?#") != std::string::npos) {
    return std::nullopt;
  }
  url->target.erase(url->target.find_last_not_of('/') + 1);
  return url;
}

bool Url::Holds(const Url& other) const {
  const std::string path = other.Path();
  return origin == other.origin && (target.empty() || ((path + '/').starts_with(target + '/') && !MayClimb(path)));
}

Url RequireBaseUrl(const std::string& text) {
  if (std::optional<Url> url = Url::ParseBase(text)) {
    return std::move(*url);
  }
  // User info, a query or a fragment may hold a secret, so none is repeated.
  if (text.find('@') != std::string::npos) {
    throw Error("Cannot use the catalog's URL: it has user info");
  }
  throw Error("Cannot use the URL \"" + text.substr(0, text.find_first_of("?#")) +
              "\": expected http:// or https://, a host, and at most a port and a path");
}

std::string FormEncode(std::string_view text) {
  std::string encoded = EncodeAllBut(".-*_ ", text);
  std::ranges::replace(encoded, ' ', '+');
  return encoded;
}

std::string PercentEncode(std::string_view text, std::string_view kept) {
  return EncodeAllBut(std::string("-._~").append(kept), text);
}

std::string PercentDecode(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    uint8_t byte = 0;
    const char* digits = text.data() + at + 1;
    const bool is_escape =
        text[at] == '%' && at + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += is_escape ? static_cast<char>(byte) : text[at];
    at += is_escape ? 2 : 0;
  }
  return plain;
}

}  // namespace winnow::rest
