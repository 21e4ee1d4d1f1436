#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "index/definition.hpp"
#include "parquet/reader/column_part.hpp"
#include "prune/formula.hpp"
#include "prune/predicate.hpp"
#include "prune/sort_order.hpp"
#include "scan/groups/group_boundaries.hpp"
#include "scan/rules.hpp"
#include "scan/top_n/shared_boundary.hpp"
#include "types/column_type.hpp"

namespace winnow {

struct JoinFilter;
class TextSearch;

/// A column that a scan delivers, filters or sorts by.
struct ScanColumn {
  enum class Source : uint8_t {
    kStored,        ///< It is stored in the files under `name`.
    kFileConstant,  ///< See `Table::Constant`.
    kRowNumber,
    kRowGroupNumber,
    kComputed,
    kPart,  ///< A `part` of the column `inputs[0]`. It has bounds, but can't be read, and may be NULL in any row.
  };

  std::string name;
  ColumnType type;
  Source source = Source::kStored;
  /// If a stored column is a struct's field, these names lead to it from the struct called `name`.
  std::vector<std::string> fields = {};

  // A computed column has its bounds from the formula, and its values from the host.
  Formula formula = {};
  std::vector<size_t> inputs = {};
  size_t host_id = 0;

  parquet::ColumnPart part = {};
  /// Set for a computed column that an index may have as a key.
  struct Derivation {
    size_t column = 0;  ///< It is stored, or a part.
    index::Transform transform;
  };
  std::optional<Derivation> derivation = {};

  bool is_file_constant() const { return source == Source::kFileConstant; }
  bool is_computed() const { return source == Source::kComputed; }
  bool is_part() const { return source == Source::kPart; }
  /// Whether the core has its values without the host.
  bool is_decoded() const { return !is_computed() && !is_part(); }
};

/// One of the conditions that a row must meet. The host evaluates it, unless it is a single test of a column that
/// `is_decoded`, or a join's.
struct Filter {
  Predicate predicate;
  std::vector<size_t> columns;  ///< The inputs of the host's evaluator.
  size_t host_id = 0;
  /// A filter that may throw runs after all that can't, and keeps its order among those that can. So it sees only the
  /// rows that have passed the filters before it.
  bool may_throw = false;
  /// An operator above drops these rows anyway, so the filter is paused while it drops few.
  bool is_hint = false;
  /// Whether doubtful bounds may rule out rows for it, as they do if the host's own reader prunes by such a filter.
  bool takes_doubtful_bounds = true;
  std::shared_ptr<const JoinFilter> join = {};  ///< See `MakeJoinFilter`.
  /// Marks the filter that the scan itself puts first if its table may have deleted rows: see `Table`.
  bool drops_deleted_rows = false;
  std::optional<Rule> rule = {};  ///< The plan rule that has added the filter, and is credited with what it skips.
  /// If it is set, a row can pass only if its text in `searched_column` passes this.
  std::shared_ptr<const TextSearch> search = {};
  /// If it is set, a row can fail only if that text passes this.
  std::shared_ptr<const TextSearch> search_for_failures = {};
  size_t searched_column = 0;
};

/// The number of the filter that `drops_deleted_rows`, if a scan has one.
inline constexpr size_t kDeletedRowsFilter = 0;

/// The scan need only deliver the best `count` rows that pass its filters. It may deliver more.
struct TopN {
  static constexpr uint64_t kAllRows = std::numeric_limits<uint64_t>::max();

  SortOrder order;
  std::vector<size_t> columns;  ///< The column of each key of `order`.
  uint64_t count = 0;
  bool keeps_ties = false;  ///< Further keys choose among the rows that tie with the last.
  /// The scan replaces the host's sort, and delivers its rows in runs: see `Arrangement`.
  bool is_sorted = false;
  bool takes_doubtful_bounds = false;  ///< See `Feedback`.
  /// If the scan is a part of a larger one, this is a boundary that the larger scan has proved.
  Key known_boundary = {};
};

/// A top-N that lies above operators which drop or merge rows, or a group limit. The host offers the rows that get
/// there to the boundary, and the scan need only deliver those that are within it at the time. Its keys are computed
/// for rows that might never get there, so the host makes one NULL where it would fail.
struct Feedback {
  std::shared_ptr<SharedBoundary> boundary = {};
  std::vector<size_t> columns;  ///< The columns of the order's first keys, for as many of them as the scan has.
  bool needs_no_nulls = false;  ///< The boundary may be used only if no row has NULL in the first key.
  /// Whether doubtful bounds count for the first key, if that is stored. DuckDB's own ORDER BY ... LIMIT goes by them.
  bool takes_doubtful_bounds = false;

