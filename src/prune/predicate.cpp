#include "prune/predicate.hpp"

#include <utility>

namespace winnow {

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
      ColumnTest& known = child.test_;
      if (child.kind_ != Kind::kTest || known.column != added->column) {
        continue;
      }
      const bool both = kind_ == Kind::kAllOf;
      known.values = both ? known.values.Intersection(added->values) : known.values.Union(added->values);
      known.null_passes = both ? known.null_passes && added->null_passes : known.null_passes || added->null_passes;
      return;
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
    const ColumnTest part = child.ImpliedFor(column);
    implied.values = any_of ? implied.values.Union(part.values) : implied.values.Intersection(part.values);
    implied.null_passes = any_of ? implied.null_passes || part.null_passes : implied.null_passes && part.null_passes;
  }
  return implied;
}

}  // namespace winnow
