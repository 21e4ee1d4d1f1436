#include "http/client.hpp"

#include <llhttp.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <exception>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "http/connection.hpp"

namespace winnow::http {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr int kAttempts = 4;
constexpr int kMostRedirects = 5;
constexpr milliseconds kFirstBackOff{100};
constexpr seconds kLongestRetryAfter{5};
constexpr size_t kMostBodyBytes = size_t{256} << 20;
constexpr size_t kMostHeaderBytes = size_t{1} << 20;
constexpr size_t kMostIdleConnections = 16;
// A firewall may forget an idle connection without a word, and a request on it would then time out.
constexpr seconds kLongestIdle{60};
constexpr const char* kBodyTooLarge = "the reply is larger than 256 MiB";

// Those of <cctype> depend on the locale.
bool IsAlphanumeric(char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool IsControl(char c) { return static_cast<uint8_t>(c) < ' ' || c == '\x7f'; }

bool HasOnly(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(text, [&](char c) { return IsAlphanumeric(c) || marks.find(c) != std::string::npos; });
}

/// A space or a line break would let a target rewrite its request.
bool IsSendable(std::string_view target) {
  return target.starts_with('/') && std::ranges::none_of(target, [](char c) { return c == ' ' || IsControl(c); });
}

std::string Lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return lower;
}

template <class Number>
std::optional<Number> ParseNumber(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

struct Origin {
  bool is_secure = false;
  std::string host;  // In lower case, and without the brackets of an IPv6 address.
  uint16_t port = 0;

  bool operator==(const Origin&) const = default;

  uint16_t DefaultPort() const { return is_secure ? 443 : 80; }
  const char* Scheme() const { return is_secure ? "https:" : "http:"; }
  std::string Authority() const {
    const std::string name = host.find(':') == std::string::npos ? host : '[' + host + ']';
    return port == DefaultPort() ? name : name + ':' + std::to_string(port);
  }
  std::string Text() const { return Scheme() + ("//" + Authority()); }
};

struct Url {
  Origin origin;
  std::string target;  // Starts with '/'.
};

/// Refuses user info along with all else that is not a host.
std::optional<Url> ParseUrl(std::string_view text) {
  Url url;
  const std::string scheme = Lower(text.substr(0, 8));
  url.origin.is_secure = scheme == "https://";
  if (!url.origin.is_secure && !scheme.starts_with("http://")) {
    return std::nullopt;
  }
  text.remove_prefix(url.origin.is_secure ? 8 : 7);
  std::string_view host = text.substr(0, text.find_first_of("/?"));
  text.remove_prefix(host.size());
  url.target = (text.starts_with('/') ? "" : "/") + std::string(text);

  url.origin.port = url.origin.DefaultPort();
  if (const size_t colon = host.rfind(':'); colon != std::string::npos && !host.ends_with(']')) {
    url.origin.port = ParseNumber<uint16_t>(host.substr(colon + 1)).value_or(0);
    host = host.substr(0, colon);
  }
  const bool is_ipv6 = host.starts_with('[') && host.ends_with(']') && host.find(':') != std::string::npos;
  url.origin.host = Lower(is_ipv6 ? host.substr(1, host.size() - 2) : host);
  if (host.empty() || !HasOnly(url.origin.host, is_ipv6 ? ":." : "-._") || url.origin.port == 0 ||
      !IsSendable(url.target)) {
    return std::nullopt;
  }
  return url;
}

/// Where `location` leads from `target`. Dot segments are left for the server to resolve.
std::string RedirectTarget(const Origin& origin, const std::string& target, std::string location) {
  location = location.substr(0, location.find('#'));
  if (location.empty()) {
    throw Failure("a redirect has no location");
  }
  const std::string path = target.substr(0, target.find('?'));
  if (location.starts_with("//")) {
    location = origin.Scheme() + location;
  } else if (location.starts_with('/')) {
    location = origin.Text() + location;
  } else if (location.starts_with('?')) {
    location = origin.Text() + path + location;
  } else if (const size_t mark = location.find_first_of(":/?"); mark == std::string::npos || location[mark] != ':') {
    location = origin.Text() + path.substr(0, path.rfind('/') + 1) + location;
  }
  const std::optional<Url> url = ParseUrl(location);
  if (!url) {
    throw Failure("a redirect has a malformed location");
  }
  if (url->origin != origin) {
    throw Failure("refused a redirect to another scheme, host or port: " + url->origin.Text());
  }
  return url->target;
}

bool IsRedirect(int status) { return (status >= 301 && status <= 303) || status == 307 || status == 308; }
bool IsTransient(int status) { return status == 429 || (status >= 500 && status <= 599 && status != 501); }

/// The header is a number of seconds or a date. Anything else asks for no wait.
milliseconds RetryAfter(const std::string& header) {
  int64_t wait = ParseNumber<int64_t>(header).value_or(0);
  if (std::tm date{}; strptime(header.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date)) {
    wait = timegm(&date) - std::time(nullptr);
  }
  return std::clamp(seconds(wait), seconds(0), kLongestRetryAfter);
}

struct Response {
  Reply reply;
  std::string location;
  std::string retry_after;
  bool keeps_alive = false;
};

/// Reads one reply, passing over any 1xx before it.
class ResponseReader {
 public:
  static Response Read(Connection& connection, const Deadline& deadline) {
    static const llhttp_settings_t settings = Settings();
    ResponseReader reader;
    llhttp_init(&reader.parser_, HTTP_RESPONSE, &settings);
    reader.parser_.data = &reader;
    std::array<char, 16'384> buffer;
    while (!reader.is_complete_) {
      reader.Parse({buffer.data(), connection.Read(buffer, deadline)});
    }
    return std::move(reader.response_);
  }

 private:
  /// An exception must not pass through C, so it waits in `exception_`.
  template <auto Method, class... Arguments>
  static int Callback(llhttp_t* parser, Arguments... arguments) {
    auto& reader = *static_cast<ResponseReader*>(parser->data);
    try {
      (reader.*Method)(arguments...);
    } catch (...) {
      reader.exception_ = std::current_exception();
      return -1;
    }
    return reader.is_complete_ ? HPE_PAUSED : HPE_OK;
  }

  static llhttp_settings_t Settings() {
    llhttp_settings_t settings{};
    settings.on_header_field = Callback<&ResponseReader::OnName>;
    settings.on_header_value = Callback<&ResponseReader::OnValue>;
    settings.on_header_value_complete = Callback<&ResponseReader::OnHeaderEnd>;
    settings.on_headers_complete = Callback<&ResponseReader::OnHeadersEnd>;
    settings.on_body = Callback<&ResponseReader::OnBody>;
    settings.on_message_complete = Callback<&ResponseReader::OnEnd>;
    return settings;
  }

  /// No bytes mean the end of the stream, which also ends a body of unstated length.
  void Parse(std::string_view bytes) {
    const auto code = bytes.empty() ? llhttp_finish(&parser_) : llhttp_execute(&parser_, bytes.data(), bytes.size());
    if (exception_) {
      std::rethrow_exception(exception_);
    }
    if (is_complete_) {
      // Bytes past the end would be taken for the next reply.
      response_.keeps_alive &= !bytes.empty() && llhttp_get_error_pos(&parser_) == bytes.data() + bytes.size();
    } else if (bytes.empty()) {
      throw Dropped("the server closed the connection before the end of its reply");
    } else if (code != HPE_OK) {
      throw Failure(std::string("the reply is not valid HTTP: ") + llhttp_get_error_reason(&parser_));
    }
  }

  void AppendHeader(std::string& part, const char* bytes, size_t size) {
    header_bytes_ += size;
    if (header_bytes_ > kMostHeaderBytes) {
      throw Failure("the reply's headers are larger than 1 MiB");
    }
    part.append(bytes, size);
  }

  void OnName(const char* bytes, size_t size) { AppendHeader(name_, bytes, size); }
  void OnValue(const char* bytes, size_t size) { AppendHeader(value_, bytes, size); }

  void OnHeaderEnd() {
    const std::string name = Lower(std::exchange(name_, {}));
    std::string value = std::exchange(value_, {});
    value.erase(value.find_last_not_of(" \t") + 1);
    if (name == "location") {
      response_.location = std::move(value);
    } else if (name == "retry-after") {
      response_.retry_after = std::move(value);
    }
  }

  void OnHeadersEnd() const {
    if (parser_.content_length > kMostBodyBytes) {
      throw Failure(kBodyTooLarge);
    }
  }

  void OnBody(const char* bytes, size_t size) {
    if (response_.reply.body.size() + size > kMostBodyBytes) {
      throw Failure(kBodyTooLarge);
    }
    response_.reply.body.append(bytes, size);
  }

  void OnEnd() {
    if (parser_.status_code / 100 == 1) {
      response_ = {};
      return;
    }
    response_.reply.status = parser_.status_code;
    response_.keeps_alive = llhttp_should_keep_alive(&parser_) != 0;
    is_complete_ = true;
  }

  llhttp_t parser_{};
  Response response_;
  std::string name_;
  std::string value_;
  size_t header_bytes_ = 0;
  bool is_complete_ = false;
  std::exception_ptr exception_;
};

Url ParseBaseUrl(const std::string& text) {
  std::optional<Url> url = ParseUrl(text);
  if (url && url->target.find_first_of("?#") == std::string::npos) {
    url->target.erase(url->target.find_last_not_of('/') + 1);
    return std::move(*url);
  }
  // User info or a query may hold a secret, so neither is repeated.
  if (const size_t at = text.rfind('@'); at != std::string::npos) {
    throw Error("Cannot use the URL \"..." + text.substr(at, text.find('?', at) - at) + "\": it has user info");
  }
  throw Error("Cannot use the URL \"" + text.substr(0, text.find('?')) +
              "\": expected http:// or https://, a host, and at most a port and a path");
}

}  // namespace

class Client::Impl {
 public:
  Impl(const std::string& base_url, Options options) : base_(ParseBaseUrl(base_url)), options_(std::move(options)) {
    try {
      if (std::ranges::any_of(options_.bearer_token, IsControl)) {
        throw Failure("the token has control characters");
      }
      if (base_.origin.is_secure) {
        tls_ = LoadTlsConfig(options_.ca_file);
      }
    } catch (const Failure& failure) {
      throw Error("Cannot use the URL \"" + base_url + "\": " + failure.what());
    }
  }

