#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

namespace winnow::http {

/// The time that an attempt has. All waiting goes through it, so that none is deaf to an interrupt.
class Deadline {
 public:
  using Clock = std::chrono::steady_clock;

  /// The longest wait between two calls of `Check`.
  static constexpr std::chrono::milliseconds kInterruptInterval{50};

  Deadline(std::chrono::milliseconds timeout, const std::function<void()>& check_interrupt);

  Clock::time_point end() const { return end_; }

  /// Throws if the time is up or the request is interrupted.
  void Check() const;

  /// Whether `descriptor` had one of the `poll` events before `until`. A negative descriptor makes this a sleep.
  bool Wait(int descriptor, int16_t events, Clock::time_point until = Clock::time_point::max()) const;

 private:
  std::chrono::milliseconds timeout_;
  Clock::time_point end_;
  const std::function<void()>& check_interrupt_;
};

}  // namespace winnow::http
