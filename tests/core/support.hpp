#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <string_view>
#include <vector>

#include "types/buffer.hpp"

namespace winnow::test {

/// Seeded, so that a failure repeats.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t Bits() { return engine_(); }
  size_t Below(size_t end) { return engine_() % end; }
  bool OneIn(size_t odds) { return Below(odds) == 0; }
  template <class T>
  T Pick(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

inline Bytes BytesOf(std::string_view text) {
  Buffer buffer(Allocator::System(), text.size());
  std::ranges::copy(text, buffer.data());
  return Bytes(std::move(buffer));
}

}  // namespace winnow::test