  /// A POST if there is a `body`, and else a GET.
  Reply Request(const std::string& target, const std::string* body, const CheckInterrupt& check_interrupt) {
    try {
      if (!IsSendable(target)) {
        throw Failure("the target must start with '/' and be percent-encoded");
      }
      return Retry(base_.target + target, body, check_interrupt);
    } catch (const Failure& failure) {
      throw Error(std::string("Cannot ") + (body ? "POST" : "GET") + " \"" + base_.origin.Text() + base_.target +
                  target + "\": " + failure.what());
    }
  }

 private:
  struct Idle {
    std::unique_ptr<Connection> connection;
    Deadline::Clock::time_point since;
  };

  Reply Retry(const std::string& target, const std::string* body, const CheckInterrupt& check_interrupt) {
    for (int attempt = 1;; ++attempt) {
      milliseconds pause = kFirstBackOff * (1 << (attempt - 1));
      try {
        Response response = Attempt(target, body, Deadline(options_.timeout, check_interrupt));
        if (attempt == kAttempts || !IsTransient(response.reply.status)) {
          return std::move(response.reply);
        }
        pause = std::max(pause, RetryAfter(response.retry_after));
      } catch (const Dropped& dropped) {
        if (attempt == kAttempts) {
          throw Failure(std::string(dropped.what()) + " (tried " + std::to_string(kAttempts) + " times)");
        }
        // What broke this connection may have broken the idle ones, and each would use up an attempt.
        const std::scoped_lock lock(mutex_);
        idle_.clear();
      }
      Deadline(milliseconds::max(), check_interrupt).Wait(-1, 0, Deadline::Clock::now() + pause);
    }
  }

