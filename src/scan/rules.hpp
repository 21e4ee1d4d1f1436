#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace winnow {

/// Each way in which Winnow saves work. No rule changes an answer, and each can be switched off.
enum class Rule : uint8_t {
  kPartitionValues,
  kFileBounds,
  kRowGroupBounds,
  kBloomFilter,
  kPageIndex,
  kPageHeaderBounds,
  kDictionary,
  kDictionaryCodes,
  kProvenFilter,
  kLateDecoding,
  kLearnedNans,
  kLearnedBloomFilter,
  kFilterInScan,
  kHostHints,
  kTopNCounted,
  kTopNOrder,
  kTopNBoundary,
  kLimit,
  kLimitFullMatchFirst,
  kExpressionRanges,
  kTopNFurtherKeys,
  kTopNThroughOperators,
  kTopNFeedback,
  kSortedRuns,
  kMetadataAggregates,
  kPartitionFolders,
  kJoinFilter,
  kMinMaxColumns,
  kGroupLimit,
  kGroupBoundary,
  kWindowLimit,
  kFilterBelowGroups,
  kManifestBounds,
  kBucketHash,
  kSystemTablePushdown,
  kImpossibleAlternatives,
  kLearnedBounds,
  kDeleteBounds,
};

struct RuleInfo {
  /// A plan rule rewrites the query's plan, and records that it did. A scan rule acts while the scan runs.
  enum Stage : uint8_t { kScan, kPlan };

  Rule rule;
  std::string_view name;
  std::string_view description;
  Stage stage = kScan;
};

// NOLINTBEGIN(modernize-use-designated-initializers): a table
// clang-format off
inline constexpr auto kRules = std::to_array<RuleInfo>({
    {Rule::kPartitionValues, "partition_values", "Skips files by their Hive keys and names, without opening them"},
    {Rule::kFileBounds, "file_bounds", "Skips files by the bounds of all their row groups"},
    {Rule::kRowGroupBounds, "row_group_bounds", "Skips row groups by their bounds and NULL counts"},
    {Rule::kBloomFilter, "bloom_filter", "Skips row groups by the file's Bloom filters"},
    {Rule::kPageIndex, "page_index", "Skips pages by the bounds in the page index"},
    {Rule::kPageHeaderBounds, "page_header_bounds", "Skips pages by the bounds in their headers"},
    {Rule::kDictionary, "dictionary", "Skips row groups in whose dictionary no entry passes"},
    {Rule::kDictionaryCodes, "dictionary_codes", "Tests each dictionary entry once, and then rows by their codes"},
    {Rule::kProvenFilter, "proven_filter", "Doesn't test rows that a filter provably passes"},
    {Rule::kLateDecoding, "late_decoding", "Decodes other columns only for the rows that pass"},
    {Rule::kLearnedNans, "learned_nans", "Trusts a float column's bounds once a read has found no NaN in it"},
    {Rule::kLearnedBloomFilter, "learned_bloom_filter", "Skips row groups by a Bloom filter made when their dictionary was last searched"},
    {Rule::kFilterInScan, "filter_in_scan", "Moves a filter that DuckDB left above the scan into it", RuleInfo::kPlan},
    {Rule::kHostHints, "host_hints", "Skips by the bounds and keys that the engine's own joins and sorts send down"},
    {Rule::kTopNCounted, "top_n_counted", "Sets a top-N's boundary from row counts, before any page is read"},
    {Rule::kTopNOrder, "top_n_order", "Visits row groups and pages best first"},
    {Rule::kTopNBoundary, "top_n_boundary", "Skips what can't beat the N-th best row read so far"},
    {Rule::kLimit, "limit", "Stops once a plain LIMIT has its rows"},
    {Rule::kLimitFullMatchFirst, "limit_full_match_first", "Where order is free, starts a LIMIT with row groups that match in full"},
    {Rule::kExpressionRanges, "expression_ranges", "Works out the range of an expression or a struct's field from the min/max statistics of its columns"},
    {Rule::kTopNFurtherKeys, "top_n_further_keys", "Orders and skips by all the keys of a top-N, and not only the first"},
    {Rule::kTopNThroughOperators, "top_n_through_operators", "Carries a top-N through unions, joins and groups to the scan", RuleInfo::kPlan},
    {Rule::kTopNFeedback, "top_n_feedback", "Skips what can't beat the rows that have come through a join or into a group", RuleInfo::kPlan},
    {Rule::kSortedRuns, "sorted_runs", "Streams data that is in order, or sorts it run by run, in place of a sort", RuleInfo::kPlan},
    {Rule::kMetadataAggregates, "metadata_aggregates", "Takes count, min, max and DISTINCT from statistics", RuleInfo::kPlan},
    {Rule::kPartitionFolders, "partition_folders", "Doesn't list the folders that their Hive keys rule out"},
    {Rule::kJoinFilter, "join_filter", "Skips what can't match the keys of a join's other side", RuleInfo::kPlan},
    {Rule::kMinMaxColumns, "min_max_columns", "Decodes a column that only min and max use only where it could change them", RuleInfo::kPlan},
    {Rule::kGroupLimit, "group_limit", "Keeps only the best rows of each group for a window whose rank is filtered", RuleInfo::kPlan},
    {Rule::kGroupBoundary, "group_boundary", "Skips what can't beat the best rows so far of any group that it can hold", RuleInfo::kPlan},
    {Rule::kWindowLimit, "window_limit", "Gives a window under a LIMIT only the first rows in its order", RuleInfo::kPlan},
    {Rule::kFilterBelowGroups, "filter_below_groups", "Copies a filter on the best rows of each group into the scan, where that revives no other row", RuleInfo::kPlan},
    {Rule::kManifestBounds, "manifest_bounds", "Skips manifests by the bounds of their partitions, buckets and levels"},
    {Rule::kBucketHash, "bucket_hash", "Skips the buckets of a table that no wanted key hashes to"},
    {Rule::kSystemTablePushdown, "system_table_pushdown", "Reads only the metadata that a filter on a system table can match"},
    {Rule::kImpossibleAlternatives, "impossible_alternatives", "Drops what a lone file's bounds rule out from an OR across tables, so that the rest can come before the join", RuleInfo::kPlan},
    {Rule::kLearnedBounds, "learned_bounds", "Uses the bounds and NULL counts that reads have shown, where the file's own are missing or doubtful"},
    {Rule::kDeleteBounds, "delete_bounds", "Applies a delete file only to the data files and pages that its bounds and keys can touch"},
});
// clang-format on
// NOLINTEND(modernize-use-designated-initializers)

/// Says why a rule did nothing for a query that has the shape which it looks for.
struct RuleStop {
  Rule rule;
  std::string subject;  ///< The condition, key or operator that was in the way.
  std::string reason;   ///< A clause that can follow "because".

  bool operator==(const RuleStop&) const = default;
};

/// The rules that are switched on. By default, all are.
class RuleSet {
 public:
  static RuleSet None() {
    RuleSet rules;
    rules.disabled_.set();
    return rules;
  }

  bool Has(Rule rule) const { return !disabled_[static_cast<size_t>(rule)]; }
  void Disable(Rule rule) { disabled_.set(static_cast<size_t>(rule)); }

  /// Returns all rules but those in a comma-separated list. Throws `std::invalid_argument` for a name that is no
  /// rule's.
  static RuleSet Without(std::string_view names);

 private:
  std::bitset<kRules.size()> disabled_;
};

}  // namespace winnow
