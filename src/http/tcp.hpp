#pragma once

#include <netdb.h>
#include <unistd.h>

#include <cstdint>
#include <memory>
#include <string>

#include "http/connection.hpp"

namespace winnow::http {

class TcpConnection final : public Connection {
 public:
  /// Tries each of the host's addresses in turn.
  static std::unique_ptr<TcpConnection> Connect(const std::string& host, uint16_t port, const Deadline& deadline);

  explicit TcpConnection(int family);
  TcpConnection(const TcpConnection&) = delete;
  TcpConnection& operator=(const TcpConnection&) = delete;
  ~TcpConnection() override;

  void Write(std::string_view bytes, const Deadline& deadline) override;
  size_t Read(std::span<char> buffer, const Deadline& deadline) override;
  bool IsReusable() const override;

  // For TLS, which waits by itself. These never block, and fail as `send` and `recv` do.
  ssize_t Send(const void* bytes, size_t size) const;
  ssize_t Receive(void* bytes, size_t size) const;
  /// Whether the one of them that has just failed is to be tried again.
  static bool WouldBlock();
  int descriptor() const { return descriptor_; }

 private:
  /// Returns 0 or an `errno`.
  int Open(const addrinfo& address, const Deadline& deadline, Deadline::Clock::time_point until) const;
  template <class Step>
  size_t Run(int16_t events, const Deadline& deadline, const Step& step) const;

  pid_t process_ = getpid();
  int descriptor_;
};

}  // namespace winnow::http