  Response Attempt(std::string target, const std::string* body, const Deadline& deadline) {
    for (int redirects = 0;; ++redirects) {
      Response response = Exchange(Format(target, body), deadline);
      if (!IsRedirect(response.reply.status)) {
        return response;
      }
      if (redirects == kMostRedirects) {
        throw Failure("more than " + std::to_string(kMostRedirects) + " redirects");
      }
      target = RedirectTarget(base_.origin, target, response.location);
      body = response.reply.status == 303 ? nullptr : body;
    }
  }

  std::string Format(const std::string& target, const std::string* body) const {
    std::string request = (body ? "POST " : "GET ") + target + " HTTP/1.1\r\nHost: " + base_.origin.Authority() +
                          "\r\nUser-Agent: winnow\r\nAccept: application/json\r\nAccept-Encoding: identity\r\n";
    if (!options_.bearer_token.empty()) {
      request += "Authorization: Bearer " + options_.bearer_token + "\r\n";
    }
    if (!body) {
      return request + "\r\n";
    }
    return request + "Content-Type: application/json\r\nContent-Length: " + std::to_string(body->size()) + "\r\n\r\n" +
           *body;
  }

  Response Exchange(const std::string& request, const Deadline& deadline) {
    std::unique_ptr<Connection> connection = TakeIdle();
    if (!connection) {
      connection = Connect(base_.origin.host, base_.origin.port, tls_.get(), deadline);
    }
    try {
      connection->Write(request, deadline);
    } catch (const Dropped&) {
      // A server that hangs up on a request may first have said why.
      return ResponseReader::Read(*connection, deadline);
    }
    Response response = ResponseReader::Read(*connection, deadline);
    const std::scoped_lock lock(mutex_);
    if (response.keeps_alive && idle_.size() < kMostIdleConnections) {
      idle_.push_back({.connection = std::move(connection), .since = Deadline::Clock::now()});
    }
    return response;
  }

