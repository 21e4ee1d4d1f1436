#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace winnow {

/// A block of a split-block Bloom filter, as Parquet defines it. A hash's upper half chooses the block, and its lower
/// half one bit in each word.
struct alignas(32) BloomBlock {
  static constexpr std::array<uint32_t, 8> kSalts = {0x47B6137B, 0x44974D91, 0x8824AD5B, 0xA2B7289D,
                                                     0x705495C7, 0x2DF1424B, 0x9EFC4947, 0x5C6BFB31};

  std::array<uint32_t, 8> words = {};

  static size_t IndexOf(uint64_t hash, size_t blocks) { return ((hash >> 32) * blocks) >> 32; }
  static uint32_t BitOf(uint64_t hash, size_t word) {
    return 1U << ((static_cast<uint32_t>(hash) * kSalts[word]) >> 27);
  }

  void Add(uint64_t hash) {
    for (size_t word = 0; word < words.size(); ++word) {
      words[word] |= BitOf(hash, word);
    }
  }

  bool MayHold(uint64_t hash) const {
    uint32_t missing = 0;
    for (size_t word = 0; word < words.size(); ++word) {
      missing |= BitOf(hash, word) & ~words[word];
    }
    return missing == 0;
  }
};

}  // namespace winnow
