#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "filter/runtime/bloom_block.hpp"

namespace winnow {

/// What a runtime filter knows of its keys' hashes. Each kind of filter but the plain range has one. Immutable once
/// it is shared.
class HashFilter {
 public:
  virtual ~HashFilter() = default;

  virtual std::string_view kind() const = 0;
  virtual size_t memory_used() const = 0;
  /// Sets the bits of the hashes that may be among the keys' in `mask`, which starts out clear.
  virtual void Mark(const uint64_t* hashes, size_t count, uint64_t* mask) const = 0;
};

class BloomFilter final : public HashFilter {
 public:
  explicit BloomFilter(size_t blocks) : blocks_(blocks) {}
  explicit BloomFilter(std::vector<BloomBlock> blocks) : blocks_(std::move(blocks)) {}

  /// How many blocks let this share of other keys pass.
  static size_t BlocksFor(size_t keys, double false_positive_rate);

  void Add(std::span<const uint64_t> hashes);
  /// Adds all that another filter may hold, whatever its size.
  void Add(const BloomFilter& other);
  /// Measured by the bits that are set.
  double false_positive_rate() const;
  const std::vector<BloomBlock>& blocks() const { return blocks_; }

  std::string_view kind() const override { return "bloom"; }
  size_t memory_used() const override { return blocks_.size() * sizeof(BloomBlock); }
  void Mark(const uint64_t* hashes, size_t count, uint64_t* mask) const override;

 private:
  std::vector<BloomBlock> blocks_;
};

/// The hashes themselves. A Bloom filter spares nearly all the searches that would fail.
class ExactSet final : public HashFilter {
 public:
  static constexpr size_t kBytesPerKey = 12;

  /// They ascend strictly.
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
