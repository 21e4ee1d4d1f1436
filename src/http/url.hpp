#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace winnow::http {

struct Origin {
  bool is_secure = false;
  std::string host;  // In lower case, and without the brackets of an IPv6 address.
  uint16_t port = 0;

  bool operator==(const Origin&) const = default;

  uint16_t DefaultPort() const { return is_secure ? 443 : 80; }
  const char* Scheme() const { return is_secure ? "https:" : "http:"; }
  std::string Authority() const {
    const std::string name = host.find(':') == std::string::npos ? host : '[' + host + ']';
    return port == DefaultPort() ? name : name + ':' + std::to_string(port);
  }
  std::string Text() const { return Scheme() + ("//" + Authority()); }
};

struct Url {
  Origin origin;
  std::string target;
};

/// Its target is the path prefix, with no '/' at the end. Throws an `Error` that repeats no secret.
Url ParseBaseUrl(const std::string& text);

/// A space or a line break would let a target rewrite its request.
bool IsSendable(std::string_view target);

/// Where `location` leads from `target`. Throws a `Failure` if that is not at `origin`.
std::string RedirectTarget(const Origin& origin, const std::string& target, std::string location);

/// Encodes as Java's `URLEncoder` does, which is what catalogs decode: a space becomes '+'.
std::string FormEncode(std::string_view text);

}  // namespace winnow::http
