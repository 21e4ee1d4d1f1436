#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "duckdb/expressions/expressions.hpp"
#include "duckdb/files/hive_tree.hpp"
#include "duckdb/operators/join_keys.hpp"
#include "duckdb/operators/quota_operator.hpp"
#include "duckdb/settings.hpp"
#include "index/index.hpp"
#include "lake/metadata_cache.hpp"
#include "scan/request.hpp"

namespace winnow::host {

struct TableSource;

// What the plan asks of a scan. Each is the core's demand of the same name, with expressions in the place of columns.

struct TopNDemand {
  SortOrder order;
  std::vector<ScanExpression> keys;
  uint64_t count = 0;
  bool keeps_ties = false;
  bool is_sorted = false;
  bool takes_doubtful_bounds = false;
};

struct FeedbackDemand {
  std::shared_ptr<SharedBoundary> boundary;
  std::vector<ScanExpression> keys;
  bool needs_no_nulls = false;
  std::shared_ptr<GroupBoundaries> groups = {};
  std::vector<ScanExpression> group_keys = {};
  bool is_for_window = false;
};

struct AggregateDemand {
  std::vector<ScanExpression> constants;
  std::vector<ScanExpression> minima;
  std::vector<ScanExpression> maxima;
  std::vector<ScanExpression> counted;
  std::vector<ScanExpression> summed;
};

struct ConditionalDemand {
  ScanExpression condition;
  std::vector<ScanExpression> groups;
};

/// A condition that a rule has found all useful rows to meet. An operator above still drops or ignores the others.
struct RuleHint {
  Rule rule;
  ScanExpression condition;
};

/// The scan belongs to a later pass, which isn't needed if the earlier ones have met the quota.
struct PassGate {
  Rule rule;
  std::shared_ptr<const RowQuota> quota;
};

struct JoinFilterDemand {
  std::shared_ptr<const JoinKeys> source;
  std::vector<ScanExpression> keys;  ///< A sole key may be a list, which stands for its elements.
};

/// DuckDB has 10^13 batch numbers for a scan, and each file takes 2^20 of them.
inline constexpr size_t kMaxFiles = 9'000'000;

/// The id of a hidden column that says how many rows each row stands for. DuckDB's own hidden columns have ids up to a
/// little above 2^63.
inline constexpr db::column_t kWeightColumn = db::column_t{3} << 62;

/// A Parquet scan that Winnow has taken over, or the scan of a table format. The scan's columns are numbered as in
/// `LogicalGet::GetColumnIds`.
struct ScanBindData final : db::FunctionData {
  std::string source;
  std::string call;                          ///< The SQL that reads the same Parquet table, under `winnow_trace`.
  std::shared_ptr<const TableSource> table;  ///< Set for a table format, which has no `list`, `tree` or `stock`.
  std::shared_ptr<const FileList> list;      ///< If there is a `tree`, this has only its samples.
  std::shared_ptr<const HiveTree> tree;
  std::vector<std::string> patterns;
  std::shared_ptr<const index::Index> index;          ///< Null unless the table has one.
  db::optional_ptr<db::TableCatalogEntry> described;  ///< Set only during the bind, for a table of a catalog.
  Settings settings;
  bool binary_as_text = false;
  bool assumes_no_nans = false;
  db::idx_t estimated_rows = 0;
  std::optional<VersionedFooter> only_file;  ///< If the scan has just one file, its footer as of the bind.

  /// DuckDB's own function and what it bound: the columns, and the means to read a file that Winnow can't.
  std::shared_ptr<const db::BaseTableFunction> stock_function;
  std::shared_ptr<const db::MultiFileBindData> stock;

  // What the plan walk adds, after the last of DuckDB's passes that copy plans.
  std::vector<ScanExpression> moved_filters;
  std::optional<TopNDemand> top_n;
  std::optional<Limit> limit;
  std::vector<FeedbackDemand> feedback;
  std::optional<Offset> offset;
  std::optional<Sample> sample;
  std::optional<AggregateDemand> aggregation;
  std::optional<ConditionalDemand> conditional;
  std::vector<FeedbackDemand> extremes;
  std::vector<JoinFilterDemand> join_filters;
  std::vector<RuleHint> hints;
  std::optional<PassGate> gate;
  // What the plan rules have recorded: see `RuleRun`.
  std::vector<Rule> applied_rules;
  std::vector<RuleStop> stops;
  /// Whether the scan tells DuckDB that its batches are partitioned by Hive keys. It must not under several windows, as
  /// DuckDB 2.0.1 fails if it runs two of them partition by partition, one above the other.
  bool offers_partitions = false;
  /// `only_file`, held open, if the plan rests on its bounds.
  std::shared_ptr<InputFile> tied_file;
  /// Whether any filter reaches the scan. It decides which rules EXPLAIN lists.
  bool has_filters = true;
  /// Whether the scan appears in `winnow_last_scans()`. One inside a secure view doesn't.
  bool is_reported = false;

  bool has_feedback() const { return !feedback.empty() || !extremes.empty(); }

  db::unique_ptr<db::FunctionData> Copy() const override { return db::make_uniq<ScanBindData>(*this); }
  bool Equals(const db::FunctionData& other) const override { return this == &other; }
  /// A prepared statement binds again at each run, and so sees the files as they are then.
  bool SupportStatementCache() const override { return false; }
};

}  // namespace winnow::host
