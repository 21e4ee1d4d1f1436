#pragma once

#include <chrono>
#include <map>
#include <string>

#include "rest/url.hpp"

namespace winnow::rest {

/// Signs requests with AWS's Signature Version 4. libcurl can too, but only recent releases sort a query and
/// encode a path as AWS does.
struct AwsSigner {
  std::string key_id;
  std::string secret_key;
  std::string session_token;  ///< Empty unless the keys are temporary.
  std::string region;
  std::string service;

  /// Returns the headers that sign a request at this time. `method` is in upper case.
  std::map<std::string, std::string> Sign(const std::string& method, const Url& url, const std::string& body,
                                          std::chrono::system_clock::time_point now) const;
};

}  // namespace winnow::rest
