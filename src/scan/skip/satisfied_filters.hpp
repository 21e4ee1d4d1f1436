#pragma once

#include <bitset>
#include <cstddef>

namespace winnow {

/// The filters that provably pass every row of a zone, and so of its parts. A filter past the 64th never counts as
/// satisfied, which only costs time.
class SatisfiedFilters {
 public:
  bool Has(size_t filter) const { return filter < proven_.size() && proven_[filter]; }
  void Add(size_t filter) { proven_ |= decltype(proven_)(1) << filter; }
  void Add(const SatisfiedFilters& other) { proven_ |= other.proven_; }
  void KeepOnly(const SatisfiedFilters& other) { proven_ &= other.proven_; }
  size_t count() const { return proven_.count(); }
  bool operator==(const SatisfiedFilters&) const = default;

 private:
  std::bitset<64> proven_;
};

}  // namespace winnow
