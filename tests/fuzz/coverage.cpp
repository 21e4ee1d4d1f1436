// GCC reports each basic block by a call, where libFuzzer expects Clang's arrays of counters.

#include "coverage.hpp"

namespace winnow::fuzz {

alignas(64) std::array<uint8_t, kCounters> block_counters;

}  // namespace winnow::fuzz

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler and the linker choose these names
extern "C" {

void __wrap___sanitizer_cov_trace_pc() {
  // A distance within the program is the same in every run, so a seeded run repeats.
  const uintptr_t place = reinterpret_cast<uintptr_t>(__builtin_return_address(0)) -
                          reinterpret_cast<uintptr_t>(&__wrap___sanitizer_cov_trace_pc);
  uint8_t& counter = winnow::fuzz::block_counters[(place * 0x9E37'79B9'7F4A'7C15 >> 32) % winnow::fuzz::kCounters];
  counter += static_cast<uint8_t>(counter < 255);
}

// Only GCC traces comparisons of floats.
void __sanitizer_cov_trace_cmpf(float /*a*/, float /*b*/) {}
void __sanitizer_cov_trace_cmpd(double /*a*/, double /*b*/) {}
}
// NOLINTEND(bugprone-reserved-identifier)
