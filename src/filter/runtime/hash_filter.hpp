#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "filter/runtime/bloom_block.hpp"

namespace winnow {

/// Tests hashes against those of a runtime filter's keys. Every runtime filter but the plain range has one. It is
/// immutable once it is shared, so several threads may call it at once, and no call throws. A new kind must also be
/// added to `RuntimeFilter::Merge` and to the wire format.
class HashFilter {
 public:
  virtual ~HashFilter() = default;

  /// Returns the name that reports show, as a string literal.
  virtual std::string_view kind() const = 0;
  /// Returns the size in bytes.
  virtual size_t memory_used() const = 0;
  /// Sets bit `i` of `mask`, which starts out clear, if `hashes[i]` may be a key's. It must never miss one that is.
  virtual void Mark(const uint64_t* hashes, size_t count, uint64_t* mask) const = 0;
};

/// A split-block Bloom filter, in which a probe touches only one cache line.
class BloomFilter final : public HashFilter {
 public:
  explicit BloomFilter(size_t blocks) : blocks_(blocks) {}
  explicit BloomFilter(std::vector<BloomBlock> blocks) : blocks_(std::move(blocks)) {}

  /// Returns how many blocks it takes to hold `keys` at this false positive rate.
  static size_t BlocksFor(size_t keys, double false_positive_rate);

  void Add(std::span<const uint64_t> hashes);
  /// Adds all that another filter may hold, whatever its size.
  void Add(const BloomFilter& other);
  /// Computes the rate from the bits that are set.
  double false_positive_rate() const;
  const std::vector<BloomBlock>& blocks() const { return blocks_; }

  std::string_view kind() const override { return "bloom"; }
  size_t memory_used() const override { return blocks_.size() * sizeof(BloomBlock); }
  void Mark(const uint64_t* hashes, size_t count, uint64_t* mask) const override;

 private:
  std::vector<BloomBlock> blocks_;
};

/// A sorted list of the hashes. A Bloom filter in front of it spares nearly all the searches that would fail.
class ExactSet final : public HashFilter {
 public:
  /// Eight bytes hold the hash, and four go to the Bloom filter, whose false positives each cost a search.
  static constexpr size_t kBytesPerKey = 12;

  /// `hashes` must ascend strictly.
  explicit ExactSet(std::vector<uint64_t> hashes);

  const std::vector<uint64_t>& hashes() const { return hashes_; }

  std::string_view kind() const override { return "set"; }
  size_t memory_used() const override { return hashes_.size() * sizeof(uint64_t) + front_.memory_used(); }
  void Mark(const uint64_t* hashes, size_t count, uint64_t* mask) const override;

 private:
  std::vector<uint64_t> hashes_;
  BloomFilter front_;
};

}  // namespace winnow
