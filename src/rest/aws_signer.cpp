#include "rest/aws_signer.hpp"

#include <mbedtls/sha256.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>
#include <vector>

namespace winnow::rest {
namespace {

std::string Sha256(const std::string& bytes) {
  std::string digest(32, '\0');
  mbedtls_sha256(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(),
                 reinterpret_cast<uint8_t*>(digest.data()), /*is224=*/0);
  return digest;
}

/// As RFC 2104 defines it.
std::string Hmac(std::string key, const std::string& message) {
  constexpr size_t kBlockBytes = 64;
  key = key.size() > kBlockBytes ? Sha256(key) : key;
  key.resize(kBlockBytes);
  const auto padded = [&](char pad) {
    std::string block = key;
    std::ranges::for_each(block, [&](char& byte) { byte = static_cast<char>(byte ^ pad); });
    return block;
  };
  return Sha256(padded(0x5c) + Sha256(padded(0x36) + message));
}

std::string LowerHex(const std::string& bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  for (const char byte : bytes) {
    hex += {kDigits[static_cast<uint8_t>(byte) >> 4], kDigits[byte & 15]};
  }
  return hex;
}

std::string CanonicalQuery(const Url& url) {
  std::vector<std::pair<std::string, std::string>> parameters;
  for (size_t start = url.target.find('?'); start != std::string::npos;) {
    const size_t end = url.target.find('&', ++start);
    const std::string parameter = url.target.substr(start, end - start);
    const size_t equals = std::min(parameter.find('='), parameter.size());
    parameters.emplace_back(PercentEncode(PercentDecode(parameter.substr(0, equals))),
                            PercentEncode(PercentDecode(parameter.substr(std::min(equals + 1, parameter.size())))));
    start = end;
  }
  std::ranges::sort(parameters);
  std::string query;
  for (const auto& [name, value] : parameters) {
    query.append(query.empty() ? "" : "&").append(name).append("=").append(value);
  }
  return query;
}

}  // namespace

std::map<std::string, std::string> AwsSigner::Sign(const std::string& method, const Url& url, const std::string& body,
                                                   std::chrono::system_clock::time_point now) const {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(now);
  std::tm utc{};
  std::array<char, 32> text{};
  const std::string time(text.data(),
                         std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &utc)));
  const std::string origin = url.origin.Text();
  const std::string body_hash = LowerHex(Sha256(body));
  std::map<std::string, std::string> headers{
      {"host", origin.substr(origin.find("//") + 2)}, {"x-amz-content-sha256", body_hash}, {"x-amz-date", time}};
  if (!session_token.empty()) {
    headers["x-amz-security-token"] = session_token;
  }

  // Every service but S3 encodes the path a second time.
  const std::string path = service == "s3" ? url.Path() : PercentEncode(url.Path(), "/");
  std::string request = method + '\n' + path + '\n' + CanonicalQuery(url) + '\n';
  std::string names;
  for (const auto& [name, value] : headers) {
    request.append(name).append(":").append(value).append("\n");
    names.append(names.empty() ? "" : ";").append(name);
  }
  request += '\n' + names + '\n' + body_hash;

  std::string key = "AWS4" + secret_key;
  std::string scope;
  for (const std::string& part : {time.substr(0, time.find('T')), region, service, std::string("aws4_request")}) {
    key = Hmac(key, part);
    scope.append(scope.empty() ? "" : "/").append(part);
  }
  const std::string signature =
      Hmac(key, "AWS4-HMAC-SHA256\n" + time + '\n' + scope + '\n' + LowerHex(Sha256(request)));
  headers.erase("host");  // libcurl sends it.
  headers["Authorization"] = "AWS4-HMAC-SHA256 Credential=" + key_id + '/' + scope + ", SignedHeaders=" + names +
                             ", Signature=" + LowerHex(signature);
  return headers;
}

}  // namespace winnow::rest
