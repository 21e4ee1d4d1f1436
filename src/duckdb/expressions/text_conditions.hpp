#pragma once

#include <cstddef>
#include <optional>

#include "duckdb/expressions/expressions.hpp"
#include "filter/text/needles.hpp"
#include "index/definition.hpp"

namespace winnow::host {

struct SearchedText {
  const db::Expression* text = nullptr;  ///< A column or a struct's field, within the condition.
  Needles needles;
};

/// The rule `text_search`. Returns what one text must hold in every row for which a condition is true.
std::optional<SearchedText> FindSearchedText(const db::Expression& condition);
/// Returns what a text must hold to fail a condition such as `NOT LIKE`. A NULL fails too.
std::optional<SearchedText> FindExcludedText(const db::Expression& condition);

struct TransformedText {
  const db::Expression* text = nullptr;
  index::Transform transform = {};
};

/// Takes off the calls around an expression that an index's key may have: `lower`, and look-ups in JSON.
TransformedText WithoutTransform(const db::Expression& expression);

}  // namespace winnow::host
