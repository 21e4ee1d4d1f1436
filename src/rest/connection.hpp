#pragma once

#include <unistd.h>

#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "rest/client.hpp"
#include "rest/libcurl.hpp"
#include "rest/trust.hpp"
#include "rest/url.hpp"

namespace winnow::rest {

/// The longest wait between two checks for an interrupt.
constexpr std::chrono::milliseconds kInterruptInterval{50};

/// Why an attempt failed. `Client` adds the URL.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A connection that was refused or lost, which another attempt may get past.
class Dropped : public Failure {
 public:
  using Failure::Failure;
};

struct Request {
  Url url;
  Headers headers = {};
  std::optional<std::string> body = {};  ///< A body makes the request a POST.
  std::optional<Proxy> proxy = {};       ///< Without one, the request goes straight to the server.
  std::chrono::milliseconds timeout{};
  std::chrono::steady_clock::time_point start = {};  ///< When the timeout began. Redirects share it.
};

struct Response {
  Reply reply;
  std::string location;  ///< Where a redirect leads, as a whole URL.
  std::chrono::seconds retry_after{};
};

/// libcurl's handles, which keep a connection alive between requests. For one thread at a time.
class Connection {
 public:
  /// `trust` must outlive it.
  explicit Connection(const Trust& trust);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// After a fork the socket is the parent's too, and either might get the other's reply.
  bool IsInherited() const { return process_ != getpid(); }

  /// Sends a request and returns the response, without following a redirect. If it throws a `Failure`, or whatever
  /// `check_interrupt` throws, the connection must not be used again.
  Response Exchange(const Request& request, const CheckInterrupt& check_interrupt);

 private:
  void Set(curl::NumberOption option, long value);
  void Set(curl::PointerOption option, const void* value);
  void Set(curl::CallbackOption option, curl::Callback value);
  void Require(curl::Code code) const;
  void RequireOfMulti(int code) const;

  void SetLimits(const Request& request);
  void SetTls();
  void SetProxy(const std::optional<Proxy>& proxy);
  curl::Code Transfer(const CheckInterrupt& check_interrupt);
  [[noreturn]] void Fail(curl::Code code, const Request& request) const;
  void Close();

  template <class Value>
  Value Get(curl::Info info) const;

  const curl::Library& curl_ = curl::Library::Get();
  const Trust& trust_;
  pid_t process_ = getpid();
  curl::Multi* multi_;
  curl::Easy* easy_;

  // libcurl points at these until its handles are reset or closed.
  struct Buffers;
  std::unique_ptr<Buffers> buffers_;
};

}  // namespace winnow::rest
