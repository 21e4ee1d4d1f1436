#pragma once

// Tables with which the vector kernels unpack bit-packed values by one shuffle and one shift.

#include <array>
#include <cstddef>
#include <cstdint>

namespace winnow {

/// A value of up to this many bits lies within four bytes wherever it starts, so one shuffle can fetch it.
inline constexpr unsigned kWidestShuffledValue = 25;

/// For each 32-bit lane of a vector, the bytes that hold its bit-packed value and the shift that aligns it.
template <size_t Lanes>
struct UnpackLayout {
  std::array<uint8_t, Lanes * 4> bytes;
  std::array<uint32_t, Lanes> shifts;
};

/// Returns a layout for each bit width, for a shuffle whose byte indices start anew every `LanesPerShuffle` lanes.
template <size_t Lanes, size_t LanesPerShuffle>
constexpr auto MakeUnpackLayouts() {
  std::array<UnpackLayout<Lanes>, kWidestShuffledValue + 1> layouts{};
  for (size_t width = 0; width < layouts.size(); ++width) {
    for (size_t lane = 0; lane < Lanes; ++lane) {
      const size_t first_loaded_byte = (lane - lane % LanesPerShuffle) * width / 8;
      for (size_t byte = 0; byte < 4; ++byte) {
        layouts[width].bytes[lane * 4 + byte] = static_cast<uint8_t>(lane * width / 8 - first_loaded_byte + byte);
      }
      layouts[width].shifts[lane] = static_cast<uint32_t>(lane * width % 8);
    }
  }
  return layouts;
}

}  // namespace winnow
