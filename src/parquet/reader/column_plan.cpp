#include "parquet/reader/column_plan.hpp"

#include <algorithm>
#include <utility>

namespace winnow::parquet {
namespace {

std::optional<ColumnPlan> MatchField(const Schema& schema, const Field& field, const ColumnType& wanted,
                                     bool binary_as_text, bool by_name) {
  ColumnPlan plan{.type = &wanted, .field = &field};
  if (field.children.empty()) {
    plan.conversion = Conversion::To(schema.leaves()[field.leaf], wanted, binary_as_text);
    return plan.conversion ? std::optional(std::move(plan)) : std::nullopt;
  }
  if (field.id != wanted.id || !wanted.is_nested() || field.children.size() != wanted.children.size()) {
    return std::nullopt;
  }
  // A struct's NULLs are in the levels of its fields, so one of them is read even if none is used.
  const bool uses_any = std::ranges::any_of(wanted.children, &ColumnType::is_used);
  for (size_t i = 0; i < field.children.size(); ++i) {
    const ColumnType& child_type = wanted.children[i];
    if (by_name && field.id == TypeId::kStruct && FoldName(field.children[i].name) != FoldName(wanted.child_names[i])) {
      return std::nullopt;
    }
    if (!child_type.is_used && (uses_any || i > 0)) {
      plan.children.push_back({.type = &child_type});
      continue;
    }
    // Writers call a map's key and value what they like.
    auto child = MatchField(schema, field.children[i], child_type, binary_as_text, field.id != TypeId::kMap);
    if (!child) {
      return std::nullopt;
    }
    plan.children.push_back(std::move(*child));
  }
  return plan;
}

}  // namespace

std::optional<ColumnPlan> ColumnPlan::Match(const Schema& schema, const Field& field, const ColumnType& wanted,
                                            bool binary_as_text) {
  if (field.id == TypeId::kNull && wanted.id != TypeId::kOther) {
    return ColumnPlan{.type = &wanted};
  }
  return MatchField(schema, field, wanted, binary_as_text, true);
}

}  // namespace winnow::parquet
