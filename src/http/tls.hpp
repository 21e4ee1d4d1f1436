#pragma once

#include <memory>
#include <string>

#include "http/tcp.hpp"

namespace winnow::http {

/// The TLS settings and trusted certificates that connections share.
struct TlsConfig;

/// With an empty `ca_file`, trusts what the environment names or else what the system does.
std::shared_ptr<const TlsConfig> LoadTlsConfig(const std::string& ca_file);

/// Shakes hands, and checks that the server is `host`. `config` must outlive the connection.
std::unique_ptr<Connection> StartTls(std::unique_ptr<TcpConnection> tcp, const std::string& host,
                                     const TlsConfig& config, const Deadline& deadline);

}  // namespace winnow::http
