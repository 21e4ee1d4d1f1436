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

/// A group holds one value: the whole variant, an object's field or an array's element.
std::optional<ColumnType> WithoutBinaryValues(const ColumnPlan& group, const Footer& footer, size_t row_group) {
  const ColumnPlan* binary = ChildNamed(group, "value");
  const ColumnPlan* typed = ChildNamed(group, "typed_value");
  const bool may_have_binary =
      binary != nullptr && binary->field != nullptr &&
      (!binary->is_leaf() || footer.Chunk(row_group, binary->field->leaf).stated.bounds.may_have_values);
  if (typed == nullptr || may_have_binary) {
    return std::nullopt;
  }
  ColumnType values = typed->is_leaf() ? *typed->type : ColumnType{.id = typed->type->id};
  for (size_t i = 0; i < typed->children.size(); ++i) {
    if (!typed->children[i].type->is_used) {
      continue;
    }
    std::optional<ColumnType> part = WithoutBinaryValues(typed->children[i], footer, row_group);
    if (!part) {
      return std::nullopt;
    }
    values.children.push_back(std::move(*part));
    if (values.id == TypeId::kStruct) {
      values.child_names.push_back(typed->type->child_names[i]);
    }
  }
  return ColumnType{.id = TypeId::kStruct, .children = {std::move(values)}, .child_names = {"typed_value"}};
}

/// Returns the part of a plan that reads `type`, which has only some of its fields.
ColumnPlan Narrow(const ColumnPlan& plan, const ColumnType& type) {
  ColumnPlan narrow{.type = &type, .field = plan.field, .conversion = plan.conversion};
  for (size_t i = 0; i < type.children.size(); ++i) {
    const ColumnPlan& child = type.id == TypeId::kStruct ? *ChildNamed(plan, type.child_names[i]) : plan.children[i];
    narrow.children.push_back(Narrow(child, type.children[i]));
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
