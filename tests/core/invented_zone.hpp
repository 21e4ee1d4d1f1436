#pragma once

#include <optional>
#include <vector>

#include "prune/zone.hpp"
#include "support.hpp"

namespace winnow::test {

/// Column 0 holds integers up to both ends of their range, column 1 floats, and column 2 strings.
inline constexpr size_t kColumns = 3;
inline constexpr size_t kFloatColumn = 1;
inline constexpr size_t kTextColumn = 2;

/// Few values, in ascending order, so that bounds and constants often coincide.
inline const std::vector<Scalar>& Domain(size_t column) {
  constexpr auto kLargest = static_cast<Int128>(~UInt128{0} >> 1);
  static const std::vector<std::vector<Scalar>> domains = {
      {-kLargest - 1, Int128{-1}, Int128{0}, Int128{1}, Int128{2}, Int128{5}, kLargest - 1, kLargest},
      {FloatKey(-1.5), FloatKey(0), FloatKey(2), FloatKey(8), FloatKey(1e308 * 10), kNanKey},
      {"", "a", std::string("a\0", 2), "ab", "a\xFF", "b", "\xFF", "\xFF\xFF"},
  };
  return domains[column];
}

/// Random rows, with statistics that are true of them but often loose or missing.
class InventedZone final : public Zone {
 public:
  explicit InventedZone(Random& random) : rows_(1 + random.Below(5)) {
    for (size_t column = 0; column < kColumns; ++column) {
      const auto& domain = Domain(column);
      const size_t first = random.Below(domain.size());
      const size_t spread = 1 + random.Below(domain.size() - first);
      const auto null_odds = random.Pick<size_t>({1, 3, 1000, 1000});
      for (auto& row : rows_) {
        row.push_back(random.OneIn(null_odds) ? Cell() : domain[first + random.Below(spread)]);
      }
      bounds_.push_back(Loosen(ExactBounds(column), column, random));
    }
  }

  const std::vector<std::vector<Cell>>& rows() const { return rows_; }
  ColumnBounds Bounds(size_t column) const override { return bounds_[column]; }

 private:
  ColumnBounds ExactBounds(size_t column) const {
    ColumnBounds bounds{.may_have_values = false, .may_have_nulls = false};
    for (const auto& row : rows_) {
      const Cell& cell = row[column];
      bounds.may_have_nulls |= !cell;
      bounds.may_have_values |= cell.has_value();
      if (column == kFloatColumn && cell == Cell(kNanKey)) {
        bounds.may_have_nans = true;  // As in Parquet, the bounds leave it out.
      } else if (cell) {
        bounds.lower = std::min(bounds.lower.value_or(*cell), *cell);
        bounds.upper = std::max(bounds.upper.value_or(*cell), *cell);
      }
    }
    return bounds;
  }

  static ColumnBounds Loosen(ColumnBounds bounds, size_t column, Random& random) {
    if (bounds.lower && bounds.upper && random.OneIn(4)) {
      bounds.lower = std::min(*bounds.lower, random.Pick(Domain(column)));
      bounds.upper = std::max(*bounds.upper, random.Pick(Domain(column)));
    }
    bounds.lower = random.OneIn(10) ? Cell() : bounds.lower;
    bounds.upper = random.OneIn(10) ? Cell() : bounds.upper;
    bounds.may_have_nulls |= random.OneIn(8);
    bounds.may_have_values |= random.OneIn(8);
    bounds.may_have_nans |= column == kFloatColumn && random.OneIn(4);
    return bounds;
  }

  std::vector<std::vector<Cell>> rows_;
  std::vector<ColumnBounds> bounds_;
};

}  // namespace winnow::test
