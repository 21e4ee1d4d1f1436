#include "prune/predicate.hpp"

#include <utility>

namespace winnow {
namespace {

/// Makes `test` the AND of two tests of one column if `both` is set, and otherwise their OR.
void MergeTest(ColumnTest& test, const ColumnTest& other, bool both) {
  test.values = both ? test.values.Intersection(other.values) : test.values.Union(other.values);
  test.null_passes = both ? test.null_passes && other.null_passes : test.null_passes || other.null_passes;
}

}  // namespace

Predicate Predicate::Combine(Kind kind, std::vector<Predicate> parts) {
  const Kind deciding = kind == Kind::kAllOf ? Kind::kAnyOf : Kind::kAllOf;
  Predicate whole(kind);
  for (Predicate& part : parts) {
    if (part.kind_ == deciding && part.children_.empty()) {
      return std::move(part);
    }
    whole.Add(std::move(part));
  }
  if (whole.children_.size() == 1) {
    return std::move(whole.children_.front());
  }
  return whole;
}

void Predicate::Add(Predicate part) {
  if (part.kind_ == kind_) {
    for (Predicate& child : part.children_) {
      Add(std::move(child));
    }
    return;
  }
  if (const ColumnTest* added = part.test()) {
    for (Predicate& child : children_) {
      if (child.kind_ == Kind::kTest && child.test_.column == added->column) {
        MergeTest(child.test_, *added, /*both=*/kind_ == Kind::kAllOf);
        return;
      }
    }
  }
  children_.push_back(std::move(part));
}

ColumnTest Predicate::ImpliedFor(size_t column) const {
  if (kind_ == Kind::kTest && test_.column == column) {
    return test_;
  }
  const bool any_of = kind_ == Kind::kAnyOf;
  ColumnTest implied{.column = column, .values = any_of ? ValueSet() : ValueSet::Everything(), .null_passes = !any_of};
  for (const Predicate& child : children_) {
    MergeTest(implied, child.ImpliedFor(column), /*both=*/!any_of);
  }
  return implied;
}

}  // namespace winnow
