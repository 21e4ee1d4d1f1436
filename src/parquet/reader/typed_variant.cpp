#include "parquet/reader/typed_variant.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

namespace winnow::parquet {
namespace {

const ColumnPlan* ChildNamed(const ColumnPlan& group, const std::string& name) {
  const auto& names = group.type->child_names;
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? nullptr : &group.children[found - names.begin()];
}

/// Takes the group of the whole variant or of an object's field, and returns its type with only the typed leaves that
/// are used. Returns nothing if it may have a binary value, as any array may: the NULL counts of elements prove
/// nothing.
std::optional<ColumnType> WithoutBinaryValues(const ColumnPlan& group, const Footer& footer, size_t row_group) {
  const ColumnPlan* binary = ChildNamed(group, "value");
  const ColumnPlan* typed = ChildNamed(group, "typed_value");
  const bool may_have_binary =
      binary != nullptr && binary->field != nullptr &&
      (!binary->is_leaf() || footer.Chunk(row_group, binary->field->leaf).stated.bounds.Proven().may_have_values);
  if (typed == nullptr || typed->is_list_or_map() || may_have_binary) {
    return std::nullopt;
  }
  ColumnType values = typed->is_leaf() ? *typed->type : ColumnType{.id = TypeId::kStruct};
  for (size_t i = 0; i < typed->children.size(); ++i) {
    if (!typed->children[i].type->is_used) {
      continue;
    }
    std::optional<ColumnType> part = WithoutBinaryValues(typed->children[i], footer, row_group);
    if (!part) {
      return std::nullopt;
    }
    values.children.push_back(std::move(*part));
    values.child_names.push_back(typed->type->child_names[i]);
  }
  return ColumnType{.id = TypeId::kStruct, .children = {std::move(values)}, .child_names = {"typed_value"}};
}

/// Returns the part of a plan that reads `type`, which has only some of its fields.
ColumnPlan Narrow(const ColumnPlan& plan, const ColumnType& type) {
  ColumnPlan narrow{.type = &type, .field = plan.field, .conversion = plan.conversion};
  for (size_t i = 0; i < type.children.size(); ++i) {
    narrow.children.push_back(Narrow(*ChildNamed(plan, type.child_names[i]), type.children[i]));
  }
  return narrow;
}

}  // namespace

std::unique_ptr<const ColumnPlan> PlanTypedVariant(const ColumnPlan& plan, const Footer& footer, size_t row_group) {
  std::optional<ColumnType> typed = plan.encoded_type ? WithoutBinaryValues(plan, footer, row_group) : std::nullopt;
  if (!typed) {
    return nullptr;
  }
  const auto stored = std::make_shared<const ColumnType>(std::move(*typed));
  auto narrow = std::make_unique<ColumnPlan>(Narrow(plan, *stored));
  narrow->encoded_type = stored;
  return narrow;
}

}  // namespace winnow::parquet
