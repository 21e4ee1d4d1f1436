#include "duckdb/scan/scan_columns.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "duckdb/expressions/executor_function.hpp"
#include "duckdb/vectors/type_map.hpp"
#include "prune/functions.hpp"

namespace winnow::host {
namespace {

bool UsesColumns(const db::Expression& expression) {
  bool uses = false;
  db::ExpressionIterator::VisitExpression<db::BoundReferenceExpression>(expression, [&](const auto&) { uses = true; });
  return uses;
}

/// Returns the number of characters that a call takes from the start of a text, if that is what it does.
std::optional<int64_t> PrefixLength(const db::BoundFunctionExpression& call) {
  const db::Identifier& name = call.Function().GetName();
  const auto& operands = call.GetChildren();
  if (operands.size() < 2 || operands[0]->GetReturnType().id() != db::LogicalTypeId::VARCHAR ||
      call.GetReturnType().id() != db::LogicalTypeId::VARCHAR) {
    return std::nullopt;
  }
  if (name == "left" && operands.size() == 2) {
    return AsInteger(*operands[1]);
  }
  const bool is_slice = name == "array_slice" || name == "list_slice";
  if (operands.size() != 3 || !(is_slice || name == "substring" || name == "substr")) {
    return std::nullopt;
  }
  const bool has_no_start = is_slice && operands[1]->GetReturnType().id() == db::LogicalTypeId::LIST;  // As in s[:3].
  return has_no_start || AsInteger(*operands[1]) == 1 ? AsInteger(*operands[2]) : std::nullopt;
}

/// Returns the core's own function for a call, or null. Its parameters are the call's leading operands.
std::shared_ptr<const Function> CoreFunction(const db::BoundFunctionExpression& call) {
  if (const auto length = PrefixLength(call); length && *length > 0) {
    return PrefixFunction(*length);
  }
  const auto is_integer = [](const ExpressionPtr& operand) {
    return operand->GetReturnType() == db::LogicalType::BIGINT;
  };
  const bool is_date = call.Function().GetName() == "make_date" && call.GetChildren().size() == 3 &&
                       std::ranges::all_of(call.GetChildren(), is_integer);
  return is_date ? MakeDateFunction() : nullptr;
}

}  // namespace

ScanColumns::ScanColumns(db::ClientContext& context, const FileTable& table, const RuleSet& rules)
    : context_(context),
      adds_columns_(rules.Has(Rule::kExpressionRanges)),
      columns_(table.columns()),
      types_(table.types()) {}

ScanColumns::ScanColumns(db::ClientContext& context, const std::vector<TableColumn>& table)
    : context_(context), adds_columns_(false), has_all_fields_(true) {
  for (const TableColumn& column : table) {
    Add({.name = column.name, .type = column.type}, ToLogicalType(column.type));
  }
  for (const TableColumn& column : table) {
    for (size_t i = 0; i < column.type.child_names.size(); ++i) {
      const ColumnType& type = column.type.children[i];
      Add({.name = column.name, .type = type, .fields = {column.type.child_names[i]}}, ToLogicalType(type));
    }
  }
}

std::optional<size_t> ScanColumns::For(const db::Expression& part, const std::vector<size_t>& columns) {
  if (const auto* reference = As<db::BoundReferenceExpression>(part)) {
    const size_t column = columns[reference->Index()];
    return columns_[column].type.is_ordered() ? std::optional(column) : std::nullopt;
  }
  if (has_all_fields_ && IsOrdered(part)) {
    return FieldFor(part, columns);
  }
  if (!adds_columns_ || !IsOrdered(part) || part.IsVolatile() || !UsesColumns(part)) {
    return std::nullopt;
  }
  if (const auto field = FieldFor(part, columns)) {
    return field;
  }
  ScanExpression wanted = ScanExpression::Of(part, columns);
  const auto known = std::ranges::find_if(columns_, [&](const ScanColumn& column) {
    return column.is_computed() && column.inputs == wanted.columns &&
           expressions_[column.host_id].expression->Equals(*wanted.expression);
  });
  if (known != columns_.end()) {
    return known - columns_.begin();
  }
  Formula formula = FormulaFor(part, columns).value_or(Formula{.function = UnknownFunction()});
  return Add({.name = {},
              .type = ToResultType(part.GetReturnType()),
              .source = ScanColumn::Source::kComputed,
              .formula = std::move(formula),
              .inputs = wanted.columns,
              .host_id = Register(wanted)},
             part.GetReturnType());
}

std::optional<size_t> ScanColumns::FieldFor(const db::Expression& part, const std::vector<size_t>& columns) {
  std::vector<std::string> fields;
  const db::Expression* whole = &part;
  db::idx_t index = 0;
  while (const auto* call = As<db::BoundFunctionExpression>(*whole)) {
    if (!db::TryGetStructExtractChildIndex(*call, index) ||
        call->GetChildren()[0]->GetReturnType().id() != db::LogicalTypeId::STRUCT) {
      return std::nullopt;
    }
    whole = call->GetChildren()[0].get();
    fields.insert(fields.begin(), db::StructType::GetChildName(whole->GetReturnType(), index).GetIdentifierName());
  }
  const auto* reference = As<db::BoundReferenceExpression>(*whole);
  if (reference == nullptr || columns_[columns[reference->Index()]].source != ScanColumn::Source::kStored) {
    return std::nullopt;
  }
  const std::string name = columns_[columns[reference->Index()]].name;
  const auto known = std::ranges::find_if(
      columns_, [&](const ScanColumn& column) { return column.name == name && column.fields == fields; });
  if (known != columns_.end()) {
    return known - columns_.begin();
  }
  return Add({.name = name, .type = ToColumnType(part.GetReturnType()), .fields = std::move(fields)},
             part.GetReturnType());
}

std::optional<Formula> ScanColumns::FormulaFor(const db::Expression& part, const std::vector<size_t>& columns) {
  // The 30th of February fails, and so under TRY is NULL, though it lies between days that aren't.
  if (!IsOrdered(part) || (part.GetExpressionType() == db::ExpressionType::OPERATOR_TRY && Calls(part, "make_date"))) {
    return std::nullopt;
  }
  if (const auto* reference = As<db::BoundReferenceExpression>(part)) {
    const size_t column = columns[reference->Index()];
    return columns_[column].type.is_ordered() ? std::optional(Formula{.column = column}) : std::nullopt;
  }
  if (const auto field = FieldFor(part, columns)) {
    return Formula{.column = *field};
  }
  const auto* call = As<db::BoundFunctionExpression>(part);
  Formula formula{.function = call == nullptr ? nullptr : CoreFunction(*call)};
  if (!formula.function) {
    return CallFor(part, columns);
  }
  for (size_t i = 0; i < formula.function->shape().parameters.size(); ++i) {
    auto argument = FormulaFor(*call->GetChildren()[i], columns);
    if (!argument) {
      return std::nullopt;
    }
    formula.arguments.push_back(std::move(*argument));
  }
  return formula;
}

/// Returns a formula that DuckDB evaluates. Literals stay within the call. So does an operand that has no order, such
/// as a list, whose own operands become arguments in its place.
std::optional<Formula> ScanColumns::CallFor(const db::Expression& part, const std::vector<size_t>& columns) {
  CallShape shape = ShapeOf(context_, part);
  const std::vector<Function::Parameter> by_operand = std::exchange(shape.parameters, {});
  Formula formula;
  db::vector<db::LogicalType> types;
  bool is_known = true;
  const std::function<void(ExpressionPtr&, const Function::Parameter&)> take = [&](ExpressionPtr& operand,
                                                                                   const auto& parameter) {
    if (!UsesColumns(*operand)) {
      return;
    }
    if (auto argument = FormulaFor(*operand, columns)) {
      formula.arguments.push_back(std::move(*argument));
      shape.parameters.push_back(parameter);
      types.push_back(operand->GetReturnType());
      operand = db::make_uniq<db::BoundReferenceExpression>(types.back(), types.size() - 1);
      return;
    }
    is_known &= !IsOrdered(*operand) && operand->GetExpressionType() != db::ExpressionType::OPERATOR_TRY &&
                As<db::BoundReferenceExpression>(*operand) == nullptr;
    if (is_known) {
      db::ExpressionIterator::EnumerateChildren(
          *operand, [&](ExpressionPtr& inner) { take(inner, ArbitraryParameter(inner->GetReturnType())); });
    }
  };
  ExpressionPtr call = part.Copy();
  size_t next = 0;
  db::ExpressionIterator::EnumerateChildren(*call, [&](ExpressionPtr& operand) { take(operand, by_operand[next++]); });
  if (!is_known) {
    return std::nullopt;
  }
  formula.function = MakeExecutorFunction(context_, std::move(call), types, std::move(shape));
  return formula;
}

bool ScanColumns::HasBounds(size_t column) const {
  if (!columns_[column].is_computed()) {
    return true;
  }
  bool has_bounds = !columns_[column].formula.arguments.empty();
  columns_[column].formula.ForEachColumn(
      [&](size_t source, bool is_monotonic) { has_bounds &= is_monotonic || columns_[source].is_file_constant(); });
  return has_bounds;
}

size_t ScanColumns::Register(ScanExpression expression) {
  expressions_.push_back(std::move(expression));
  return expressions_.size() - 1;
}

size_t ScanColumns::Add(ScanColumn column, const db::LogicalType& type) {
  columns_.push_back(std::move(column));
  types_.push_back(type);
  return columns_.size() - 1;
}

}  // namespace winnow::host
