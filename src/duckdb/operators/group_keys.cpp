#include "duckdb/operators/group_keys.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "duckdb/database_state.hpp"
#include "duckdb/vectors/type_map.hpp"
#include "duckdb/vectors/vector_writer.hpp"

namespace winnow::host {
namespace {

db::BoundOrderByNode MakeAnyOrderKey(const db::Expression& group) { return OrderBy(group.Copy()); }

SortKey ToPackedKey(const db::BoundOrderByNode& key) {
  return ToSortKey(key).value_or(SortKey{.storage = Storage::kString});
}

}  // namespace

GroupLimit GroupKeys::LimitOf(const BestRows& rows) {
  std::vector<SortKey> groups(rows.groups.size());
  std::ranges::transform(rows.groups, groups.begin(),
                         [](const auto& group) { return ToPackedKey(MakeAnyOrderKey(*group)); });
  std::vector<SortKey> order(rows.order.size());
  std::ranges::transform(rows.order, order.begin(), ToPackedKey);
  return {.groups = SortOrder(std::move(groups)),
          .order = SortOrder(std::move(order)),
          .count = static_cast<uint32_t>(rows.count),
          .kind = rows.kind};
}

GroupKeys::Plan GroupKeys::Plan::Of(BestRows rows) {
  Plan plan;
  plan.limit = LimitOf(rows);
  const auto add = [&](db::BoundOrderByNode key, const std::string& text, std::string& list) {
    list += (list.empty() ? "" : ", ") + text;
    plan.sort_keys.push_back(ToSortKey(key) ? std::nullopt
                                            : std::optional(db::OrderModifiers(key.type, key.null_order)));
    plan.expressions.push_back(std::move(key.expression));
  };
  for (const ExpressionPtr& group : rows.groups) {
    add(MakeAnyOrderKey(*group), group->ToString(), plan.groups_text);
  }
  for (const db::BoundOrderByNode& key : rows.order) {
    add(key.Copy(), key.ToString(), plan.order_text);
  }
  std::ranges::move(rows.arguments, std::back_inserter(plan.expressions));
  return plan;
}

db::InsertionOrderPreservingMap<std::string> GroupKeys::Plan::Explain() const {
  constexpr auto kUnits = std::to_array({" rows", " rows, with ties", " keys"});
  db::InsertionOrderPreservingMap<std::string> lines;
  lines["Best"] = std::to_string(limit.count) + kUnits[static_cast<size_t>(limit.kind)];
  lines["By"] = order_text;
  lines["For Each"] = groups_text;
  return lines;
}

GroupKeys::GroupKeys(db::ClientContext& context, const Plan& plan)
    : plan_(plan), keys_(plan.limit.groups, plan.limit.order, DatabaseState::Of(context)) {
  if (!plan.expressions.empty()) {
    evaluator_.emplace(context, plan.expressions);
  }
}

const GroupedKeys& GroupKeys::Of(db::DataChunk& input) {
  values_ = evaluator_ ? &evaluator_->Of(input) : nullptr;
  std::deque<db::Vector> sort_keys;
  keys_.Read(RowSet::Run(0, input.size()), [&](size_t key, RowSet rows, ColumnBatch& out) {
    const db::Vector* values = &values_->data[key];
    if (const auto& modifiers = plan_.sort_keys[key]) {
      db::CreateSortKeyHelpers::CreateSortKey(*values, rows.size(), *modifiers,
                                              sort_keys.emplace_back(db::LogicalType::BLOB));
      values = &sort_keys.back();
    }
    CopyRows(*values, rows, out);
  });
  return keys_;
}

size_t GroupKeys::DropThoseWithNullArguments(uint32_t* positions, size_t count) const {
  for (size_t i = plan_.sort_keys.size(); i < plan_.expressions.size(); ++i) {
    db::UnifiedVectorFormat argument;
    values_->data[i].ToUnifiedFormat(argument);
    const auto is_null = [&](uint32_t row) { return !argument.validity.RowIsValid(argument.sel->get_index(row)); };
    count = std::remove_if(positions, positions + count, is_null) - positions;
  }
  return count;
}

}  // namespace winnow::host
