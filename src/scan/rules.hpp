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
  kTimeRanges,
  kPiecewiseRanges,
  kHostRanges,
  kElementBounds,
  kShreddedBounds,
  kGeometryBoxes,
  kCastBounds,
  kTopNInSlices,
  kTopNKeysFirst,
  kWindowTotals,
  kWindowNeighbours,
  kInlineCte,
  kOffset,
  kSample,
  kRangeJoinFilter,
  kExistsAsJoin,
  kAsofBoundary,
  kJoinFilterUnderOr,
  kConditionalAggregates,
  kAggregateBelowUnion,
  kTextSearch,
  kElementFilter,
  kScanAggregates,
  kStructFields,
  kShreddedValues,
  kNarrowSort,
  kIndexCatalog,
  kIndexKeys,
  kIndexWords,
  kIndexTotals,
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
    {Rule::kTimeRanges, "time_ranges", "Finds the range of a local time or a cyclic part from where clocks change and periods start"},
    {Rule::kPiecewiseRanges, "piecewise_ranges", "Finds the range of a CASE, a remainder or any function of a few values, piece by piece"},
    {Rule::kHostRanges, "host_ranges", "Asks the engine for the range of a function that Winnow knows nothing of"},
    {Rule::kElementBounds, "element_bounds", "Skips by the bounds and Bloom filters of a list's elements, and of a map's keys and values"},
    {Rule::kShreddedBounds, "shredded_bounds", "Skips by the bounds of a VARIANT's shredded fields"},
    {Rule::kGeometryBoxes, "geometry_boxes", "Skips by the bounding boxes of geometries"},
    {Rule::kCastBounds, "cast_bounds", "Casts the bounds of a file whose column has another type than the scan's"},
    {Rule::kTopNInSlices, "top_n_in_slices", "Runs what lies below a top-N for one range of its key after another, until it has enough rows", RuleInfo::kPlan},
    {Rule::kTopNKeysFirst, "top_n_keys_first", "Finds the groups that can win a top-N first, and then reads only their rows", RuleInfo::kPlan},
    {Rule::kWindowTotals, "window_totals", "Computes an aggregate OVER () apart, so that a LIMIT can pass its window", RuleInfo::kPlan},
    {Rule::kWindowNeighbours, "window_neighbours", "Gives lag, lead and short frames under a top-N only its rows and their neighbours", RuleInfo::kPlan},
    {Rule::kInlineCte, "inline_cte", "Gives each reader of a CTE a scan of its own, if the readers can skip", RuleInfo::kPlan},
    {Rule::kOffset, "offset", "Passes over the rows of an OFFSET by their counts", RuleInfo::kPlan},
    {Rule::kSample, "sample", "Decodes only the rows that a sample of N rows picks", RuleInfo::kPlan},
    {Rule::kRangeJoinFilter, "range_join_filter", "Skips what lies in none of the ranges on a join's other side", RuleInfo::kPlan},
    {Rule::kExistsAsJoin, "exists_as_join", "Runs an EXISTS on ranges as a semi join, which can send a filter", RuleInfo::kPlan},
    {Rule::kAsofBoundary, "asof_boundary", "Reads the lookup side of an ASOF join only as far from each probe as its nearest match", RuleInfo::kPlan},
    {Rule::kJoinFilterUnderOr, "join_filter_under_or", "Skips what matches neither a subquery's keys nor the rest of the OR around it", RuleInfo::kPlan},
    {Rule::kConditionalAggregates, "conditional_aggregates", "Skips the rows that no aggregate's FILTER or CASE lets in", RuleInfo::kPlan},
    {Rule::kAggregateBelowUnion, "aggregate_below_union", "Takes count, min and max in each branch of a UNION ALL, where statistics may answer them", RuleInfo::kPlan},
    {Rule::kTextSearch, "text_search", "Searches whole pages for text that any match must hold, and has the engine test only the rows that have it"},
    {Rule::kElementFilter, "element_filter", "Tests the elements of lists and maps where they lie, and builds only the lists that may match"},
    {Rule::kScanAggregates, "scan_aggregates", "Aggregates a row group by its dictionary codes, and gives the engine a few weighted rows for each group", RuleInfo::kPlan},
    {Rule::kStructFields, "struct_fields", "Delivers a field of a struct as a column of its own, without the structs around it", RuleInfo::kPlan},
    {Rule::kShreddedValues, "shredded_values", "Reads only the typed columns of a VARIANT, where NULL counts show that they hold all its values"},
    {Rule::kNarrowSort, "narrow_sort", "Sorts integers in the narrowest types that a lone file's bounds allow", RuleInfo::kPlan},
    {Rule::kIndexCatalog, "index_catalog", "Takes footers, true bounds and the places of pages from the index"},
    {Rule::kIndexKeys, "index_keys", "Skips the rows in which the index has none of the wanted keys"},
    {Rule::kIndexWords, "index_words", "Skips the rows in which the index lacks a piece of the wanted text"},
    {Rule::kIndexTotals, "index_totals", "Takes the counts, sums, minima and maxima of groups from the index"},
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
  bool UsesIndex() const {
    return Has(Rule::kIndexCatalog) || Has(Rule::kIndexKeys) || Has(Rule::kIndexWords) || Has(Rule::kIndexTotals);
  }
  void Disable(Rule rule) { disabled_.set(static_cast<size_t>(rule)); }

  /// Returns all rules but those in a comma-separated list. Throws `std::invalid_argument` for a name that is no
  /// rule's.
  static RuleSet Without(std::string_view names);

 private:
  std::bitset<kRules.size()> disabled_;
};

}  // namespace winnow
