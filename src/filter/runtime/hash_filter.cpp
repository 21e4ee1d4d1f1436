#include "filter/runtime/hash_filter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "filter/kernels/kernels.hpp"

namespace winnow {
namespace {

/// The number of keys in a block follows a Poisson distribution, and each sets one of 32 bits in each of 8 words.
double EstimateFalsePositiveRate(double keys_per_block) {
  double rate = 0;
  double chance = std::exp(-keys_per_block);
  for (int keys = 1; keys < 3 * keys_per_block + 30; ++keys) {
    chance *= keys_per_block / keys;
    rate += chance * std::pow(1 - std::pow(31.0 / 32, keys), 8);
  }
  return rate;
}

}  // namespace

size_t BloomFilter::BlocksFor(size_t keys, double false_positive_rate) {
  double few = 0.01;
  double many = 128;
  for (int step = 0; step < 16; ++step) {
    const double middle = std::sqrt(few * many);
    (EstimateFalsePositiveRate(middle) > false_positive_rate ? many : few) = middle;
  }
  return 1 + static_cast<size_t>(static_cast<double>(keys) / few);
}

void BloomFilter::Add(std::span<const uint64_t> hashes) {
  for (const uint64_t hash : hashes) {
    blocks_[BloomBlock::IndexOf(hash, blocks_.size())].Add(hash);
  }
}

void BloomFilter::Add(const BloomFilter& other) {
  // Both filters divide the range of hashes evenly among their blocks. So each block of `other` is ORed into the blocks
  // here whose share of that range overlaps its own.
  const size_t theirs = other.blocks_.size();
  for (size_t from = 0; from < theirs; ++from) {
    for (size_t to = from * blocks_.size() / theirs; to * theirs < (from + 1) * blocks_.size(); ++to) {
      std::ranges::transform(blocks_[to].words, other.blocks_[from].words, blocks_[to].words.begin(), std::bit_or());
    }
  }
}

double BloomFilter::false_positive_rate() const {
  double sum = 0;
  for (const BloomBlock& block : blocks_) {
    double rate = 1;
    for (const uint32_t word : block.words) {
      rate *= std::popcount(word) / 32.0;
    }
    sum += rate;
  }
  return sum / static_cast<double>(blocks_.size());
}

void BloomFilter::Mark(const uint64_t* hashes, size_t count, uint64_t* mask) const {
  ActiveKernels().probe(blocks_, hashes, count, mask);
}

ExactSet::ExactSet(std::vector<uint64_t> hashes)
    : hashes_(std::move(hashes)), front_(1 + hashes_.size() * (kBytesPerKey - sizeof(uint64_t)) / sizeof(BloomBlock)) {
  front_.Add(hashes_);
}

void ExactSet::Mark(const uint64_t* hashes, size_t count, uint64_t* mask) const {
  front_.Mark(hashes, count, mask);
  for (size_t word = 0; word < MaskWords(count); ++word) {
    for (uint64_t bits = mask[word]; bits != 0; bits &= bits - 1) {
      const size_t i = word * 64 + std::countr_zero(bits);
      size_t first = 0;  // This binary search has no branch, as one would be mispredicted half the time.
      for (size_t size = hashes_.size(); size > 1; size -= size / 2) {
        first += hashes_[first + size / 2] <= hashes[i] ? size / 2 : 0;
      }
      ClearBitIf(mask, i, hashes_[first] != hashes[i]);
    }
  }
}

}  // namespace winnow
