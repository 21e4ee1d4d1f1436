#include "duckdb/conditions.hpp"

#include <optional>
#include <utility>

#include "duckdb/type_map.hpp"
#include "prune/condition.hpp"

namespace winnow::host {
namespace {

using Type = db::ExpressionType;

std::optional<Comparison> ToComparison(Type type) {
  // clang-format off
  switch (type) {
    case Type::COMPARE_EQUAL:                return Comparison::kEqual;
    case Type::COMPARE_NOTEQUAL:             return Comparison::kNotEqual;
    case Type::COMPARE_LESSTHAN:             return Comparison::kLess;
    case Type::COMPARE_LESSTHANOREQUALTO:    return Comparison::kLessOrEqual;
    case Type::COMPARE_GREATERTHAN:          return Comparison::kGreater;
    case Type::COMPARE_GREATERTHANOREQUALTO: return Comparison::kGreaterOrEqual;
    default:                                 return std::nullopt;
  }
  // clang-format on
}

/// The constant, if it is one and has exactly the column's type, so that no cast or collation lies between them.
const db::Value* AsConstantFor(const db::Expression& column, const db::Expression& expression) {
  if (expression.GetExpressionClass() != db::ExpressionClass::BOUND_CONSTANT) {
    return nullptr;
  }
  const db::Value& value = expression.Cast<db::BoundConstantExpression>().GetValue();
  return value.IsNull() || value.type().EqualsIncludingCollation(column.GetReturnType()) ? &value : nullptr;
}

class Translator {
 public:
  explicit Translator(std::vector<size_t> columns) : columns_(std::move(columns)) {}

  Condition Translate(const db::Expression& expression) const {
    switch (expression.GetExpressionClass()) {
      case db::ExpressionClass::BOUND_CONSTANT: {
        const db::Value& value = expression.Cast<db::BoundConstantExpression>().GetValue();
        return Condition::Constant(value.IsNull() ? std::nullopt : std::optional(value.GetValue<bool>()));
      }
      case db::ExpressionClass::BOUND_REF:
        return Compare(expression, Type::COMPARE_EQUAL, db::BoundConstantExpression(db::Value::BOOLEAN(true)));
      case db::ExpressionClass::BOUND_CONJUNCTION:
        return Conjunction(expression.Cast<db::BoundConjunctionExpression>());
      case db::ExpressionClass::BOUND_OPERATOR:
        return Operator(expression.Cast<db::BoundOperatorExpression>());
      case db::ExpressionClass::BOUND_FUNCTION:
        return Function(expression.Cast<db::BoundFunctionExpression>());
      default:
        return Condition::Opaque();
    }
  }

 private:
  std::optional<size_t> AsColumn(const db::Expression& expression) const {
    if (expression.GetExpressionClass() != db::ExpressionClass::BOUND_REF ||
        !ToColumnType(expression.GetReturnType()).is_ordered()) {
      return std::nullopt;
    }
    return columns_[expression.Cast<db::BoundReferenceExpression>().Index()];
  }

  Condition Conjunction(const db::BoundConjunctionExpression& conjunction) const {
    std::vector<Condition> parts;
    for (const auto& child : conjunction.GetChildren()) {
      parts.push_back(Translate(*child));
    }
    const bool is_and = conjunction.GetExpressionType() == Type::CONJUNCTION_AND;
    return is_and ? Condition::And(std::move(parts)) : Condition::Or(std::move(parts));
  }

  Condition Operator(const db::BoundOperatorExpression& op) const {
    const Type type = op.GetExpressionType();
    if (type == Type::OPERATOR_NOT) {
      return Condition::Not(Translate(*op.GetChildren()[0]));
    }
    const auto column = op.GetChildren().empty() ? std::nullopt : AsColumn(*op.GetChildren()[0]);
    if (column && (type == Type::OPERATOR_IS_NULL || type == Type::OPERATOR_IS_NOT_NULL)) {
      return NotIf(type == Type::OPERATOR_IS_NOT_NULL, Condition::IsNull(*column));
    }
    if (column && (type == Type::COMPARE_IN || type == Type::COMPARE_NOT_IN)) {
      return NotIf(type == Type::COMPARE_NOT_IN, In(*column, op.GetChildren()));
    }
    return Condition::Opaque();
  }

  static Condition NotIf(bool negates, Condition condition) {
    return negates ? Condition::Not(std::move(condition)) : std::move(condition);
  }

