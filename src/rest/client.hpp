#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rest/aws_signer.hpp"
#include "rest/url.hpp"

namespace winnow::rest {

/// Throws to abandon a request. Called on the requesting thread, many times a second.
using CheckInterrupt = std::function<void()>;

/// Maps each header's name to its value.
using Headers = std::map<std::string, std::string>;

struct Reply {
  int status = 0;
  std::string body;
  std::string head = {};  ///< The lines of its headers.

  /// Returns the value of a header whose name is given in lower case, or an empty string.
  std::string Header(const std::string& name) const;
};

struct BearerToken {
  std::string value = {};  ///< Empty if there is none.
  /// The URLs that the user has allowed the token for. Without a scope, plain http carries it only to the loopback
  /// interface.
  std::optional<Url> scope = {};
};

/// Throws an `Error` unless a secret may go to this URL. `what` names it in the message, as in "token".
void RequireMaySend(const BearerToken& secret, const Url& url, const std::string& what);

struct Proxy {
  /// If empty, `http_proxy`, `https_proxy` and `all_proxy` decide. `no_proxy` holds either way.
  std::string address = {};
  std::string username = {};
  std::string password = {};
};

/// The host's policy for requests. It is asked anew for each request, as the host's settings can change. The client
/// shares ownership of it, and calls it on whichever threads make requests.
class Network {
 public:
  virtual ~Network() = default;

  /// Throws if the host forbids the request. It is asked before each redirect too, and its exception reaches the
  /// caller.
  virtual void RequireAccess(const Url& url) const = 0;
  /// Returns the proxy for the client's base URL. It is not asked for a loopback address, which never uses one.
  virtual Proxy ProxyFor(const Url& url) const = 0;
};

struct Options {
  std::shared_ptr<const Network> network;
  BearerToken token = {};
  /// The only certificates to trust, in PEM. The default is `SSL_CERT_FILE` and `SSL_CERT_DIR`, or else the system's.
  std::optional<std::string> certificates = {};
  /// Bounds each attempt as a whole, from looking the host up to the last byte of the reply.
  std::chrono::milliseconds timeout{30'000};
  std::optional<AwsSigner> signer = {};
  std::vector<std::string> other_secrets = {};  ///< Like the token, they are kept out of errors.
};

/// Talks to one server through the system's libcurl, and keeps its connections alive. Requests are thread-safe.
///
/// A dropped connection, a 429 and any 5xx but 501 are tried four times in all, so a POST must be safe to repeat. A
/// redirect is followed only to the same scheme, host and port, and within the token's scope.
class Client {
 public:
  /// Throws an `Error` if the token may not go to `base`, or if there is no libcurl.
  Client(Url base, Options options);
  ~Client();

  /// Adds a header to all later requests, unless it would replace the token, or change where a request goes or how it
  /// is framed. Throws an `Error` if it is malformed. No request may be under way.
  void AddHeader(const std::string& name, const std::string& value);

  /// `target` starts with '/', is already percent-encoded, and is sent as it is after the base's path.
  Reply Get(const std::string& target, const CheckInterrupt& check_interrupt, const Headers& more = {});
  /// The body is JSON, unless a `Content-Type` has been added.
  Reply Post(const std::string& target, const std::string& body, const CheckInterrupt& check_interrupt);

  bool has_token() const;
  /// Returns `text` without the token. A server may repeat what it was sent, so its words pass through here to an
  /// error.
  std::string Redact(std::string text) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace winnow::rest
