#include "http/deadline.hpp"

#include <poll.h>

#include <algorithm>
#include <string>

#include "http/failure.hpp"

namespace winnow::http {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kLongestTimeout = std::chrono::years(1);  // The clock's nanoseconds must not overflow.

}  // namespace

Deadline::Deadline(milliseconds timeout, const std::function<void()>& check_interrupt)
    : timeout_(std::clamp(timeout, milliseconds(0), kLongestTimeout)),
      end_(Clock::now() + timeout_),
      check_interrupt_(check_interrupt) {}

void Deadline::Check() const {
  if (check_interrupt_) {
    check_interrupt_();
  }
  if (Clock::now() >= end_) {
    throw Failure("timed out after " + std::to_string(timeout_.count()) + " ms");
  }
}

bool Deadline::Wait(int descriptor, int16_t events, Clock::time_point until) const {
  while (true) {
    Check();
    const auto now = Clock::now();
    if (now >= until) {
      return false;
    }
    const auto left = std::chrono::ceil<milliseconds>(std::min(until, end_) - now);
    pollfd entry{.fd = descriptor, .events = events, .revents = 0};
    if (poll(&entry, 1, static_cast<int>(std::clamp(left, milliseconds(0), kInterruptInterval).count())) > 0) {
      return true;
    }
  }
}

}  // namespace winnow::http
