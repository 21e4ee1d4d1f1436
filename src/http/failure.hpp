#pragma once

#include <stdexcept>

namespace winnow::http {

/// Why an attempt failed. `Client` adds the URL.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A connection that was refused or lost, which another attempt may get past.
class Dropped : public Failure {
 public:
  using Failure::Failure;
};

}  // namespace winnow::http
