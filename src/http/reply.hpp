#pragma once

#include <stdexcept>
#include <string>

namespace winnow::http {

struct Reply {
  int status = 0;
  std::string body;
};

/// A request that got no usable reply. The message names the URL and the cause, and never the token.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace winnow::http
