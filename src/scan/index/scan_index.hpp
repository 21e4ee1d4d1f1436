#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "scan/index/index_search.hpp"
#include "types/sharded.hpp"

namespace winnow {

class ScanFile;
struct RowGroupTask;

/// What the index has of a file whose footer a scan has read.
struct IndexedFile {
  index::Entry entry;
  // These are set if some search is served in it.
  std::optional<IndexSearch::BoundFile> searched = {};
  std::vector<uint32_t> first_zones = {};  ///< Has one for each row group, and then the number of zones.
};

/// A table's index as one scan uses it: as one more source of zones, and of footers. Thread-safe.
class ScanIndex {
 public:
  explicit ScanIndex(ScanContext& context);

  std::optional<Rule> RuleOutUnopened(size_t file, const SatisfiedFilters& satisfied);

  // A `ScanFile` calls these three in turn.
  std::optional<index::Entry> Find(size_t file, const FileVersion& version) const;
  /// The rule `index_catalog`. Returns the bytes of the footer, or none.
  std::string_view FooterOf(index::Entry entry);
  /// Teaches the scan's chunks what the catalog knows of them.
  std::optional<IndexedFile> Recall(std::optional<index::Entry> entry, const SchemaMatch& match,
                                    const parquet::Footer& footer);

  /// Returns the rule to credit if no row of the row group can pass.
  std::optional<Rule> RuleOut(const RowGroupTask& task);
  /// Returns the rows of a row group that can't pass, in order, each with the rule to credit.
  std::vector<std::pair<RowRange, Rule>> FindUnwantedRows(const RowGroupTask& task);

  /// The rule `index_totals`. It sets `totalled` for those of a file's row groups that the index can answer for.
  void AnswerFromTotals(std::span<RowGroupTask> tasks);
  /// Whether the index has the true totals of such a row group. It reads the row group to tell.
  bool HasTrueTotals(const RowGroupTask& task);

 private:
  /// Returns the footer of a file with the same layout as the entry's, or null.
  std::shared_ptr<const parquet::Footer> FooterLike(index::Entry entry);
  std::vector<std::string_view> TotalsOf(const ScanFile& file, index::Entry entry);

  ScanContext& context_;
  index::IndexReader reader_;
  IndexSearch search_;

  struct Sample {
    std::pair<uint32_t, uint32_t> of;  ///< A segment, and the first file with some layout there.
    std::shared_ptr<const parquet::Footer> footer;
  };
  Sharded<Sample> last_samples_;
};

}  // namespace winnow
