#pragma once

#include <cstddef>

// The part of libcurl's binary interface that Winnow uses, so that the build needs none of its headers. The numbers are
// those of curl.h, and hold for as long as the library is called libcurl.so.4.

namespace winnow::rest::curl {

struct Easy;
struct Multi;

/// `CURLcode`.
enum class Code : int {
  kOk = 0,
  kCouldntResolveProxy = 5,
  kCouldntResolveHost = 6,
  kCouldntConnect = 7,
  kHttp2 = 16,
  kPartialFile = 18,
  kOperationTimedOut = 28,
  kSslConnectError = 35,
  kGotNothing = 52,
  kSendError = 55,
  kRecvError = 56,
  kPeerFailedVerification = 60,
  kFileSizeExceeded = 63,
  kSslCaCertBadFile = 77,
  kHttp2Stream = 92,
};

// `CURLoption`, by the type of its value, which a variadic call would not check.

enum class NumberOption : int {
  kSslVersion = 32,
  kProxyPort = 59,
  kPostFieldSize = 60,
  kNoSignal = 99,
  kMaxFileSize = 114,
  kTimeoutMs = 155,
  kConnectTimeoutMs = 156,
  kPathAsIs = 234,
  kMaxAgeConn = 288,
  kQuickExit = 322,
};

enum class PointerOption : int {
  kWriteData = 10'001,
  kUrl = 10'002,
  kProxy = 10'004,
  kErrorBuffer = 10'010,
  kPostFields = 10'015,
  kHttpHeader = 10'023,
  kHeaderData = 10'029,
  kCaInfo = 10'065,
  kCaPath = 10'097,
  kProxyUsername = 10'175,
  kProxyPassword = 10'176,
};

enum class CallbackOption : int { kWriteFunction = 20'011, kHeaderFunction = 20'079 };

/// `CURLINFO`. These give a `long`, a `char*` and an `int64_t`.
enum class Info : int { kResponseCode = 0x20'0002, kRedirectUrl = 0x10'001f, kRetryAfter = 0x60'0039 };

constexpr long kSslVersionTls12 = 6;
constexpr size_t kErrorSize = 256;

using Callback = size_t (*)(char* bytes, size_t one, size_t size, void* state);

/// `curl_slist`.
struct List {
  char* data;
  List* next;
};

/// `CURLMsg`. The end of a transfer is its only kind.
struct Message {
  int kind;
  Easy* easy;
  union {
    void* whatever;
    Code result;
  } data;
};

/// The functions, named as they are after `curl_`. Those of `multi` that return an `int` give zero for success.
struct Library {
  /// Loads the system's libcurl on the first call, for good. Throws an `Error` if it is missing or too old.
  static const Library& Get();

  Easy* (*easy_init)();
  void (*easy_reset)(Easy*);
  void (*easy_cleanup)(Easy*);
  Code (*easy_setopt)(Easy*, int option, ...);
  Code (*easy_getinfo)(Easy*, int info, ...);
  const char* (*easy_strerror)(Code);

  Multi* (*multi_init)();
  int (*multi_cleanup)(Multi*);
  int (*multi_add_handle)(Multi*, Easy*);
  int (*multi_remove_handle)(Multi*, Easy*);
  int (*multi_perform)(Multi*, int* running);
  int (*multi_poll)(Multi*, void* extra, unsigned extras, int milliseconds, int* ready);
  Message* (*multi_info_read)(Multi*, int* left);
  const char* (*multi_strerror)(int);
};

}  // namespace winnow::rest::curl
