#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "prune/predicate.hpp"
#include "prune/sort_key.hpp"
#include "scan/rules.hpp"
#include "types/column_type.hpp"

namespace winnow {

struct ScanColumn {
  enum class Source : uint8_t {
    kStored,        ///< In the files, under this name.
    kFileConstant,  ///< See `Table::Constant`.
    kRowNumber,
    kRowGroupNumber,
  };

  std::string name;
  ColumnType type;
  Source source = Source::kStored;
};

/// One of the conditions that a row must meet. Unless its predicate is a single test, the host evaluates it.
struct Filter {
  Predicate predicate;
  std::vector<size_t> columns;  ///< The inputs of the host's evaluator.
  size_t host_id = 0;
  /// Such a filter comes after all the others and keeps its place among its kind, so it sees only live rows.
  bool may_throw = false;
  /// An operator above drops these rows anyway.
  bool is_hint = false;
};

/// The scan need only deliver the best `count` rows that pass its filters. It may deliver more.
struct TopN {
  SortKey key;
  uint64_t count = 0;
  bool keeps_ties = false;  ///< Further keys choose among the rows that tie with the last.
};

/// The scan need only deliver the first `count` rows that pass its filters, or with `any_order`, any that many.
struct Limit {
  uint64_t count = 0;
  bool any_order = false;
};

/// Everything that a host demands of one run of one scan. Columns are referred to by their place in `columns`.
struct ScanRequest {
  std::vector<ScanColumn> columns;
  std::vector<size_t> output;
  std::vector<Filter> filters;
  std::optional<TopN> top_n;
  std::optional<Limit> limit;

  RuleSet rules;
  bool missing_columns_are_null = false;
  bool binary_as_text = false;
  bool assumes_no_nans = false;  ///< The user's own promise.
};

}  // namespace winnow
