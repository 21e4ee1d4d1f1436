#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace winnow::http {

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

/// The time that an attempt has. All waiting goes through it, so that none is deaf to an interrupt.
class Deadline {
 public:
  using Clock = std::chrono::steady_clock;

  Deadline(std::chrono::milliseconds timeout, const std::function<void()>& check_interrupt);

  Clock::time_point end() const { return end_; }

  /// Throws if the time is up or the request is interrupted.
  void Check() const;

  /// Whether `descriptor` had one of the `poll` events before `until`. A negative descriptor makes this a sleep.
  bool Wait(int descriptor, int16_t events, Clock::time_point until = Clock::time_point::max()) const;

 private:
  std::chrono::milliseconds timeout_;
  Clock::time_point end_;
  const std::function<void()>& check_interrupt_;
};

/// The TLS settings and trusted certificates that connections share.
struct TlsConfig;

/// With an empty `ca_file`, trusts what the environment names or else what the system does.
std::shared_ptr<const TlsConfig> LoadTlsConfig(const std::string& ca_file);

/// A stream of bytes to a server, for one thread at a time.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual void Write(std::string_view bytes, const Deadline& deadline) = 0;

  /// Returns at least one byte, or none at the end of the stream.
  virtual size_t Read(std::span<char> buffer, const Deadline& deadline) = 0;

  /// Whether the server has neither closed the connection nor sent anything unasked.
  virtual bool IsReusable() const = 0;
};

/// Speaks plain TCP if `tls` is null. Otherwise `tls` must outlive the connection.
std::unique_ptr<Connection> Connect(const std::string& host, uint16_t port, const TlsConfig* tls,
                                    const Deadline& deadline);

}  // namespace winnow::http
