#pragma once

#include <cstddef>
#include <optional>

#include "prune/predicate.hpp"
#include "prune/verdict.hpp"
#include "types/scalar.hpp"

namespace winnow {

/// What one column of a zone may hold. The default knows nothing. Whatever is true of a zone is true of its parts.
struct ColumnBounds {
  std::optional<Scalar> lower = {};  ///< No value is below it; none need equal it.
  std::optional<Scalar> upper = {};  ///< No value but NaN is above it; none need equal it.
  bool may_have_values = true;
  bool may_have_nulls = true;
  bool may_have_nans = false;  ///< Even though `upper` is below NaN.
  /// All this is the word of a writer that has not earned trust. It may rule rows out where the host's own reader would
  /// let it, and proves nothing else.
  bool is_doubtful = false;

  /// Of a column in which every row is `value`, or NULL.
  static ColumnBounds Exactly(const Cell& value);
  static ColumnBounds Between(Scalar lower, Scalar upper);

  /// Whether every row is known to be the same: one value, or NULL.
  bool is_constant() const {
    return !is_doubtful &&
           (may_have_values ? lower && lower == upper && !may_have_nulls && !may_have_nans : may_have_nulls);
  }
  /// These bounds, or if they are doubtful, those that know nothing.
  ColumnBounds Proven() const { return is_doubtful ? ColumnBounds{} : *this; }
  size_t memory_used() const;

  bool operator==(const ColumnBounds&) const = default;

  /// Makes these the bounds of their zone and another one together.
  void Widen(const ColumnBounds& other);
  /// Adds what is known of a zone that holds this one.
  void Narrow(const ColumnBounds& outer);
};

/// Any piece of a table that describes its rows: a partition, a file, a row group, a run of pages.
class Zone {
 public:
  virtual ~Zone() = default;

  virtual ColumnBounds Bounds(size_t column) const = 0;

  /// Asked only when the bounds leave a test open, as it may read a Bloom filter or a dictionary.
  /// The verdict is on the rows that are not NULL.
  virtual Verdict LookCloser(const ColumnTest& /*test*/) const { return Verdict::kSome; }
};

}  // namespace winnow
