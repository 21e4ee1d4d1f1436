#include "rest/connection.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <exception>
#include <new>
#include <utility>
#include <vector>

namespace winnow::rest {
namespace {

using curl::CallbackOption;
using curl::Code;
using curl::NumberOption;
using curl::PointerOption;

// A reply is held in memory outside the host's limit, so these stop a faulty server from exhausting it.
constexpr size_t kMaxBodyBytes = size_t{256} << 20;
constexpr size_t kMaxHeaderBytes = size_t{1} << 20;
constexpr const char* kBodyTooLarge = "the reply is larger than 256 MiB";
// A firewall may forget an idle connection without a word, and a request on it would then time out.
constexpr std::chrono::seconds kMaxIdleTime{60};

constexpr std::array kDroppedCodes = {
    Code::kCouldntResolveProxy, Code::kCouldntResolveHost, Code::kCouldntConnect, Code::kHttp2,     Code::kPartialFile,
    Code::kSslConnectError,     Code::kGotNothing,         Code::kSendError,      Code::kRecvError, Code::kHttp2Stream};

const char* OrNull(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

}  // namespace

/// Takes in one part of a reply, up to a limit.
struct Sink {
  size_t max_bytes = 0;
  const char* too_large = nullptr;
  std::string bytes = {};
  std::exception_ptr exception = {};  ///< An exception must not pass through C code, so it waits here.

  static size_t Append(char* more, size_t /*one*/, size_t size, void* state) {
    auto& sink = *static_cast<Sink*>(state);
    try {
      if (sink.bytes.size() + size > sink.max_bytes) {
        throw Failure(sink.too_large);
      }
      sink.bytes.append(more, size);
      return size;
    } catch (...) {
      sink.exception = std::current_exception();
      return 0;
    }
  }
};

struct Connection::Buffers {
  explicit Buffers(const Request& request) : posted(request.body.value_or("")) {
    for (const auto& [name, value] : request.headers) {
      // To libcurl, ";" means an empty value.
      lines.emplace_back(name).append(value.empty() ? ";" : ": ").append(value);
    }
    lines.emplace_back("Expect:");  // This keeps libcurl from waiting for "100 Continue" before a large body.
    list.resize(lines.size());
    for (size_t i = 0; i < lines.size(); ++i) {
      list[i] = {.data = lines[i].data(), .next = i + 1 < lines.size() ? &list[i + 1] : nullptr};
    }
  }

