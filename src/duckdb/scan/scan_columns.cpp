#include "duckdb/scan/scan_columns.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "duckdb/expressions/conditions.hpp"
#include "duckdb/expressions/executor_function.hpp"
#include "duckdb/expressions/text_conditions.hpp"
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
    : context_(context), rules_(rules), columns_(table.columns()), types_(table.types()) {}

ScanColumns::ScanColumns(db::ClientContext& context, const std::vector<TableColumn>& table)
    : context_(context), rules_(RuleSet::None()), has_all_fields_(true) {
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
  if (!rules_.Has(Rule::kExpressionRanges) || !IsOrdered(part) || part.IsVolatile() || !UsesColumns(part)) {
    return std::nullopt;
  }
  if (const auto field = FieldFor(part, columns)) {
    return field;
  }
  ScanExpression wanted = ScanExpression::Of(part, columns);
  const auto known = std::ranges::find_if(
      columns_, [&](const ScanColumn& column) { return column.is_computed() && IsMadeFor(column, wanted); });
  if (known != columns_.end()) {
    return known - columns_.begin();
  }
  Formula formula = FormulaFor(part, columns).value_or(Formula{.function = UnknownFunction()});
  std::optional<ScanColumn::Derivation> derivation;
  if (auto [text, transform] = WithoutTransform(part); text != &part) {
    if (const auto source = FormulaFor(*text, columns); source && !source->function && source->conditions.empty()) {
      derivation = {.column = source->column, .transform = std::move(transform)};
    }
  }
  return Add({.name = {},
              .type = ToResultType(part.GetReturnType()),
              .source = ScanColumn::Source::kComputed,
              .formula = std::move(formula),
              .inputs = wanted.columns,
              .host_id = Register(wanted),
              .derivation = std::move(derivation)},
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

std::optional<size_t> ScanColumns::ForPart(const std::optional<ReferencedPart>& part, const db::LogicalType& type,
                                           const ScanExpression& user) {
  if (!part) {
    return std::nullopt;
  }
  const bool is_shredded = part->part.kind == parquet::ColumnPart::Kind::kShredded;
  const bool is_element = part->part.kind == parquet::ColumnPart::Kind::kElement;
  const Rule of_others = is_element ? Rule::kElementBounds : Rule::kBloomFilter;
  const Rule of_values = is_shredded ? Rule::kShreddedBounds : of_others;
  const size_t whole = user.columns[part->reference];
  if (!rules_.Has(Rule::kExpressionRanges) || !rules_.Has(part->part.is_side() ? Rule::kGeometryBoxes : of_values) ||
      !ToColumnType(type).is_ordered() || columns_[whole].source != ScanColumn::Source::kStored) {
    return std::nullopt;
  }
  for (size_t known = 0; known < columns_.size(); ++known) {
    const ScanColumn& column = columns_[known];
    if (column.is_part() && column.part == part->part && IsMadeFor(column, user)) {
      return known;
    }
  }
  return Add({.name = columns_[whole].name,
              .type = ToColumnType(type),
              .source = ScanColumn::Source::kPart,
              .inputs = {whole},
              .host_id = Register(user),
              .part = part->part},
             type);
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
  if (const auto* constant = As<db::BoundConstantExpression>(part);
      constant != nullptr && !part.GetReturnType().IsFloating()) {
    return Formula{.function = ConstantFunction(ToScalar(constant->GetValue()))};
  }
  if (const auto nested = PartWithValuesOf(part)) {
    const auto column = ForPart(nested, part.GetReturnType(), {.expression = part.Copy(), .columns = columns});
    return column ? std::optional(Formula{.column = *column}) : std::nullopt;
  }
  if (auto choice = rules_.Has(Rule::kPiecewiseRanges) ? CaseFor(part, columns) : std::nullopt) {
    return choice;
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

/// Returns the formula of a CASE, or of a condition, which is a CASE that gives true, false or NULL.
std::optional<Formula> ScanColumns::CaseFor(const db::Expression& part, const std::vector<size_t>& columns) {
  const auto* choice = As<db::BoundCaseExpression>(part);
  if (choice == nullptr) {
    auto condition =
        part.GetReturnType().id() == db::LogicalTypeId::BOOLEAN ? AsKnownCondition(part, columns, *this) : std::nullopt;
    if (!condition) {
      return std::nullopt;
    }
    const auto constant = [](Cell value) { return Formula{.function = ConstantFunction(std::move(value))}; };
    return Formula{.arguments = {constant(Int128{1}), constant(Int128{0}), constant(std::nullopt)},
                   .conditions = {std::move(condition->is_true), std::move(condition->is_false)}};
  }
  Formula formula;
  const auto add_result = [&](const db::Expression& result) {
    formula.arguments.push_back(FormulaFor(result, columns).value_or(Formula{.function = UnknownFunction()}));
  };
  for (const db::BoundCaseCheck& check : choice->CaseChecks()) {
    formula.conditions.push_back(ToPredicate(ScanExpression::Of(*check.when_expr, columns), *this));
    add_result(*check.then_expr);
  }
  add_result(choice->Else());
  return formula;
}

/// Returns a formula that DuckDB evaluates. Literals stay within the call. So does an operand that has no order, such
/// as a list, whose own operands become arguments in its place.
std::optional<Formula> ScanColumns::CallFor(const db::Expression& part, const std::vector<size_t>& columns) {
  CallShape shape = ShapeOf(context_, part, rules_);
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
      db::ExpressionIterator::EnumerateChildren(*operand, [&](ExpressionPtr& inner) {
        take(inner, shape.is_of_time_difference ? parameter : ArbitraryParameter(inner->GetReturnType()));
      });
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
  const Formula& formula = columns_[column].formula;
  bool has_bounds = !formula.function || !formula.arguments.empty();
  formula.ForEachColumn([&](size_t source, bool is_monotonic) {
    has_bounds &= (is_monotonic && HasBounds(source)) || columns_[source].is_file_constant();
  });
  return has_bounds;
}

size_t ScanColumns::Register(ScanExpression expression) {
  expressions_.push_back(std::move(expression));
  return expressions_.size() - 1;
}

bool ScanColumns::IsMadeFor(const ScanColumn& column, const ScanExpression& expression) const {
  const ScanExpression& own = expressions_[column.host_id];
  return own.columns == expression.columns && own.expression->Equals(*expression.expression);
}

size_t ScanColumns::Add(ScanColumn column, const db::LogicalType& type) {
  columns_.push_back(std::move(column));
  types_.push_back(type);
  return columns_.size() - 1;
}

}  // namespace winnow::host
