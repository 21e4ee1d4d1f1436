#include "duckdb/settings.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>

namespace winnow::host {
namespace {

constexpr const char* kEnabled = "winnow_enabled";
constexpr const char* kVerify = "winnow_verify";
constexpr const char* kTrace = "winnow_trace";
constexpr const char* kHistorySize = "winnow_history_size";
constexpr const char* kDisabledRules = "winnow_disabled_rules";
constexpr const char* kJoinFilterMemory = "winnow_join_filter_memory";
constexpr const char* kJoinFilterRate = "winnow_join_filter_false_positive_rate";
constexpr const char* kCacheMemory = "winnow_cache_memory";
constexpr const char* kLargestGroupLimit = "winnow_group_limit_threshold";
constexpr const char* kLeastRowsForPasses = "winnow_multi_pass_threshold";
constexpr const char* kIndexDirectory = "winnow_index_directory";
constexpr int64_t kUsualHistorySize = 1000;

db::Value SettingOf(db::ClientContext& context, const char* name) {
  db::Value value;
  context.TryGetCurrentSetting(name, value);
  return value;
}

size_t ParseMemory(const db::Value& size) {
  constexpr size_t kMin = 1000;
  constexpr size_t kMax = size_t{1} << 30;
  if (size.IsNull()) {
    return RuntimeFilterOptions().max_bytes;
  }
  const db::optional_idx bytes = db::DBConfig::ParseMemoryLimit(size.ToString());
  if (!bytes.IsValid() || bytes.GetIndex() < kMin || bytes.GetIndex() > kMax) {
    throw db::InvalidInputException("%s must be from 1KB to 1GiB", kJoinFilterMemory);
  }
  return bytes.GetIndex();
}

double ParseRate(const db::Value& value) {
  const double rate = value.IsNull() ? RuntimeFilterOptions().false_positive_rate : value.GetValue<double>();
  if (std::isnan(rate) || rate < 1e-6 || rate > 0.5) {
    throw db::InvalidInputException("%s must be from 0.000001 to 0.5", kJoinFilterRate);
  }
  return rate;
}

uint64_t ParseCount(const char* name, const db::Value& value, uint64_t otherwise) {
  constexpr int64_t kMax = 1'000'000;
  if (value.IsNull()) {
    return otherwise;
  }
  if (value.GetValue<int64_t>() < 0 || value.GetValue<int64_t>() > kMax) {
    throw db::InvalidInputException("%s must be from 0 to 1000000", name);
  }
  return value.GetValue<int64_t>();
}

uint64_t ParseGroupLimit(const db::Value& value) {
  return ParseCount(kLargestGroupLimit, value, Settings().largest_group_limit);
}

uint64_t ParseRowsForPasses(const db::Value& value) {
  return ParseCount(kLeastRowsForPasses, value, Settings().least_rows_for_passes);
}

uint64_t ParseHistorySize(const db::Value& value) { return ParseCount(kHistorySize, value, kUsualHistorySize); }

std::optional<size_t> ParseCacheMemory(const db::Value& size) {
  if (size.IsNull() || size.ToString().empty()) {
    return std::nullopt;
  }
  const db::optional_idx bytes = db::DBConfig::ParseMemoryLimit(size.ToString());
  if (!bytes.IsValid()) {
    throw db::InvalidInputException("%s must be a size, such as '1GB'", kCacheMemory);
  }
  return bytes.GetIndex();
}

RuleSet ParseRules(const db::Value& disabled) {
  try {
    return RuleSet::Without(disabled.IsNull() ? "" : disabled.ToString());
  } catch (const std::invalid_argument& error) {
    throw db::InvalidInputException("%s; FROM winnow_rules() lists them", std::string(error.what()));
  }
}

/// Users get round a file's false statistics by switching off the DuckDB passes that rely on them, so Winnow follows
/// those switches too.
Reliance RelianceOf(db::ClientContext& context) {
  if (db::Optimizer::OptimizerDisabled(context, db::OptimizerType::FILTER_PUSHDOWN)) {
    return Reliance::kNone;
  }
  const bool plans_by_them = !db::Optimizer::OptimizerDisabled(context, db::OptimizerType::STATISTICS_PROPAGATION);
  return plans_by_them ? Reliance::kAsEarned : Reliance::kAsDoubtful;
}

}  // namespace

void Settings::Register(db::DBConfig& config) {
  config.AddExtensionOption(kEnabled, "Whether Winnow reads Parquet files in place of DuckDB's reader",
                            db::LogicalType::BOOLEAN, db::Value::BOOLEAN(true));
  config.AddExtensionOption(kVerify, "Also decode the rows that Winnow skips, and fail if one could have mattered",
                            db::LogicalType::BOOLEAN, db::Value::BOOLEAN(false));
  config.AddExtensionOption(kTrace, "Record what becomes of each row group, for winnow.explain and winnow.advise",
                            db::LogicalType::BOOLEAN, db::Value::BOOLEAN(false));
  config.AddExtensionOption(
      kHistorySize, "How many scans winnow_scan_history() keeps", db::LogicalType::BIGINT,
      db::Value::BIGINT(kUsualHistorySize),
      [](db::ClientContext& /*context*/, db::SetScope /*scope*/, db::Value& value) { ParseHistorySize(value); },
      db::SetScope::GLOBAL);
  config.AddExtensionOption(
      kDisabledRules, "The names of the rules of winnow_rules() to switch off, with commas between",
      db::LogicalType::VARCHAR, db::Value(""),
      [](db::ClientContext& /*context*/, db::SetScope /*scope*/, db::Value& value) { ParseRules(value); });
  config.AddExtensionOption(
      kJoinFilterMemory, "The most memory for one join filter, past which it becomes coarser", db::LogicalType::VARCHAR,
      db::Value("16MiB"),
      [](db::ClientContext& /*context*/, db::SetScope /*scope*/, db::Value& value) { ParseMemory(value); });
  config.AddExtensionOption(
      kJoinFilterRate, "The share of other keys that a join's Bloom filter lets through", db::LogicalType::DOUBLE,
      db::Value::DOUBLE(RuntimeFilterOptions().false_positive_rate),
      [](db::ClientContext& /*context*/, db::SetScope /*scope*/, db::Value& value) { ParseRate(value); });
  config.AddExtensionOption(
      kLargestGroupLimit, "The most rows per group, or under a LIMIT outside a window, for which a group limit is used",
      db::LogicalType::BIGINT, db::Value::BIGINT(static_cast<int64_t>(Settings().largest_group_limit)),
      [](db::ClientContext& /*context*/, db::SetScope /*scope*/, db::Value& value) { ParseGroupLimit(value); });
  config.AddExtensionOption(
      kLeastRowsForPasses, "The fewest rows of a table for which a query may read it in several passes",
      db::LogicalType::BIGINT, db::Value::BIGINT(static_cast<int64_t>(Settings().least_rows_for_passes)),
      [](db::ClientContext& /*context*/, db::SetScope /*scope*/, db::Value& value) { ParseRowsForPasses(value); });
  config.AddExtensionOption(kIndexDirectory, "The folder or prefix that holds indexes, in place of beside their tables",
                            db::LogicalType::VARCHAR, db::Value(""));
  config.AddExtensionOption(
      kCacheMemory, "The most memory for all of Winnow's caches of footers, manifests and listings",
      db::LogicalType::VARCHAR, db::Value(""),
      [](db::ClientContext& /*context*/, db::SetScope /*scope*/, db::Value& value) { ParseCacheMemory(value); },
      db::SetScope::GLOBAL);
}

Settings Settings::Of(db::ClientContext& context) {
  const bool traces = BooleanSetting(context, kTrace, false);
  RuleSet rules = ParseRules(SettingOf(context, kDisabledRules));
  if (traces) {
    rules.Disable(Rule::kPartitionFolders);  // A trace accounts for every file, and so must list them all.
  }
  const bool verifies = BooleanSetting(context, kVerify, false);
  if (verifies) {
    rules.Disable(Rule::kShreddedValues);  // Verification compares rows, and would not notice a lost value.
  }
  if (!BooleanSetting(context, "parquet_use_page_index", true)) {
    rules.Disable(Rule::kPageIndex);
    rules.Disable(Rule::kPageHeaderBounds);
  }
  if (db::Optimizer::OptimizerDisabled(context, db::OptimizerType::TOP_N)) {
    for (const Rule rule : {Rule::kTopNCounted, Rule::kTopNBoundary, Rule::kTopNFeedback, Rule::kSortedRuns}) {
      rules.Disable(rule);
    }
  }
  return {.is_enabled = BooleanSetting(context, kEnabled, true),
          .verifies = verifies,
          .traces = traces,
          .rules = rules,
          .reliance = RelianceOf(context),
          .join_filters = {.max_bytes = ParseMemory(SettingOf(context, kJoinFilterMemory)),
                           .false_positive_rate = ParseRate(SettingOf(context, kJoinFilterRate))},
          .largest_group_limit = ParseGroupLimit(SettingOf(context, kLargestGroupLimit)),
          .least_rows_for_passes = ParseRowsForPasses(SettingOf(context, kLeastRowsForPasses))};
}

size_t CacheBudget(db::ClientContext& context) {
  // Larger caches spare more reads of metadata, but lie outside `memory_limit`, so they stay a small share of it.
  constexpr size_t kUsualBytes = size_t{512} << 20;
  return ParseCacheMemory(SettingOf(context, kCacheMemory))
      .value_or(std::min<size_t>(kUsualBytes, db::BufferManager::GetBufferManager(context).GetMaxMemory() / 16));
}

std::string IndexDirectory(db::ClientContext& context) {
  const db::Value directory = SettingOf(context, kIndexDirectory);
  return directory.IsNull() ? "" : directory.ToString();
}

size_t HistorySize(db::ClientContext& context) { return ParseHistorySize(SettingOf(context, kHistorySize)); }

bool BooleanSetting(db::ClientContext& context, const char* name, bool otherwise) {
  const db::Value value = SettingOf(context, name);
  return value.IsNull() ? otherwise : value.GetValue<bool>();
}

}  // namespace winnow::host
