#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace winnow::fuzz {

inline constexpr size_t kCounters = size_t{1} << 16;

/// How often the libraries' basic blocks have run, by a hash of their address.
extern std::array<uint8_t, kCounters> block_counters;

}  // namespace winnow::fuzz
