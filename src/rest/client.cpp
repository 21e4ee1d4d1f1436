#include "rest/client.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "rest/ascii.hpp"
#include "rest/connection.hpp"
#include "rest/error.hpp"

namespace winnow::rest {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using std::chrono::steady_clock;

// The retries ride out a brief fault, but a user is waiting. So the pauses come to 0.7 s, or to at most 15 s if the
// server asks for longer ones.
constexpr int kAttempts = 4;
constexpr int kMaxRedirects = 5;
constexpr milliseconds kFirstBackOff{100};
constexpr seconds kMaxRetryAfter{5};
/// Each idle connection spares a parallel request its handshake, but holds a descriptor.
constexpr size_t kMaxIdleConnections = 16;

constexpr auto kReservedHeaders = std::to_array<std::string_view>(
    {"accept-encoding", "connection", "content-length", "expect", "host", "transfer-encoding", "upgrade"});

bool IsRedirect(int status) { return (status >= 301 && status <= 303) || status == 307 || status == 308; }
bool IsTransient(int status) { return status == 429 || (status >= 500 && status <= 599 && status != 501); }

void Pause(milliseconds length, const CheckInterrupt& check_interrupt) {
  for (const auto end = steady_clock::now() + length; steady_clock::now() < end;) {
    check_interrupt();
    std::this_thread::sleep_until(std::min(end, steady_clock::now() + kInterruptInterval));
  }
}

}  // namespace

void RequireMaySend(const BearerToken& secret, const Url& url, const std::string& what) {
  const std::string refusal = "Cannot send the " + what + " to \"" + url.Text() + "\": ";
  if (std::ranges::any_of(secret.value, IsControl)) {
    throw Error(refusal + "it has control characters");
  }
  if (secret.scope && !secret.scope->Holds(url)) {
    throw Error(refusal + "that is outside its scope");
  }
  if (!secret.scope && !url.origin.is_secure && !url.origin.IsLoopback()) {
    throw Error(refusal + "plain http would show it to the network. Use https, or keep the " + what +
                " in a secret with SCOPE '" + url.Text() + "'");
  }
}

std::string Reply::Header(const std::string& name) const {
  const size_t line = Lower(head).rfind('\n' + name + ':');
  const size_t start = line == std::string::npos ? line : head.find_first_not_of(" \t", line + name.size() + 2);
  return start == std::string::npos ? "" : head.substr(start, head.find_first_of("\r\n", start) - start);
}

class Client::Impl {
 public:
  Impl(Url base, Options options)
      : base_(std::move(base)), options_(std::move(options)), trust_(options_.certificates) {
    if (!token().empty()) {
      RequireMaySend(options_.token, base_, "token");
      headers_["Authorization"] = "Bearer " + token();
    }
    secrets_ = options_.other_secrets;
    secrets_.push_back(token());
    if (const auto& signer = options_.signer) {
      secrets_.insert(secrets_.end(), {signer->key_id, signer->secret_key, signer->session_token});
      if (std::ranges::any_of(signer->key_id + signer->session_token + signer->region + signer->service, IsControl)) {
        throw Error("Cannot sign a request to \"" + base_.Text() + "\": its keys or region have control characters");
      }
    }
    curl::Library::Get();
  }

  const std::string& token() const { return options_.token.value; }

  std::string Redact(std::string text) const {
    for (const std::string& secret : secrets_) {
      for (const std::string& spelling : {secret, FormEncode(secret)}) {
        for (size_t at = 0; !spelling.empty() && (at = text.find(spelling, at)) != std::string::npos; at += 3) {
          text.replace(at, spelling.size(), "***");
        }
      }
    }
    return text;
  }

  void AddHeader(const std::string& name, const std::string& value) {
    // A line break would let a header rewrite its request.
    if (name.empty() || !HasOnly(name, "!#$%&'*+-.^_`|~") ||
        std::ranges::any_of(value, [](char c) { return IsControl(c) && c != '\t'; })) {
      throw Error(Redact("Cannot send the header \"" + name + "\" to \"" + base_.Text() + "\": it is malformed"));
    }
    const std::string lower = Lower(name);
    if (std::ranges::count(kReservedHeaders, lower) == 0 && (lower != "authorization" || token().empty())) {
      std::erase_if(headers_, [&](const auto& header) { return Lower(header.first) == lower; });
      headers_[name] = value;
    }
  }

  Reply Send(const std::string& target, Headers headers, const std::optional<std::string>& body,
             const CheckInterrupt& check_interrupt) {
    headers.insert(headers_.begin(), headers_.end());
    const Request request{.url = {.origin = base_.origin, .target = base_.target + target},
                          .headers = std::move(headers),
                          .body = body,
                          .timeout = options_.timeout};
    try {
      return Retry(request, check_interrupt);
    } catch (const Failure& failure) {
      throw Error(Redact((body ? "Cannot POST \"" : "Cannot GET \"") + request.url.Text() + "\": " + failure.what()));
    }
  }