  std::vector<std::string> lines;
  std::vector<curl::List> list;
  std::string posted;
  Sink headers{.max_bytes = kMaxHeaderBytes, .too_large = "the reply's headers are larger than 1 MiB"};
  Sink body{.max_bytes = kMaxBodyBytes, .too_large = kBodyTooLarge};
  std::array<char, curl::kErrorSize> error{};
};

Connection::Connection(const Trust& trust) : trust_(trust), multi_(curl_.multi_init()), easy_(curl_.easy_init()) {
  if (multi_ == nullptr || easy_ == nullptr) {
    Close();
    throw std::bad_alloc();
  }
}

Connection::~Connection() {
  // To close an inherited connection would end the parent's TLS session.
  if (!IsInherited()) {
    Close();
  }
}

void Connection::Close() {
  curl_.multi_remove_handle(multi_, easy_);
  curl_.easy_cleanup(easy_);
  curl_.multi_cleanup(multi_);
}

void Connection::Require(Code code) const {
  if (code != Code::kOk) {
    throw Failure(std::string("libcurl failed: ") + curl_.easy_strerror(code));
  }
}

void Connection::RequireOfMulti(int code) const {
  if (code != 0) {
    throw Failure(std::string("libcurl failed: ") + curl_.multi_strerror(code));
  }
}

void Connection::Set(NumberOption option, long value) {
  Require(curl_.easy_setopt(easy_, static_cast<int>(option), value));
}

void Connection::Set(PointerOption option, const void* value) {
  Require(curl_.easy_setopt(easy_, static_cast<int>(option), value));
}

void Connection::Set(CallbackOption option, curl::Callback value) {
  Require(curl_.easy_setopt(easy_, static_cast<int>(option), value));
}

template <class Value>
Value Connection::Get(curl::Info info) const {
  Value value{};
  Require(curl_.easy_getinfo(easy_, static_cast<int>(info), &value));
  return value;
}

Response Connection::Exchange(const Request& request, const CheckInterrupt& check_interrupt) {
  curl_.easy_reset(easy_);
  buffers_ = std::make_unique<Buffers>(request);
  Set(PointerOption::kErrorBuffer, buffers_->error.data());
  Set(PointerOption::kUrl, request.url.Text().c_str());
  Set(NumberOption::kPathAsIs, 1);
  Set(PointerOption::kHttpHeader, buffers_->list.data());
  if (request.body) {
    Set(NumberOption::kPostFieldSize, static_cast<long>(buffers_->posted.size()));
    Set(PointerOption::kPostFields, buffers_->posted.data());
  }
  Set(CallbackOption::kHeaderFunction, Sink::Append);
  Set(PointerOption::kHeaderData, &buffers_->headers);
  Set(CallbackOption::kWriteFunction, Sink::Append);
  Set(PointerOption::kWriteData, &buffers_->body);
  SetLimits(request);
  SetTls();
  SetProxy(request.proxy);

  if (const Code code = Transfer(check_interrupt); code != Code::kOk) {
    Fail(code, request);
  }
  const char* location = Get<const char*>(curl::Info::kRedirectUrl);
  return {.reply = {.status = static_cast<int>(Get<long>(curl::Info::kResponseCode)),
                    .body = std::move(buffers_->body.bytes),
                    .head = std::move(buffers_->headers.bytes)},
          .location = location ? location : "",
          .retry_after = std::chrono::seconds(Get<int64_t>(curl::Info::kRetryAfter))};
}

void Connection::SetLimits(const Request& request) {
  using std::chrono::milliseconds;
  const auto spent = std::chrono::floor<milliseconds>(std::chrono::steady_clock::now() - request.start);
  const milliseconds left = std::max(request.timeout - spent, milliseconds(1));  // Zero would mean no limit.
  Set(NumberOption::kTimeoutMs, left.count());
  Set(NumberOption::kConnectTimeoutMs, left.count());
  Set(NumberOption::kNoSignal, 1);
  Set(NumberOption::kMaxFileSize, kMaxBodyBytes);
  Set(NumberOption::kMaxAgeConn, kMaxIdleTime.count());
  // A look-up of the host can't be cancelled, so it is left behind. Before 7.87 libcurl refuses this, and waits for it.
  curl_.easy_setopt(easy_, static_cast<int>(NumberOption::kQuickExit), 1L);
}

void Connection::SetTls() {
  Set(NumberOption::kSslVersion, curl::kSslVersionTls12);
  // Both are set, as libcurl would otherwise go on trusting the system's file or folder.
  if (!trust_.file().empty() || !trust_.folders().empty()) {
    Set(PointerOption::kCaInfo, OrNull(trust_.file()));
    Set(PointerOption::kCaPath, OrNull(trust_.folders()));
  }
}

void Connection::SetProxy(const std::optional<Proxy>& proxy) {
  constexpr long kDefaultPort = 80;
  if (!proxy) {
    Set(PointerOption::kProxy, "");
    return;
  }
  if (!proxy->address.empty()) {
    Set(PointerOption::kProxy, proxy->address.c_str());
    Set(NumberOption::kProxyPort, kDefaultPort);
  }
  if (!proxy->username.empty()) {
    Set(PointerOption::kProxyUsername, proxy->username.c_str());
    Set(PointerOption::kProxyPassword, proxy->password.c_str());
  }
}

/// `curl_easy_perform` would let a whole second pass between two checks for an interrupt.
Code Connection::Transfer(const CheckInterrupt& check_interrupt) {
  RequireOfMulti(curl_.multi_add_handle(multi_, easy_));
  while (true) {
    check_interrupt();
    int count = 0;
    RequireOfMulti(curl_.multi_perform(multi_, &count));
    if (const curl::Message* done = curl_.multi_info_read(multi_, &count)) {
      const Code code = done->data.result;
      RequireOfMulti(curl_.multi_remove_handle(multi_, easy_));
      return code;
    }
    RequireOfMulti(curl_.multi_poll(multi_, nullptr, 0, static_cast<int>(kInterruptInterval.count()), nullptr));
  }
}

void Connection::Fail(Code code, const Request& request) const {
  for (const Sink* sink : {&buffers_->headers, &buffers_->body}) {
    if (sink->exception) {
      std::rethrow_exception(sink->exception);
    }
  }
  std::string cause = buffers_->error.data();
  // libcurl quotes a proxy's address that it can't use, with any password, and may cut it short of the '@'.
  if (cause.empty() || cause.find('@') != std::string::npos || cause.size() + 1 >= curl::kErrorSize) {
    cause = curl_.easy_strerror(code);
  }
  switch (code) {
    case Code::kOperationTimedOut:
      throw Failure("timed out after " + std::to_string(request.timeout.count()) + " ms");
    case Code::kFileSizeExceeded:
      throw Failure(kBodyTooLarge);
    case Code::kPeerFailedVerification:
      throw Failure("the server's certificate is refused: " + cause);
    case Code::kSslCaCertBadFile:
      throw Failure("cannot read the certificates to trust, which must be in PEM: " + cause);
    default:
      if (std::ranges::count(kDroppedCodes, code) > 0) {
        throw Dropped(cause);
      }
      throw Failure(cause);
  }
}

}  // namespace winnow::rest
