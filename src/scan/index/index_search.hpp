#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "index/index_reader.hpp"
#include "scan/scan_context.hpp"
#include "scan/skip/satisfied_filters.hpp"

namespace winnow {

/// The rules `index_keys` and `index_words`. It finds the values and needles that a scan's filters ask for, looks each
/// up in a segment when a file there first needs it, and judges zones by the results. Thread-safe.
class IndexSearch {
 public:
  IndexSearch(ScanContext& context, index::IndexReader& reader);

  bool is_empty() const { return searches_.empty(); }

  /// A file in the index, with the section that serves each search in it, or null.
  struct BoundFile {
    index::Entry entry;
    std::vector<const index::PostingSection*> sections;
  };

  /// Returns nothing if no search is served. `footer` may be that of any file with the same layout.
  std::optional<BoundFile> Bind(index::Entry entry, const SchemaMatch& match, const parquet::Footer& footer) const;

  /// Returns the rule to credit if no row in these zones of the file can pass the filters.
  std::optional<Rule> RuleOut(const BoundFile& file, RowRange zones, const SatisfiedFilters& satisfied);

 private:
  class SearchedZone;

  /// Some values, or some needles, of which a row must have one to pass a test or a filter.
  struct Search {
    size_t filter = 0;
    const ColumnTest* test = nullptr;  ///< Null for needles.
    size_t column = 0;                 ///< It is stored, or a part.
    index::Transform transform = {};
    std::vector<Scalar> sought;
  };

  /// The zones of one segment that may have what one search is for, by one section.
  struct Hits {
    std::mutex mutex;
    Lazy<std::optional<RowMask>> zones;  ///< It holds nothing if any zone may.
  };

  void AddTest(size_t filter, const ColumnTest& test);
  bool Serves(const index::PostingSection& section, const Search& search) const;
  bool MayMatch(size_t search, const BoundFile& file, RowRange zones);
  std::optional<RowMask> FindKeys(const Search& search, uint32_t segment, const index::PostingSection& section);
  std::optional<RowMask> FindWords(const Search& search, uint32_t segment, const index::PostingSection& section);

  ScanContext& context_;
  index::IndexReader& reader_;
  bool is_remote_;
  std::vector<Search> searches_;
  std::vector<std::deque<Hits>> hits_;  ///< By segment, and then by section and search.
};

}  // namespace winnow
