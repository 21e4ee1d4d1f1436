#include "http/connection.hpp"

#include <mbedtls/aes.h>
#include <mbedtls/error.h>
#include <mbedtls/net_sockets.h>
#include <mbedtls/ssl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <psa/crypto.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <future>
#include <sstream>
#include <system_error>
#include <thread>
#include <utility>

/// All of Mbed TLS's randomness comes from the kernel: a generator in the process would repeat itself after a fork.
extern "C" psa_status_t mbedtls_psa_external_get_random(mbedtls_psa_external_random_context_t* /*context*/,
                                                        uint8_t* output, size_t output_size, size_t* output_length) {
  constexpr size_t kMostPerCall = 256;
  for (size_t done = 0; done < output_size; done += kMostPerCall) {
    if (getentropy(output + done, std::min(kMostPerCall, output_size - done)) != 0) {
      return PSA_ERROR_INSUFFICIENT_ENTROPY;
    }
  }
  *output_length = output_size;
  return PSA_SUCCESS;
}

namespace winnow::http {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kInterruptInterval{50};
constexpr milliseconds kLongestTimeout = std::chrono::years(1);  // The clock's nanoseconds must not overflow.
constexpr std::array kSystemBundles = {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                       "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem",
                                       "/etc/ssl/cert.pem"};

/// Owns a structure of Mbed TLS. These point at each other, and so never move.
template <class T, void (*Init)(T*), void (*Free)(T*)>
struct Owned : T {
  Owned() : T() { Init(this); }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { Free(this); }
};

using Certificates = Owned<mbedtls_x509_crt, mbedtls_x509_crt_init, mbedtls_x509_crt_free>;

std::string SystemCause(int code) { return std::generic_category().message(code); }

std::string TlsCause(int code) {
  std::array<char, 256> text{};
  mbedtls_strerror(code, text.data(), text.size());
  return text.data();
}

void RequireTls(int code) {
  if (code != 0) {
    throw Failure("cannot set TLS up: " + TlsCause(code));
  }
}

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

/// Returns where it looked. A certificate that Mbed TLS cannot parse is passed over, and so is not trusted.
std::string LoadRoots(const std::string& ca_file, Certificates& roots) {
  if (!ca_file.empty()) {
    mbedtls_x509_crt_parse_file(&roots, ca_file.c_str());
    return '"' + ca_file + '"';
  }
  const std::string file = Environment("SSL_CERT_FILE");
  const std::string folders = Environment("SSL_CERT_DIR");
  if (file.empty() && folders.empty()) {
    for (const char* bundle : kSystemBundles) {
      if (mbedtls_x509_crt_parse_file(&roots, bundle) >= 0) {
        break;
      }
    }
    return "the system's bundles";
  }
  mbedtls_x509_crt_parse_file(&roots, file.c_str());
  std::istringstream list(folders);
  for (std::string folder; std::getline(list, folder, ':');) {
    mbedtls_x509_crt_parse_path(&roots, folder.c_str());
  }
  return "SSL_CERT_FILE or SSL_CERT_DIR";
}

int Random(void* /*state*/, uint8_t* output, size_t size) {
  return psa_generate_random(output, size) == PSA_SUCCESS ? 0 : MBEDTLS_ERR_ERROR_GENERIC_ERROR;
}

psa_status_t StartCrypto() {
  // The first key detects the CPU's AES instructions, which is not safe in several threads at once.
  Owned<mbedtls_aes_context, mbedtls_aes_init, mbedtls_aes_free> aes;
  mbedtls_aes_setkey_enc(&aes, std::array<uint8_t, 16>{}.data(), 128);
  return psa_crypto_init();
}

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
  while (result.wait_for(kInterruptInterval) != std::future_status::ready) {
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

bool WouldBlock() { return errno == EAGAIN || errno == EINTR; }

class TcpConnection final : public Connection {
 public:
  explicit TcpConnection(int family) : descriptor_(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {}
  TcpConnection(const TcpConnection&) = delete;
  TcpConnection& operator=(const TcpConnection&) = delete;
  ~TcpConnection() override {
    if (descriptor_ >= 0) {
      close(descriptor_);
    }
  }

  int descriptor() const { return descriptor_; }

  /// Returns 0 or an `errno`.
  int Open(const addrinfo& address, const Deadline& deadline, Deadline::Clock::time_point until) const {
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

  ssize_t Send(const void* bytes, size_t size) const { return send(descriptor_, bytes, size, MSG_NOSIGNAL); }
  ssize_t Receive(void* bytes, size_t size) const { return recv(descriptor_, bytes, size, 0); }

  void Write(std::string_view bytes, const Deadline& deadline) override {
    while (!bytes.empty()) {
      bytes.remove_prefix(Run(POLLOUT, deadline, [&] { return Send(bytes.data(), bytes.size()); }));
    }
  }

  size_t Read(std::span<char> buffer, const Deadline& deadline) override {
    return Run(POLLIN, deadline, [&] { return Receive(buffer.data(), buffer.size()); });
  }

  bool IsReusable() const override {
    // After a fork the socket is the parent's too, and either might get the other's reply.
    pollfd entry{.fd = descriptor_, .events = POLLIN, .revents = 0};
    return process_ == getpid() && poll(&entry, 1, 0) == 0;
  }

 private:
  template <class Step>
  size_t Run(int16_t events, const Deadline& deadline, const Step& step) const {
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

  pid_t process_ = getpid();
  int descriptor_;
};

std::unique_ptr<TcpConnection> ConnectTcp(const std::string& host, uint16_t port, const Deadline& deadline) {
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

class TlsConnection final : public Connection {
 public:
  TlsConnection(std::unique_ptr<TcpConnection> tcp, const std::string& host, const mbedtls_ssl_config& config,
                const Deadline& deadline)
      : tcp_(std::move(tcp)) {
    RequireTls(mbedtls_ssl_setup(&ssl_, &config));
    RequireTls(mbedtls_ssl_set_hostname(&ssl_, host.c_str()));
    mbedtls_ssl_set_bio(&ssl_, this, Send, Receive, nullptr);
    const int code = Run(deadline, [&] { return mbedtls_ssl_handshake(&ssl_); });
    if (code == MBEDTLS_ERR_X509_CERT_VERIFY_FAILED) {
      throw Failure(std::string("the server's certificate ") + CertificateFault());
    }
    if (code == MBEDTLS_ERR_SSL_CONN_EOF || code == MBEDTLS_ERR_NET_CONN_RESET) {
      throw Dropped("the connection was lost during the TLS handshake");
    }
    if (code != 0) {
      throw Failure("the TLS handshake failed: " + TlsCause(code));
    }
  }

  void Write(std::string_view bytes, const Deadline& deadline) override {
    while (!bytes.empty()) {
      const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
      bytes.remove_prefix(SizeOf(Run(deadline, [&] { return mbedtls_ssl_write(&ssl_, data, bytes.size()); })));
    }
  }

  size_t Read(std::span<char> buffer, const Deadline& deadline) override {
    auto* data = reinterpret_cast<uint8_t*>(buffer.data());
    const int code = Run(deadline, [&] { return mbedtls_ssl_read(&ssl_, data, buffer.size()); });
    return code == MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY ? 0 : SizeOf(code);
  }

  bool IsReusable() const override { return mbedtls_ssl_check_pending(&ssl_) == 0 && tcp_->IsReusable(); }

 private:
  static int Outcome(ssize_t size, int if_blocked) {
    if (size >= 0) {
      return static_cast<int>(size);
    }
    return WouldBlock() ? if_blocked : MBEDTLS_ERR_NET_CONN_RESET;
  }

  static int Send(void* self, const uint8_t* bytes, size_t size) {
    return Outcome(static_cast<TlsConnection*>(self)->tcp_->Send(bytes, size), MBEDTLS_ERR_SSL_WANT_WRITE);
  }

  static int Receive(void* self, uint8_t* bytes, size_t size) {
    auto& connection = *static_cast<TlsConnection*>(self);
    // Mbed TLS skips some records in a loop of its own, where a flood of them would hold it past the deadline.
    if (++connection.receives_ % 64 == 0) {
      return MBEDTLS_ERR_SSL_WANT_READ;
    }
    return Outcome(connection.tcp_->Receive(bytes, size), MBEDTLS_ERR_SSL_WANT_READ);
  }

  static size_t SizeOf(int code) {
    if (code < 0) {
      throw Dropped("the connection was lost: " + TlsCause(code));
    }
    return static_cast<size_t>(code);
  }

  /// Waits here and not in the callbacks, since an exception must not pass through C.
  template <class Step>
  int Run(const Deadline& deadline, const Step& step) {
    while (true) {
      deadline.Check();
      const int code = step();
      if (code == MBEDTLS_ERR_SSL_WANT_WRITE) {
        deadline.Wait(tcp_->descriptor(), POLLOUT);
      } else if (code != MBEDTLS_ERR_SSL_WANT_READ) {
        return code;
      } else if (mbedtls_ssl_check_pending(&ssl_) == 0) {
        deadline.Wait(tcp_->descriptor(), POLLIN);
      }
    }
  }

  const char* CertificateFault() const {
    const uint32_t faults = mbedtls_ssl_get_verify_result(&ssl_);
    if ((faults & MBEDTLS_X509_BADCERT_NOT_TRUSTED) != 0) {
      return "is not signed by a trusted authority";
    }
    if ((faults & MBEDTLS_X509_BADCERT_CN_MISMATCH) != 0) {
      return "is for another host name";
    }
    if ((faults & (MBEDTLS_X509_BADCERT_EXPIRED | MBEDTLS_X509_BADCERT_FUTURE)) != 0) {
      return "has expired or is not yet valid";
    }
    return "is too weak or not meant for a server";
  }

  std::unique_ptr<TcpConnection> tcp_;
  Owned<mbedtls_ssl_context, mbedtls_ssl_init, mbedtls_ssl_free> ssl_;
  uint32_t receives_ = 0;
};

}  // namespace

Deadline::Deadline(milliseconds timeout, const std::function<void()>& check_interrupt)
    : timeout_(std::clamp(timeout, milliseconds(0), kLongestTimeout)),
      end_(Clock::now() + timeout_),
      check_interrupt_(check_interrupt) {}

void Deadline::Check() const {
  if (check_interrupt_) {
    check_interrupt_();
  }
  if (Clock::now() >= end_) {
    throw Failure("timed out after " + std::to_string(timeout_.count()) + " ms");
  }
}

bool Deadline::Wait(int descriptor, int16_t events, Clock::time_point until) const {
  while (true) {
    Check();
    const auto now = Clock::now();
    if (now >= until) {
      return false;
    }
    const auto left = std::chrono::ceil<milliseconds>(std::min(until, end_) - now);
    pollfd entry{.fd = descriptor, .events = events, .revents = 0};
    if (poll(&entry, 1, static_cast<int>(std::clamp(left, milliseconds(0), kInterruptInterval).count())) > 0) {
      return true;
    }
  }
}

struct TlsConfig {
  Certificates roots;
  Owned<mbedtls_ssl_config, mbedtls_ssl_config_init, mbedtls_ssl_config_free> ssl;
};

std::shared_ptr<const TlsConfig> LoadTlsConfig(const std::string& ca_file) {
  static const psa_status_t started = StartCrypto();
  if (started != PSA_SUCCESS) {
    throw Failure("cannot set TLS up: error " + std::to_string(started));
  }
  auto config = std::make_shared<TlsConfig>();
  const std::string source = LoadRoots(ca_file, config->roots);
  if (config->roots.version == 0) {
    throw Failure("cannot read any certificate to trust from " + source);
  }
  RequireTls(mbedtls_ssl_config_defaults(&config->ssl, MBEDTLS_SSL_IS_CLIENT, MBEDTLS_SSL_TRANSPORT_STREAM,
                                         MBEDTLS_SSL_PRESET_DEFAULT));
  mbedtls_ssl_conf_authmode(&config->ssl, MBEDTLS_SSL_VERIFY_REQUIRED);
  mbedtls_ssl_conf_ca_chain(&config->ssl, &config->roots, nullptr);
  mbedtls_ssl_conf_rng(&config->ssl, Random, nullptr);
  return config;
}

std::unique_ptr<Connection> Connect(const std::string& host, uint16_t port, const TlsConfig* tls,
                                    const Deadline& deadline) {
  auto tcp = ConnectTcp(host, port, deadline);
  if (!tls) {
    return tcp;
  }
  return std::make_unique<TlsConnection>(std::move(tcp), host, tls->ssl, deadline);
}

}  // namespace winnow::http