 private:
  Reply Retry(const Request& request, const CheckInterrupt& check_interrupt) {
    for (int attempt = 1;; ++attempt) {
      milliseconds pause = kFirstBackOff * (1 << (attempt - 1));
      try {
        Response response = Attempt(request, check_interrupt);
        if (attempt == kAttempts || !IsTransient(response.reply.status)) {
          return std::move(response.reply);
        }
        pause = std::max<milliseconds>(pause, std::clamp(response.retry_after, seconds(0), kMaxRetryAfter));
      } catch (const Dropped& dropped) {
        if (attempt == kAttempts) {
          throw Failure(std::string(dropped.what()) + " (tried " + std::to_string(kAttempts) + " times)");
        }
        // What broke this connection may have broken the idle ones, and each would use up an attempt.
        const std::scoped_lock lock(mutex_);
        idle_.clear();
      }
      Pause(pause, check_interrupt);
    }
  }

  Response Attempt(Request request, const CheckInterrupt& check_interrupt) {
    request.start = steady_clock::now();
    // A proxy's loopback interface is not ours, and it would see a token that was never to leave this machine.
    if (!base_.origin.IsLoopback()) {
      request.proxy = options_.network->ProxyFor(base_);
    }
    for (int redirects = 0;; ++redirects) {
      options_.network->RequireAccess(request.url);
      Response response = Exchange(request, check_interrupt);
      if (!IsRedirect(response.reply.status)) {
        return response;
      }
      if (redirects == kMaxRedirects) {
        throw Failure("more than " + std::to_string(kMaxRedirects) + " redirects");
      }
      request.url = Redirected(response.location);
      if (response.reply.status == 303) {
        request.body.reset();
      }
    }
  }

  Url Redirected(const std::string& location) const {
    std::optional<Url> url = Url::Parse(location.substr(0, location.find('#')));
    if (!url) {
      throw Failure("a redirect's location is missing or malformed");
    }
    if (url->origin != base_.origin) {
      throw Failure("refused a redirect to another scheme, host or port: " + url->origin.Text());
    }
    if (options_.token.scope && !options_.token.scope->Holds(*url)) {
      throw Failure("refused a redirect out of the token's scope: " + url->Path());
    }
    return std::move(*url);
  }

  Response Exchange(Request request, const CheckInterrupt& check_interrupt) {
    const auto is_type = [](const auto& header) { return Lower(header.first) == "content-type"; };
    if (request.body && std::ranges::none_of(request.headers, is_type)) {
      request.headers["Content-Type"] = "application/json";
    }
    if (options_.signer) {
      if (auto bearer = request.headers.extract("Authorization")) {  // The signature takes its place, as in Java.
        request.headers["Original-Authorization"] = bearer.mapped();
      }
      request.headers.merge(options_.signer->Sign(request.body ? "POST" : "GET", request.url, request.body.value_or(""),
                                                  std::chrono::system_clock::now()));
    }
    std::unique_ptr<Connection> connection = TakeConnection();
    Response response = connection->Exchange(request, check_interrupt);
    const std::scoped_lock lock(mutex_);
    if (idle_.size() < kMaxIdleConnections) {
      idle_.push_back(std::move(connection));
    }
    return response;
  }

  std::unique_ptr<Connection> TakeConnection() {
    const std::scoped_lock lock(mutex_);
    std::erase_if(idle_, [](const auto& connection) { return connection->IsInherited(); });
    if (idle_.empty()) {
      return std::make_unique<Connection>(trust_);
    }
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }

  Url base_;
  Options options_;
  Trust trust_;
  std::vector<std::string> secrets_;
  Headers headers_ = {{"Accept", "application/json"}, {"Accept-Encoding", "identity"}, {"User-Agent", "winnow"}};
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;  ///< A request has one to itself, and so never waits for another.
};

Client::Client(Url base, Options options) : impl_(std::make_unique<Impl>(std::move(base), std::move(options))) {}

Client::~Client() = default;

void Client::AddHeader(const std::string& name, const std::string& value) { impl_->AddHeader(name, value); }

Reply Client::Get(const std::string& target, const CheckInterrupt& check_interrupt, const Headers& more) {
  return impl_->Send(target, more, std::nullopt, check_interrupt);
}

Reply Client::Post(const std::string& target, const std::string& body, const CheckInterrupt& check_interrupt) {
  return impl_->Send(target, {}, body, check_interrupt);
}

bool Client::has_token() const { return !impl_->token().empty(); }

std::string Client::Redact(std::string text) const { return impl_->Redact(std::move(text)); }

}  // namespace winnow::rest