  std::unique_ptr<Connection> TakeIdle() {
    const std::scoped_lock lock(mutex_);
    while (!idle_.empty()) {
      Idle idle = std::move(idle_.back());
      idle_.pop_back();
      if (Deadline::Clock::now() - idle.since < kLongestIdle && idle.connection->IsReusable()) {
        return std::move(idle.connection);
      }
    }
    return nullptr;
  }

  Url base_;  // Its target is the path prefix, with no '/' at the end.
  Options options_;
  std::shared_ptr<const TlsConfig> tls_;
  std::mutex mutex_;
  std::vector<Idle> idle_;  // A request has its connection to itself, and so never waits for another.
};

Client::Client(const std::string& base_url, Options options)
    : impl_(std::make_unique<Impl>(base_url, std::move(options))) {}

Client::~Client() = default;

Reply Client::Get(const std::string& target, const CheckInterrupt& check_interrupt) {
  return impl_->Request(target, nullptr, check_interrupt);
}

Reply Client::PostJson(const std::string& target, const std::string& body, const CheckInterrupt& check_interrupt) {
  return impl_->Request(target, &body, check_interrupt);
}

std::string FormEncode(std::string_view text) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  std::string encoded;
  for (const char c : text) {
    if (HasOnly({&c, 1}, ".-*_")) {
      encoded += c;
    } else if (c == ' ') {
      encoded += '+';
    } else {
      const auto byte = static_cast<uint8_t>(c);
      encoded += {'%', kHex[byte >> 4], kHex[byte & 15]};
    }
  }
  return encoded;
}

}  // namespace winnow::http
