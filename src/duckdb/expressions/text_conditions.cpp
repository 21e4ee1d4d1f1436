#include "duckdb/expressions/text_conditions.hpp"

#include <algorithm>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>

namespace winnow::host {
namespace {

using MaybeText = std::optional<SearchedText>;

bool IsText(const db::Expression& expression) { return expression.GetReturnType().id() == db::LogicalTypeId::VARCHAR; }

const std::string* AsTextLiteral(const db::Expression& expression) {
  const db::Value* value = IsText(expression) ? AsLiteral(expression) : nullptr;
  return value == nullptr ? nullptr : &db::StringValue::Get(*value);
}

/// Whether a call has one of these names, and after its first operand those that DuckDB's own function takes: `t` for
/// text and `n` for a BIGINT. A user's function may have the same name.
bool IsCall(const db::BoundFunctionExpression& call, std::initializer_list<const char*> names,
            std::initializer_list<std::string_view> signatures) {
  std::string signature;
  for (const ExpressionPtr& operand : call.GetChildren() | std::views::drop(1)) {
    const bool is_number = operand->GetReturnType() == db::LogicalType::BIGINT;
    const char other = is_number ? 'n' : '?';
    signature += IsText(*operand) ? 't' : other;
  }
  return IsOneOf(call.Function().GetName(), names) && std::ranges::count(signatures, signature) > 0;
}

/// Whether a call gives a piece of its first operand.
bool TakesPiece(const db::BoundFunctionExpression& call) {
  return IsCall(call, {"trim", "ltrim", "rtrim"}, {"", "t"}) || IsCall(call, {"left", "right"}, {"n"}) ||
         IsCall(call, {"substring", "substr"}, {"n", "nn"}) || IsCall(call, {"array_slice"}, {"nn", "n?", "?n"}) ||
         IsCall(call, {"split_part"}, {"tn"}) || IsCall(call, {"regexp_extract"}, {"t", "t?", "t?t"});
}

/// Goes down through the functions whose result is made of their first operand's text. `is_whole` says that the
/// expression equals a needle.
MaybeText FollowToColumn(const db::Expression& expression, Needles needles, bool is_whole) {
  bool is_in_json = false;  // The needles already allow for the ways in which JSON may be written.
  for (const db::Expression* text = &expression; IsText(*text) && !needles.empty();) {
    const auto* call = As<db::BoundFunctionExpression>(*text);
    if (call == nullptr || call->Function().GetName() == "struct_extract") {
      return SearchedText{.text = text, .needles = std::move(needles)};
    }
    if (const bool unquotes = IsCall(*call, {"->>", "json_extract_string", "json_extract_path_text"}, {"t", "n"});
        unquotes || IsCall(*call, {"->", "json_extract", "json_extract_path"}, {"t", "n"})) {
      needles = std::exchange(is_in_json, true) ? needles : BeforeJsonExtraction(needles, is_whole && unquotes);
    } else if (IsCall(*call, {"lower", "lcase", "upper", "ucase"}, {""})) {
      const Needles after = std::exchange(needles, BeforeChangeOfCase(needles));
      // A needle with letters beyond ASCII has been cut down to a part.
      is_whole &= !needles.empty() && std::equal(after.any_of.begin(), after.any_of.end(), needles.any_of.begin());
      is_in_json = false;
    } else if (TakesPiece(*call)) {
      is_whole = is_in_json = false;
    } else if (!db::BoundCastExpression::IsCast(*call)) {
      break;
    }
    text = call->GetChildren()[0].get();
  }
  return std::nullopt;
}

/// With `is_negated`, the call must be `NOT LIKE` or `NOT ILIKE`, and the needles are those of its pattern.
MaybeText OfPattern(const db::BoundFunctionExpression& call, bool is_negated = false) {
  const auto& operands = call.GetChildren();
  const std::string* pattern = operands.size() >= 2 ? AsTextLiteral(*operands[1]) : nullptr;
  const std::string* third = operands.size() == 3 ? AsTextLiteral(*operands[2]) : nullptr;
  if (pattern == nullptr || (operands.size() > 2 && third == nullptr)) {
    return std::nullopt;
  }
  const std::string options = third == nullptr ? "" : *third;
  const auto escape = options.empty() ? std::nullopt : std::optional(options[0]);
  Needles needles;
  if (is_negated) {
    const bool in_any_case = IsCall(call, {"!~~*"}, {"t"});
    needles = in_any_case || IsCall(call, {"!~~"}, {"t"}) ? NeedlesOfLike(*pattern, escape) : Needles();
    needles = in_any_case ? BeforeChangeOfCase(needles) : needles;
  } else if (IsCall(call, {"contains", "prefix", "starts_with", "^@", "suffix", "ends_with"}, {"t"})) {
    needles = Needles::Of(*pattern);
  } else if ((IsCall(call, {"~~"}, {"t"}) || IsCall(call, {"like_escape"}, {"tt"})) && options.size() <= 1) {
    needles = NeedlesOfLike(*pattern, escape);
  } else if ((IsCall(call, {"~~*"}, {"t"}) || IsCall(call, {"ilike_escape"}, {"tt"})) &&
             (options.empty() || options == "\\")) {
    needles = BeforeChangeOfCase(NeedlesOfLike(*pattern, escape));
  } else if (IsCall(call, {"regexp_matches", "regexp_full_match"}, {"t", "tt"}) &&
             options.find('l') == std::string::npos) {
    needles = NeedlesOfRegularExpression(*pattern, options.find('i') != std::string::npos);
  }
  return FollowToColumn(*operands[0], std::move(needles), /*is_whole=*/false);
}

MaybeText OfList(const db::BoundOperatorExpression& in) {
  Needles needles;
  for (size_t i = 1; i < in.GetChildren().size() && (i == 1 || !needles.empty()); ++i) {
    const std::string* text = AsTextLiteral(*in.GetChildren()[i]);
    const Needles own = text == nullptr ? Needles() : Needles::Of(*text);
    needles = Needles::Either(i == 1 ? own : needles, own);
  }
  return FollowToColumn(*in.GetChildren()[0], std::move(needles), /*is_whole=*/true);
}

MaybeText OfConjunction(const db::BoundConjunctionExpression& conjunction) {
  const bool is_or = conjunction.GetExpressionType() == db::ExpressionType::CONJUNCTION_OR;
  MaybeText found;
  for (const ExpressionPtr& part : conjunction.GetChildren()) {
    MaybeText own = FindSearchedText(*part);
    const bool is_same_text = found && own && found->text->Equals(*own->text);
    if (is_or && (!own || (found && !is_same_text))) {
      return std::nullopt;
    }
    if (is_same_text) {
      found->needles = is_or ? Needles::Either(std::move(found->needles), own->needles)
                             : Needles::Better(std::move(found->needles), std::move(own->needles));
    } else if (!found) {
      found = std::move(own);
    }
  }
  return found && !found->needles.empty() ? found : std::nullopt;
}

}  // namespace

TransformedText WithoutTransform(const db::Expression& expression) {
  TransformedText found{.text = &expression};
  std::vector<std::string>& path = found.transform.json_path;
  while (const auto* call = As<db::BoundFunctionExpression>(*found.text)) {
    const auto& operands = call->GetChildren();
    const bool is_lookup = path.empty() ? IsCall(*call, {"->>", "json_extract_string", "json_extract_path_text"}, {"t"})
                                        : IsCall(*call, {"->", "json_extract", "json_extract_path"}, {"t"});
    const std::string* literal = is_lookup ? AsTextLiteral(*operands[1]) : nullptr;
    const auto keys = literal != nullptr ? index::ParseJsonPath(*literal) : std::nullopt;
    const bool lowers = path.empty() && IsCall(*call, {"lower", "lcase"}, {""});
    // A cast between JSON and VARCHAR changes no text.
    const bool is_cast = db::BoundCastExpression::IsCast(*call) && !db::BoundCastExpression::IsTryCast(*call);
    if (!(keys || lowers || is_cast) || !IsText(*call) || !IsText(*operands[0])) {
      break;
    }
    if (keys) {
      path.insert(path.begin(), keys->begin(), keys->end());
    }
    found.transform.lowers |= lowers;
    found.text = operands[0].get();
  }
  return found;
}

std::optional<SearchedText> FindExcludedText(const db::Expression& condition) {
  const bool is_not = condition.GetExpressionType() == db::ExpressionType::OPERATOR_NOT;
  const auto* call = As<db::BoundFunctionExpression>(
      is_not ? *condition.Cast<db::BoundOperatorExpression>().GetChildren()[0] : condition);
  const MaybeText found = call != nullptr ? OfPattern(*call, /*is_negated=*/!is_not) : std::nullopt;
  // A function between the column and the pattern might give NULL, which fails too.
  return found && found->text == call->GetChildren()[0].get() ? found : std::nullopt;
}

std::optional<SearchedText> FindSearchedText(const db::Expression& condition) {
  if (const auto* conjunction = As<db::BoundConjunctionExpression>(condition)) {
    return OfConjunction(*conjunction);
  }
  if (condition.GetExpressionType() == db::ExpressionType::COMPARE_IN) {
    return OfList(condition.Cast<db::BoundOperatorExpression>());
  }
  const auto* call = As<db::BoundFunctionExpression>(condition);
  MaybeText found = call != nullptr ? OfPattern(*call) : std::nullopt;
  ForEachComparison(condition, [&](const db::Expression& left, db::ExpressionType type, const db::Expression& right) {
    const bool is_equal =
        type == db::ExpressionType::COMPARE_EQUAL || type == db::ExpressionType::COMPARE_NOT_DISTINCT_FROM;
    const auto* search = As<db::BoundFunctionExpression>(left);
    if (const std::string* text = AsTextLiteral(right); text != nullptr && is_equal) {
      found = FollowToColumn(left, Needles::Of(*text), /*is_whole=*/true);
    } else if (search != nullptr && IsCall(*search, {"instr", "strpos", "position"}, {"t"}) &&
               type == db::ExpressionType::COMPARE_GREATERTHAN && AsInteger(right) >= 0) {
      const std::string* sought = AsTextLiteral(*search->GetChildren()[1]);
      found = FollowToColumn(*search->GetChildren()[0], sought == nullptr ? Needles() : Needles::Of(*sought), false);
    }
  });
  return found;
}

}  // namespace winnow::host
