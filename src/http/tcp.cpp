#include "http/tcp.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <future>
#include <system_error>
#include <thread>
#include <utility>

#include "http/failure.hpp"

namespace winnow::http {
namespace {

std::string SystemCause(int code) { return std::generic_category().message(code); }

using Addresses = std::shared_ptr<addrinfo>;

/// The addresses, or the error of `getaddrinfo`.
std::pair<Addresses, int> LookUp(const std::string& host, uint16_t port, int flags) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = flags | AI_NUMERICSERV;
  addrinfo* found = nullptr;
  const int code = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found);
  return {code == 0 ? Addresses(found, freeaddrinfo) : nullptr, code};
}

Addresses Resolve(const std::string& host, uint16_t port, const Deadline& deadline) {
  if (Addresses literal = LookUp(host, port, AI_NUMERICHOST).first) {
    return literal;
  }
  // The resolver has no timeout and cannot be cancelled, so it gets a thread that can be left behind.
  std::packaged_task<std::pair<Addresses, int>()> task([host, port] { return LookUp(host, port, 0); });
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  while (result.wait_for(Deadline::kInterruptInterval) != std::future_status::ready) {
    deadline.Check();
  }
  const auto [addresses, code] = result.get();
  if (code == 0) {
    return addresses;
  }
  const std::string cause = std::string("cannot look the host up: ") + gai_strerror(code);
  if (code == EAI_AGAIN) {
    throw Dropped(cause);
  }
  throw Failure(cause);
}

}  // namespace

std::unique_ptr<TcpConnection> TcpConnection::Connect(const std::string& host, uint16_t port,
                                                      const Deadline& deadline) {
  const Addresses addresses = Resolve(host, port, deadline);
  int code = 0;
  for (const addrinfo* address = addresses.get(); address; address = address->ai_next) {
    // An address that never answers must leave time for the others.
    const auto now = Deadline::Clock::now();
    const auto until = address->ai_next ? now + (deadline.end() - now) / 4 : Deadline::Clock::time_point::max();
    auto connection = std::make_unique<TcpConnection>(address->ai_family);
    code = connection->Open(*address, deadline, until);
    if (code == 0) {
      return connection;
    }
  }
  throw Dropped("cannot connect: " + SystemCause(code));
}

TcpConnection::TcpConnection(int family) : descriptor_(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {}

TcpConnection::~TcpConnection() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
}

int TcpConnection::Open(const addrinfo& address, const Deadline& deadline, Deadline::Clock::time_point until) const {
  if (descriptor_ < 0) {
    return errno;
  }
  const int on = 1;
  setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  if (connect(descriptor_, address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS) {
    return errno;
  }
  if (!deadline.Wait(descriptor_, POLLOUT, until)) {
    return ETIMEDOUT;
  }
  int code = 0;
  socklen_t size = sizeof(code);
  return getsockopt(descriptor_, SOL_SOCKET, SO_ERROR, &code, &size) == 0 ? code : errno;
}

ssize_t TcpConnection::Send(const void* bytes, size_t size) const {
  return send(descriptor_, bytes, size, MSG_NOSIGNAL);
}
ssize_t TcpConnection::Receive(void* bytes, size_t size) const { return recv(descriptor_, bytes, size, 0); }

bool TcpConnection::WouldBlock() { return errno == EAGAIN || errno == EINTR; }

template <class Step>
size_t TcpConnection::Run(int16_t events, const Deadline& deadline, const Step& step) const {
  while (true) {
    deadline.Wait(descriptor_, events);
    if (const ssize_t size = step(); size >= 0) {
      return static_cast<size_t>(size);
    }
    if (!WouldBlock()) {
      throw Dropped("the connection was lost: " + SystemCause(errno));
    }
  }
}

void TcpConnection::Write(std::string_view bytes, const Deadline& deadline) {
  while (!bytes.empty()) {
    bytes.remove_prefix(Run(POLLOUT, deadline, [&] { return Send(bytes.data(), bytes.size()); }));
  }
}

size_t TcpConnection::Read(std::span<char> buffer, const Deadline& deadline) {
  return Run(POLLIN, deadline, [&] { return Receive(buffer.data(), buffer.size()); });
}

bool TcpConnection::IsReusable() const {
  // After a fork the socket is the parent's too, and either might get the other's reply.
  pollfd entry{.fd = descriptor_, .events = POLLIN, .revents = 0};
  return process_ == getpid() && poll(&entry, 1, 0) == 0;
}

}  // namespace winnow::http
