#include <algorithm>
#include <bit>

#include "filter/kernels/kernels.hpp"
#include "types/buffer.hpp"

namespace winnow {
namespace {

void Unpack(const uint8_t* packed, unsigned width, size_t count, uint32_t* out) {
  const uint64_t low_bits = (uint64_t{1} << width) - 1;
  for (size_t i = 0, bit = 0; i < count; ++i, bit += width) {
    out[i] = static_cast<uint32_t>((Load<uint64_t>(packed + bit / 8) >> (bit % 8)) & low_bits);
  }
}

uint32_t Largest(const uint32_t* values, size_t count) {
  uint32_t largest = 0;
  for (size_t i = 0; i < count; ++i) {
    largest = std::max(largest, values[i]);
  }
  return largest;
}

template <class Passes>
void Mark(size_t count, uint64_t* mask, const Passes& passes) {
  for (size_t first = 0; first < count; first += 64) {
    uint64_t word = 0;
    for (size_t i = first; i < std::min(count, first + 64); ++i) {
      word |= static_cast<uint64_t>(passes(i)) << (i - first);
    }
    mask[first / 64] |= word;
  }
}

template <class T>
void InRange(const uint8_t* values, size_t count, T low, T span, uint64_t* mask) {
  Mark(count, mask, [=](size_t i) { return Load<T>(values + i * sizeof(T)) - low <= span; });
}

void LookUp(std::span<const uint64_t> passing, const uint32_t* codes, size_t count, uint64_t* mask) {
  Mark(count, mask, [=](size_t i) { return GetBit(passing.data(), codes[i]); });
}

void Probe(std::span<const BloomBlock> blocks, const uint64_t* hashes, size_t count, uint64_t* mask) {
  Mark(count, mask, [=](size_t i) { return blocks[BloomBlock::IndexOf(hashes[i], blocks.size())].MayHold(hashes[i]); });
}

size_t Select(const uint64_t* mask, RowSet rows, uint32_t* out) {
  size_t kept = 0;
  for (size_t word = 0; word < MaskWords(rows.size()); ++word) {
    for (uint64_t bits = mask[word]; bits != 0; bits &= bits - 1) {
      out[kept++] = rows[word * 64 + std::countr_zero(bits)];
    }
  }
  return kept;
}

/// Compares eight places at once, within a word.
size_t Find(const uint8_t* text, size_t count, const TextProbe& probe) {
  constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
  for (size_t i = 0; i < count; i += 8) {
    uint64_t differences = 0;
    for (size_t k = 0; k < probe.bytes.size(); ++k) {
      differences |=
          (Load<uint64_t>(text + i + probe.offsets[k]) | probe.ignored_bits * kOnes) ^ probe.bytes[k] * kOnes;
    }
    // The lowest bit that this sets is in the first byte that is zero.
    if (const uint64_t equal = (differences - kOnes) & ~differences & kOnes << 7; equal != 0) {
      return std::min(count, i + std::countr_zero(equal) / 8);
    }
  }
  return count;
}

void Expand(const uint64_t* mask, size_t count, const uint32_t* values, uint32_t* out) {
  for (uint32_t i = 0, next = 0; i < count; ++i) {
    const auto is_marked = static_cast<uint32_t>(GetBit(mask, i));
    out[i] = (values != nullptr ? values[next] : next) & -is_marked;
    next += is_marked;
  }
}

}  // namespace

const Kernels kPortableKernels{
    .name = "portable",
    .unpack = Unpack,
    .largest = Largest,
    .gather32 = GatherInPairs<uint32_t>,
    .gather64 = GatherInPairs<uint64_t>,
    .hash32 = HashIntegers<int32_t>,
    .hash64 = HashIntegers<int64_t>,
    .in_range32 = InRange<uint32_t>,
    .in_range64 = InRange<uint64_t>,
    .look_up = LookUp,
    .probe = Probe,
    .find = Find,
    .select = Select,
    .expand = Expand,
};

}  // namespace winnow
