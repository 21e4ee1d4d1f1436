#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "http/reply.hpp"

namespace winnow::http {

struct Options {
  std::string bearer_token = {};
  /// The certificates to trust. If empty: `SSL_CERT_FILE` and `SSL_CERT_DIR`, or else the system's bundle.
  std::string ca_file = {};
  /// Bounds each attempt as a whole, from looking the host up to the last byte of the reply.
  std::chrono::milliseconds timeout{30'000};
};

/// Talks to one server, and keeps its connections alive. Thread-safe.
///
/// A dropped connection, a 429 and any 5xx but 501 are tried four times in all, so a POST must be safe to repeat. A
/// redirect is followed only to the same scheme, host and port, so that the token goes nowhere else.
class Client {
 public:
  /// Throws to abandon the request. Called on the requesting thread, at least every 200 ms.
  using CheckInterrupt = std::function<void()>;

  /// `base_url` is http:// or https://, a host, and optionally a port and a path prefix. Throws `Error` if it is
  /// malformed or has user info, or if the token has control characters.
  Client(const std::string& base_url, Options options);
  ~Client();

  /// `target` starts with '/', is already percent-encoded, and is sent as it is after the path prefix.
  Reply Get(const std::string& target, const CheckInterrupt& check_interrupt);
  Reply PostJson(const std::string& target, const std::string& body, const CheckInterrupt& check_interrupt);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace winnow::http
