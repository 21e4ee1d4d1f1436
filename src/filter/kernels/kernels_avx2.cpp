#ifdef __x86_64__

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <bit>

#include "filter/kernels/kernels.hpp"
#include "filter/kernels/unpack_layout.hpp"

// The target is set per function and not per file, so that no shared inline function gets these instructions.
#define WINNOW_AVX2 __attribute__((target("avx2,popcnt")))

// Unless it may write past its output, a kernel leaves the values that don't fill a vector, or a word of the mask, to
// its portable twin.

namespace winnow {
namespace {

constexpr auto kLayouts = MakeUnpackLayouts<8, 4>();

/// Gives, for each byte of a mask and each set bit, how many bits are set before it. A clear bit has -1.
constexpr auto kRanks = [] {
  std::array<std::array<int8_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned bit = 0; bit < 8; ++bit) {
      table[byte][bit] = static_cast<int8_t>(((byte >> bit) & 1) != 0 ? std::popcount(byte & ((1U << bit) - 1)) : -1);
    }
  }
  return table;
}();

/// Gives, for each byte of a mask, the positions of its set bits.
constexpr auto kSetLanes = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) {
    for (size_t bits = byte, next = 0; bits != 0; bits &= bits - 1) {
      table[byte][next++] = static_cast<uint8_t>(std::countr_zero(bits));
    }
  }
  return table;
}();

WINNOW_AVX2 __m128i Load128(const void* from) { return _mm_loadu_si128(static_cast<const __m128i*>(from)); }
WINNOW_AVX2 __m256i Load256(const void* from) { return _mm256_loadu_si256(static_cast<const __m256i*>(from)); }
WINNOW_AVX2 void Store256(__m256i value, void* to) { _mm256_storeu_si256(static_cast<__m256i*>(to), value); }
WINNOW_AVX2 __m256i Repeat32(uint32_t value) { return _mm256_set1_epi32(static_cast<int>(value)); }
WINNOW_AVX2 __m256i Repeat64(uint64_t value) { return _mm256_set1_epi64x(static_cast<int64_t>(value)); }
WINNOW_AVX2 uint64_t SignBits32(__m256i lanes) { return _mm256_movemask_ps(_mm256_castsi256_ps(lanes)); }

WINNOW_AVX2 void Unpack(const uint8_t* packed, unsigned width, size_t count, uint32_t* out) {
  if (width > kWidestShuffledValue) {
    kPortableKernels.unpack(packed, width, count, out);
    return;
  }
  const __m256i bytes = Load256(kLayouts[width].bytes.data());
  const __m256i shifts = Load256(kLayouts[width].shifts.data());
  const __m256i low_bits = Repeat32((1U << width) - 1);
  for (size_t i = 0; i < count; i += 8, packed += width) {
    const __m256i halves = _mm256_set_m128i(Load128(packed + width / 2), Load128(packed));
    Store256(_mm256_and_si256(_mm256_srlv_epi32(_mm256_shuffle_epi8(halves, bytes), shifts), low_bits), out + i);
  }
}

WINNOW_AVX2 uint32_t Largest(const uint32_t* values, size_t count) {
  const size_t whole = count - count % 8;
  __m256i largest = Repeat32(kPortableKernels.largest(values + whole, count - whole));
  for (size_t i = 0; i < whole; i += 8) {
    largest = _mm256_max_epu32(largest, Load256(values + i));
  }
  // If the lanes went through an array, GCC would keep them in memory throughout the loop.
  __m128i half = _mm_max_epu32(_mm256_castsi256_si128(largest), _mm256_extracti128_si256(largest, 1));
  half = _mm_max_epu32(half, _mm_srli_si128(half, 8));
  return _mm_cvtsi128_si32(_mm_max_epu32(half, _mm_srli_si128(half, 4)));
}

WINNOW_AVX2 void InRange32(const uint8_t* values, size_t count, uint32_t low, uint32_t span, uint64_t* mask) {
  const __m256i lows = Repeat32(low);
  const __m256i spans = Repeat32(span);
  for (; count >= 64; count -= 64, ++mask) {
    uint64_t word = 0;
    for (size_t bit = 0; bit < 64; bit += 8, values += 32) {
      const __m256i offsets = _mm256_sub_epi32(Load256(values), lows);
      word |= SignBits32(_mm256_cmpeq_epi32(_mm256_min_epu32(offsets, spans), offsets)) << bit;
    }
    *mask |= word;
  }
  kPortableKernels.in_range32(values, count, low, span, mask);
}

WINNOW_AVX2 void InRange64(const uint8_t* values, size_t count, uint64_t low, uint64_t span, uint64_t* mask) {
  // AVX2 compares signed only; flipping the top bit of both sides makes that an unsigned comparison.
  constexpr uint64_t kTopBit = uint64_t{1} << 63;
  const __m256i lows = Repeat64(low ^ kTopBit);
  const __m256i spans = Repeat64(span ^ kTopBit);
  for (; count >= 64; count -= 64, ++mask) {
    uint64_t outside = 0;
    for (size_t bit = 0; bit < 64; bit += 4, values += 32) {
      const __m256i beyond = _mm256_cmpgt_epi64(_mm256_sub_epi64(Load256(values), lows), spans);
      outside |= static_cast<uint64_t>(_mm256_movemask_pd(_mm256_castsi256_pd(beyond))) << bit;
    }
    *mask |= ~outside;
  }
  kPortableKernels.in_range64(values, count, low, span, mask);
}