  // A group limit has these in the place of `boundary`. All the feedback of a scan has the same groups, or none.
  std::shared_ptr<GroupBoundaries> groups = {};
  std::vector<size_t> group_columns = {};  ///< A numeric column may be narrower than the group key that it feeds.
  bool looks_up_rows = false;  ///< Testing each row against its own group's boundary costs less than delivering it.

  const SortOrder& order() const { return groups ? groups->limit().order : boundary->order(); }
};

/// The rows go to an aggregate that looks at nothing but the following. In place of a row group the scan may deliver a
/// few synthetic rows that agree with it in these, each with the number of rows that it stands for.
struct Aggregation {
  std::vector<size_t> constants;  ///< Group keys and the like, which are the same in all the rows that one stands for.
  std::vector<size_t> minima;
  std::vector<size_t> maxima;
  std::vector<size_t> counted;      ///< The columns whose non-NULL values are counted.
  std::vector<size_t> summed = {};  ///< The host multiplies each of their values by its row's weight.
};

/// The scan need only deliver the first `count` rows that pass its filters, or with `any_order`, any that many.
struct Limit {
  uint64_t count = 0;
  bool any_order = false;
};

/// The host drops the first `rows` rows, in the order of the top-N if there is one. The scan may leave out any of
/// those. It adds their number to `passed` before it delivers a row, and the host then drops that many fewer.
struct Offset {
  uint64_t rows = 0;
  std::shared_ptr<std::atomic<uint64_t>> passed = {};
};

/// The host picks `rows` of the scan's rows at random. The scan may pick them in its place, and deliver only those.
struct Sample {
  uint64_t rows = 0;
  uint64_t seed = 0;
};

/// The rows go to aggregates that ignore all rows but those which pass `filter`. Of any other row, they use only that
/// its group exists. So the scan may deliver NULL in its other columns, and one such row for many of the same group.
struct ConditionalAggregation {
  Filter filter;
  std::vector<size_t> groups;
};

/// How far the user lets a scan trust the statistics that writers have stored.
enum class Reliance : uint8_t {
  kNone,        ///< They are ignored.
  kAsDoubtful,  ///< They all count as doubtful.
  kAsEarned,    ///< They count as proven if their writer is known to get them right.
};

/// Everything that a host demands of one run of one scan. Columns are referred to by their place in `columns`.
struct ScanRequest {
  std::vector<ScanColumn> columns;
  std::vector<size_t> output;
  std::vector<Filter> filters;

  // A request has at most one of these three.
  std::optional<TopN> top_n;
  std::optional<Limit> limit;
  std::vector<Feedback> feedback;  ///< A row is wanted if it is within any of them.

  std::optional<Offset> offset;
  std::optional<Sample> sample;
  std::optional<Aggregation> aggregation;
  std::optional<ConditionalAggregation> conditional;
  /// The `min`s and `max`es of stored flat columns that nothing else above the scan uses. Where such a column can't
  /// change any of them, the scan may deliver NULL for it.
  std::vector<Feedback> extremes;

  RuleSet rules;
  Reliance reliance = Reliance::kAsEarned;
  bool missing_columns_are_null = false;
  bool binary_as_text = false;
  bool assumes_no_nans = false;  ///< The user has said that no float is NaN.

  Predicate AllFilters() const {
    std::vector<Predicate> parts(filters.size());
    std::ranges::transform(filters, parts.begin(), &Filter::predicate);
    return Predicate::AllOf(std::move(parts));
  }

  /// Returns what is left of a writer's bounds under `reliance`.
  ColumnBounds RelyOn(ColumnBounds stated) const {
    if (reliance == Reliance::kNone) {
      stated = {};
    }
    stated.is_doubtful |= reliance != Reliance::kAsEarned;
    return stated;
  }

  /// Whether a column is one of `keys`, or one from which they are computed.
  bool Feeds(size_t column, const std::vector<size_t>& keys) const {
    return std::ranges::any_of(
        keys, [&](size_t key) { return key == column || std::ranges::count(columns[key].inputs, column) > 0; });
  }

  bool IsOnlyForExtremes(size_t column) const {
    return std::ranges::any_of(extremes, [&](const Feedback& extreme) { return extreme.columns[0] == column; });
  }

  /// Returns the filter's one test if the core evaluates it, and null if not.
  const ColumnTest* KernelTest(const Filter& filter) const {
    const ColumnTest* test = filter.predicate.test();
    return test != nullptr && !filter.join && columns[test->column].is_decoded() ? test : nullptr;
  }
};

}  // namespace winnow
