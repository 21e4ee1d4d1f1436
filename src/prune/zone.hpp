#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <utility>

#include "prune/predicate.hpp"
#include "prune/verdict.hpp"
#include "types/column_type.hpp"
#include "types/scalar.hpp"

namespace winnow {

/// What one column of a zone may hold. The default knows nothing. Whatever is true of a zone is true of its parts.
struct ColumnBounds {
  std::optional<Scalar> lower = {};  ///< No value is below it, and no value need equal it.
  std::optional<Scalar> upper = {};  ///< No value but NaN is above it, and no value need equal it.
  bool may_have_values = true;
  bool may_have_nulls = true;
  bool may_have_nans = false;  ///< Whether NaN may occur despite `upper`. With no `upper`, this flag rules nothing out.
  /// Set if the bounds come from a writer that is not known to get them right. Doubtful bounds may rule rows out where
  /// the host's own reader would let them, and prove nothing else.
  bool is_doubtful = false;

  /// Returns the bounds of a column that has `value` in every row, which may be NULL.
  static ColumnBounds Exactly(const Cell& value);
  /// As `Exactly`, for a value that may be a `FloatConstant`.
  static ColumnBounds OfConstant(const ColumnType& type, const Cell& value);
  static ColumnBounds Between(Scalar lower, Scalar upper);

  /// Whether every row is known to be the same: one value, or NULL.
  bool is_constant() const {
    return !is_doubtful &&
           (may_have_values ? lower && lower == upper && !may_have_nulls && !may_have_nans : may_have_nulls);
  }
  /// Returns these bounds, or unknown ones if these are doubtful.
  ColumnBounds Proven() const { return is_doubtful ? ColumnBounds{} : *this; }
  size_t memory_used() const;

  bool operator==(const ColumnBounds&) const = default;

  /// Makes these the bounds of the union of their zone and another.
  void Widen(const ColumnBounds& other);
  /// Tightens these bounds with those of a zone that contains this one.
  void Narrow(const ColumnBounds& outer);
};

/// Any piece of a table that has statistics on its rows: a manifest, a partition, a file, a row group or a run of
/// pages. The judge calls a zone on the caller's thread and keeps no reference to it. A zone that has to read may
/// throw.
class Zone {
 public:
  virtual ~Zone() = default;

  /// Returns bounds that hold for all rows of the zone, or `{}` if it knows nothing. Columns are numbered as in the
  /// predicate or formula that is being judged.
  virtual ColumnBounds Bounds(size_t column) const = 0;

  /// Returns a verdict on the rows that are not NULL, which must be proven unless it is "some". The judge asks only
  /// when the bounds leave the test open, so this may do costly work such as reading a Bloom filter or a dictionary.
  virtual Verdict LookCloser(const ColumnTest& /*test*/) const { return Verdict::kSome; }
};

/// A zone whose bounds a function gives.
class FunctionZone final : public Zone {
 public:
  explicit FunctionZone(std::function<ColumnBounds(size_t column)> bounds) : bounds_(std::move(bounds)) {}

  ColumnBounds Bounds(size_t column) const override { return bounds_(column); }

 private:
  std::function<ColumnBounds(size_t column)> bounds_;
};

}  // namespace winnow
