#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "filter/runtime/bloom_block.hpp"
#include "types/buffer.hpp"
#include "types/row_set.hpp"

namespace winnow {

/// Hashes a number for a runtime filter. Each step can be undone, so no two numbers share a hash.
inline uint64_t MixBits(uint64_t bits) {
  constexpr uint64_t kOdd = 0xD6E8'FEB8'6659'FD93;
  bits = (bits ^ (bits >> 32)) * kOdd;
  bits = (bits ^ (bits >> 32)) * kOdd;
  return bits ^ (bits >> 32);
}

/// Three bytes of a needle, by which a search finds the few places where all of it may be.
struct TextProbe {
  std::array<uint8_t, 3> bytes{};
  std::array<uint32_t, 3> offsets{};
  uint8_t ignored_bits = 0;  ///< These are set in `bytes`, and are set in the text before it is compared.
};

/// The inner loops of decoding and filtering, with one set for each instruction set. All sets give the same bits. No
/// values need be aligned.
///
/// The mask kernels OR one bit per value into `mask`, and leave the bits from `count` on as they are.
struct Kernels {
  const char* name;

  /// Widens `count` values of `width` bits (0 to 32), packed from the least significant bit up.
  /// May read 64 bytes past the input, and write 15 values past the output.
  void (*unpack)(const uint8_t* packed, unsigned width, size_t count, uint32_t* out);
  uint32_t (*largest)(const uint32_t* values, size_t count);

  /// Sets `out[i] = table[indices[i]]`, for indices below 2^31.
  void (*gather32)(const uint8_t* table, const uint32_t* indices, size_t count, uint8_t* out);
  void (*gather64)(const uint8_t* table, const uint32_t* indices, size_t count, uint8_t* out);

  /// Applies `MixBits` to signed integers, which are first extended to 64 bits.
  void (*hash32)(const uint8_t* values, size_t count, uint64_t* out);
  void (*hash64)(const uint8_t* values, size_t count, uint64_t* out);

  /// Marks the values in [low, low + span]. The test is `value - low <= span`, unsigned: a value below `low` wraps to
  /// more than `span`, so it serves signed and unsigned values alike.
  void (*in_range32)(const uint8_t* values, size_t count, uint32_t low, uint32_t span, uint64_t* mask);
  void (*in_range64)(const uint8_t* values, size_t count, uint64_t low, uint64_t span, uint64_t* mask);
  /// Marks the codes whose bit is set in `passing`.
  void (*look_up)(std::span<const uint64_t> passing, const uint32_t* codes, size_t count, uint64_t* mask);
  /// Marks the hashes that a split-block Bloom filter may hold.
  void (*probe)(std::span<const BloomBlock> blocks, const uint64_t* hashes, size_t count, uint64_t* mask);
  /// Returns the first of `count` places from which the text has a probe's bytes at their offsets, or else `count`. It
  /// may read 64 bytes past the last byte that it needs.
  size_t (*find)(const uint8_t* text, size_t count, const TextProbe& probe);

  /// Lists the marked ones of `rows`, and returns how many. It may write 16 values past that list. No bit of `mask` may
  /// be set past the rows.
  size_t (*select)(const uint64_t* mask, RowSet rows, uint32_t* out);
  /// Spreads `values` over the marked ones of `count` places, and puts 0 in the others. Null `values` stand for 0, 1, 2
  /// and so on. It may read 16 values past the input, and write 15 past the output. The input may lie at the output's
  /// end.
  void (*expand)(const uint64_t* mask, size_t count, const uint32_t* values, uint32_t* out);
};

/// Compilers turn this into vectors wherever the instruction set can multiply 64 bits.
template <class T>
[[gnu::always_inline]] inline void HashIntegers(const uint8_t* values, size_t count, uint64_t* out) {
  for (size_t i = 0; i < count; ++i) {
    out[i] = MixBits(static_cast<uint64_t>(Load<T>(values + i * sizeof(T))));
  }
}

/// A CPU can make only so many loads and stores at a time, so two indices share a load, and two values a store.
template <class T>
void GatherInPairs(const uint8_t* table, const uint32_t* indices, size_t count, uint8_t* out) {
  const auto at = [table](size_t index) { return Load<T>(table + index * sizeof(T)); };
#pragma GCC unroll 4
  for (size_t i = 0; i + 1 < count; i += 2) {
    const auto both = Load<uint64_t>(reinterpret_cast<const uint8_t*>(indices + i));
    Store(std::array{at(static_cast<uint32_t>(both)), at(both >> 32)}, out + i * sizeof(T));
  }
  if (count % 2 == 1) {
    Store(at(indices[count - 1]), out + (count - 1) * sizeof(T));
  }
}

extern const Kernels kPortableKernels;
#ifdef __x86_64__
extern const Kernels kAvx2Kernels;
extern const Kernels kAvx512Kernels;
#endif

/// Returns the sets that this CPU can run, slowest first.
std::vector<const Kernels*> SupportedKernels();

/// Returns the fastest supported set, or the one that the environment variable WINNOW_KERNELS names.
const Kernels& ActiveKernels();

}  // namespace winnow