WINNOW_AVX2 void LookUp(std::span<const uint64_t> passing, const uint32_t* codes, size_t count, uint64_t* mask) {
  const auto* table = reinterpret_cast<const int*>(passing.data());
  for (; count >= 64; count -= 64, ++mask) {
    uint64_t word = 0;
    for (size_t bit = 0; bit < 64; bit += 8, codes += 8) {
      const __m256i lanes = Load256(codes);
      const __m256i words = _mm256_i32gather_epi32(table, _mm256_srli_epi32(lanes, 5), 4);
      word |= SignBits32(_mm256_sllv_epi32(words, _mm256_andnot_si256(lanes, Repeat32(31)))) << bit;
    }
    *mask |= word;
  }
  kPortableKernels.look_up(passing, codes, count, mask);
}

/// A block fills a vector, and gives a byte with a bit for each of its words in which the hash's bit is set.
WINNOW_AVX2 void Probe(std::span<const BloomBlock> blocks, const uint64_t* hashes, size_t count, uint64_t* mask) {
  const __m256i salts = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(BloomBlock::kSalts.data()));
  for (; count >= 64; count -= 64, hashes += 64, ++mask) {
    alignas(32) std::array<uint8_t, 64> found;
#pragma GCC unroll 4
    for (size_t i = 0; i < found.size(); ++i) {
      const __m256i keys = _mm256_broadcastd_epi32(_mm_loadu_si32(hashes + i));
      const auto* block = reinterpret_cast<const __m256i*>(&blocks[BloomBlock::IndexOf(hashes[i], blocks.size())]);
      const __m256i at_bottom = _mm256_srlv_epi32(*block, _mm256_srli_epi32(_mm256_mullo_epi32(keys, salts), 27));
      found[i] = static_cast<uint8_t>(_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32(at_bottom, 31))));
    }
    for (size_t first = 0; first < found.size(); first += 32) {
      const __m256i are_whole =
          _mm256_cmpeq_epi8(*reinterpret_cast<const __m256i*>(&found[first]), _mm256_set1_epi8(-1));
      *mask |= uint64_t{static_cast<uint32_t>(_mm256_movemask_epi8(are_whole))} << first;
    }
  }
  kPortableKernels.probe(blocks, hashes, count, mask);
}

WINNOW_AVX2 size_t Select(const uint64_t* mask, RowSet rows, uint32_t* out) {
  size_t kept = 0;
  size_t first = 0;
  for (; first + 64 <= rows.size(); first += 64) {
    size_t i = first;
    for (uint64_t bits = mask[first / 64]; bits != 0; bits >>= 8, i += 8) {
      const auto* set_lanes = reinterpret_cast<const __m128i*>(kSetLanes[bits & 0xFF].data());
      const __m256i lanes = _mm256_cvtepu8_epi32(_mm_loadl_epi64(set_lanes));
      Store256(rows.is_run() ? _mm256_add_epi32(lanes, Repeat32(rows[i]))
                             : _mm256_permutevar8x32_epi32(Load256(rows.list() + i), lanes),
               out + kept);
      kept += __builtin_popcount(bits & 0xFF);
    }
  }
  return first == rows.size() ? kept
                              : kept + kPortableKernels.select(mask + first / 64, rows.Slice(first, 64), out + kept);
}

WINNOW_AVX2 size_t Find(const uint8_t* text, size_t count, const TextProbe& probe) {
  const __m256i ignored = _mm256_set1_epi8(static_cast<char>(probe.ignored_bits));
  for (size_t i = 0; i < count; i += 32) {
    __m256i equal = _mm256_set1_epi8(-1);
#pragma GCC unroll 3
    for (size_t k = 0; k < probe.bytes.size(); ++k) {
      const __m256i bytes = _mm256_or_si256(Load256(text + i + probe.offsets[k]), ignored);
      equal = _mm256_and_si256(equal, _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(static_cast<char>(probe.bytes[k]))));
    }
    if (const auto places = static_cast<uint32_t>(_mm256_movemask_epi8(equal)); places != 0) {
      return std::min(count, i + std::countr_zero(places));
    }
  }
  return count;
}

WINNOW_AVX2 void Expand(const uint64_t* mask, size_t count, const uint32_t* values, uint32_t* out) {
  for (uint32_t i = 0, next = 0; i < count; i += 8) {
    const auto marked = static_cast<uint8_t>(mask[i / 64] >> (i % 64));
    const __m256i ranks =
        _mm256_cvtepi8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(kRanks[marked].data())));
    const __m256i lanes = values != nullptr ? _mm256_permutevar8x32_epi32(Load256(values + next), ranks)
                                            : _mm256_add_epi32(ranks, Repeat32(next));
    Store256(_mm256_andnot_si256(_mm256_srai_epi32(ranks, 31), lanes), out + i);
    next += __builtin_popcount(marked);
  }
}

}  // namespace

const Kernels kAvx2Kernels{
    .name = "avx2",
    .unpack = Unpack,
    .largest = Largest,
    .gather32 = GatherInPairs<uint32_t>,  // On older CPUs the gather instruction is slower.
    .gather64 = GatherInPairs<uint64_t>,
    .hash32 = HashIntegers<int32_t>,
    .hash64 = HashIntegers<int64_t>,
    .in_range32 = InRange32,
    .in_range64 = InRange64,
    .look_up = LookUp,
    .probe = Probe,
    .find = Find,
    .select = Select,
    .expand = Expand,
};

}  // namespace winnow

#endif
