#include "http/tls.hpp"

#include <mbedtls/aes.h>
#include <mbedtls/error.h>
#include <mbedtls/net_sockets.h>
#include <mbedtls/ssl.h>
#include <poll.h>
#include <psa/crypto.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>
#include <utility>

#include "http/failure.hpp"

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
    return TcpConnection::WouldBlock() ? if_blocked : MBEDTLS_ERR_NET_CONN_RESET;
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

std::unique_ptr<Connection> StartTls(std::unique_ptr<TcpConnection> tcp, const std::string& host,
                                     const TlsConfig& config, const Deadline& deadline) {
  return std::make_unique<TlsConnection>(std::move(tcp), host, config.ssl, deadline);
}

}  // namespace winnow::http
