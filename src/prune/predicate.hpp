#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "prune/value_set.hpp"

namespace winnow {

/// Passes the rows whose value in one column is in a set.
struct ColumnTest {
  size_t column = 0;
  ValueSet values;
  bool null_passes = false;
};

/// What the judge knows of a filter. It has two outcomes and no NOT: `Condition` maps SQL's logic onto it.
/// The default passes every row.
class Predicate {
 public:
  enum class Kind : uint8_t {
    kAllOf,  ///< An AND. With no children, it passes every row.
    kAnyOf,  ///< An OR. With no children, it passes no row.
    kTest,
    kOpaque,  ///< Only the host can tell, row by row.
  };

  Predicate() = default;
  explicit Predicate(ColumnTest test) : kind_(Kind::kTest), test_(std::move(test)) {}
  static Predicate Constant(bool passes) { return Predicate(passes ? Kind::kAllOf : Kind::kAnyOf); }
  static Predicate Opaque() { return Predicate(Kind::kOpaque); }

  // Both fold constants, and merge the tests of one column into one.
  static Predicate AllOf(std::vector<Predicate> parts) { return Combine(Kind::kAllOf, std::move(parts)); }
  static Predicate AnyOf(std::vector<Predicate> parts) { return Combine(Kind::kAnyOf, std::move(parts)); }

  Kind kind() const { return kind_; }
  const std::vector<Predicate>& children() const { return children_; }
  /// Returns the test if the predicate is a single one, and otherwise null.
  const ColumnTest* test() const { return kind_ == Kind::kTest ? &test_ : nullptr; }

  /// Returns a test of one column that every row which passes the predicate also passes.
  ColumnTest ImpliedFor(size_t column) const;

  template <class Visit>
  void ForEachTest(const Visit& visit) const {
    if (kind_ == Kind::kTest) {
      visit(test_);
    }
    for (const Predicate& child : children_) {
      child.ForEachTest(visit);
    }
  }

 private:
  explicit Predicate(Kind kind) : kind_(kind) {}
  static Predicate Combine(Kind kind, std::vector<Predicate> parts);
  void Add(Predicate part);

  Kind kind_ = Kind::kAllOf;
  ColumnTest test_;
  std::vector<Predicate> children_;
};

}  // namespace winnow