  static Condition In(size_t column, const db::vector<db::unique_ptr<db::Expression>>& operands) {
    std::vector<std::optional<Scalar>> constants;
    for (size_t i = 1; i < operands.size(); ++i) {
      const db::Value* constant = AsConstantFor(*operands[0], *operands[i]);
      if (constant == nullptr) {
        return Condition::Opaque();
      }
      constants.push_back(ToScalar(*constant));
    }
    return Condition::In(column, constants);
  }

  Condition Compare(const db::Expression& left, Type type, const db::Expression& right) const {
    if (left.GetExpressionClass() == db::ExpressionClass::BOUND_CONSTANT && AsColumn(right)) {
      return Compare(right, db::FlipComparisonExpression(type), left);
    }
    const auto column = AsColumn(left);
    const db::Value* constant = AsConstantFor(left, right);
    if (!column || constant == nullptr) {
      return Condition::Opaque();
    }
    if (type == Type::COMPARE_DISTINCT_FROM || type == Type::COMPARE_NOT_DISTINCT_FROM) {
      return NotIf(type == Type::COMPARE_DISTINCT_FROM, Condition::IsNotDistinct(*column, ToScalar(*constant)));
    }
    const auto comparison = ToComparison(type);
    return comparison ? Condition::Compare(*column, *comparison, ToScalar(*constant)) : Condition::Opaque();
  }

  Condition Function(const db::BoundFunctionExpression& call) const {
    const auto& arguments = call.GetChildren();
    if (db::BoundComparisonExpression::IsComparison(call)) {
      return Compare(*arguments[0], call.GetExpressionType(), *arguments[1]);
    }
    if (call.GetExpressionType() == Type::COMPARE_BETWEEN) {
      using Between = db::BoundBetweenExpression;
      return Condition::And(
          {Compare(Between::Input(call), Between::LowerComparisonType(call), Between::LowerBound(call)),
           Compare(Between::Input(call), Between::UpperComparisonType(call), Between::UpperBound(call))});
    }
    const auto column = arguments.empty() ? std::nullopt : AsColumn(*arguments[0]);
    if (!column) {
      return Condition::Opaque();
    }
    if (db::TableFilterFunctions::IsTableFilterFunction(call.Function())) {
      return Hint(call, *column);
    }
    const db::Value* text = arguments.size() < 2 ? nullptr : AsConstantFor(*arguments[0], *arguments[1]);
    const bool has_text = text != nullptr && !text->IsNull() && text->type().id() == db::LogicalTypeId::VARCHAR;
    return has_text ? TextMatch(call, *column, db::StringValue::Get(*text)) : Condition::Opaque();
  }

  static Condition TextMatch(const db::BoundFunctionExpression& call, size_t column, const std::string& text) {
    const db::Identifier& name = call.Function().GetName();
    if (name == "prefix" || name == "starts_with" || name == "^@") {
      return Condition::StartsWith(column, text);
    }
    if (name == "~~" || name == "!~~") {
      return NotIf(name == "!~~", Condition::Like(column, text, std::nullopt));
    }
    if (name == "like_escape" || name == "not_like_escape") {
      const db::Value* escape = AsConstantFor(*call.GetChildren()[0], *call.GetChildren()[2]);
      if (escape != nullptr && !escape->IsNull() && db::StringValue::Get(*escape).size() == 1) {
        return NotIf(name == "not_like_escape", Condition::Like(column, text, db::StringValue::Get(*escape).front()));
      }
    }
    return Condition::Opaque();
  }

  static Condition Hint(const db::BoundFunctionExpression& call, size_t column) {
    const Translator inside({column});
    if (const auto wrapped = db::ExpressionFilter::GetOptionalFilterChild(call)) {
      return inside.Translate(*wrapped);
    }
    if (call.Function().GetName() != db::DynamicFilterScalarFun::NAME || !call.BindInfo()) {
      return Condition::Opaque();
    }
    const auto& bound = call.BindInfo()->Cast<db::DynamicFilterFunctionData>().filter_data;
    if (!bound || !bound->initialized) {
      return Condition::Opaque();
    }
    return inside.Translate(
        *bound->ToExpression(db::BoundReferenceExpression(call.GetChildren()[0]->GetReturnType(), 0)));
  }

  std::vector<size_t> columns_;
};

}  // namespace

Predicate ToPredicate(const BoundFilter& filter) {
  return Translator(filter.columns).Translate(*filter.expression).is_true;
}

}  // namespace winnow::host
