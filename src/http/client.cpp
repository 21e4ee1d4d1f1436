#include "http/client.hpp"

#include <algorithm>
#include <ctime>
#include <mutex>
#include <utility>
#include <vector>

#include "http/ascii.hpp"
#include "http/failure.hpp"
#include "http/response.hpp"
#include "http/tls.hpp"
#include "http/url.hpp"

namespace winnow::http {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr int kAttempts = 4;
constexpr int kMostRedirects = 5;
constexpr milliseconds kFirstBackOff{100};
constexpr seconds kLongestRetryAfter{5};
constexpr size_t kMostIdleConnections = 16;
// A firewall may forget an idle connection without a word, and a request on it would then time out.
constexpr seconds kLongestIdle{60};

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
      connection = Connect(deadline);
    }
    try {
      connection->Write(request, deadline);
    } catch (const Dropped&) {
      // A server that hangs up on a request may first have said why.
      return ReadResponse(*connection, deadline);
    }
    Response response = ReadResponse(*connection, deadline);
    const std::scoped_lock lock(mutex_);
    if (response.keeps_alive && idle_.size() < kMostIdleConnections) {
      idle_.push_back({.connection = std::move(connection), .since = Deadline::Clock::now()});
    }
    return response;
  }

  std::unique_ptr<Connection> Connect(const Deadline& deadline) const {
    auto tcp = TcpConnection::Connect(base_.origin.host, base_.origin.port, deadline);
    if (!tls_) {
      return tcp;
    }
    return StartTls(std::move(tcp), base_.origin.host, *tls_, deadline);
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

  Url base_;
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

}  // namespace winnow::http
