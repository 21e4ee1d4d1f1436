#pragma once

#include <stdexcept>

namespace winnow::rest {

/// A request that was not sent, or got no usable reply. The message names the URL and the cause, and never the token.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace winnow::rest
