#pragma once

// What can be known of a zone's rows without reading them, at each level of a table. The pruners go through these lists
// in order, cheapest first, and put each source to the judge. A new source is one more entry. The index, whose
// zones are its own, is asked beside these: see `ScanIndex`.

#include <cstddef>
#include <span>

#include "parquet/metadata/page_layout.hpp"
#include "scan/scan_context.hpp"

namespace winnow {

class RowGroupReader;

/// A file whose footer has not been read.
struct UnopenedFile {
  ScanContext& context;
  size_t number;
};

/// One source of knowledge about a `Subject`: an unopened file, or a row group. A scan asks it only while `rule` is on,
/// and credits `rule` with what it rules out. The two functions are those of `Zone`, and any thread may call them.
template <class Subject>
struct ZoneSource {
  Rule rule;
  ColumnBounds (*bounds)(Subject& subject, size_t column);
  Verdict (*look_closer)(Subject& subject, const ColumnTest& test) = nullptr;
};

/// Shows the judge what one source knows of one subject.
template <class Subject>
class SourcedZone final : public Zone {
 public:
  SourcedZone(const ZoneSource<Subject>& source, Subject& subject) : source_(source), subject_(subject) {}

  ColumnBounds Bounds(size_t column) const override { return source_.bounds(subject_, column); }
  Verdict LookCloser(const ColumnTest& test) const override {
    return source_.look_closer == nullptr ? Verdict::kSome : source_.look_closer(subject_, test);
  }

 private:
  const ZoneSource<Subject>& source_;
  Subject& subject_;
};

/// Asks each source in turn, and returns the rule to credit with the skip if one of them rules the subject out.
template <class Subject>
std::optional<Rule> RuleOutBy(std::span<const ZoneSource<Subject>> sources, Subject& subject,
                              const ScanContext& context, SatisfiedFilters& satisfied) {
  for (const ZoneSource<Subject>& source : sources) {
    if (const auto rule = context.RuleOut(SourcedZone(source, subject), source.rule, satisfied)) {
      return rule;
    }
  }
  return std::nullopt;
}

/// Returns the source of a file's partition values, which are all that a plain Parquet table knows. It is asked first.
const ZoneSource<const UnopenedFile>& PartitionValueSource();
/// These sources are asked after the partition values, and before the footer is read.
std::span<const ZoneSource<const UnopenedFile>> FileSources();

/// These sources are asked once the footer's own bounds have failed to rule out a row group, and read no page.
std::span<const ZoneSource<RowGroupReader>> RowGroupSources();
/// These sources read a page, and so are asked only if the pages' bounds leave some filter undecided.
std::span<const ZoneSource<RowGroupReader>> CostlyRowGroupSources();

/// A source of bounds for each page of a column chunk.
struct PageSource {
  Rule rule;
  parquet::PageZones (*zones)(parquet::PageLayout& layout);  ///< Gives none if it knows nothing.
};

/// The first of these that has any bounds is used.
std::span<const PageSource> PageSources();

/// All the bounds that the `FileSources` give together, by which a top-N ranks a file.
class UnopenedZone final : public Zone {
 public:
  UnopenedZone(ScanContext& context, size_t file) : file_{.context = context, .number = file} {}

  ColumnBounds Bounds(size_t column) const override;

 private:
  UnopenedFile file_;
};

/// A manifest whose files have not been listed.
class ManifestZone final : public Zone {
 public:
  ManifestZone(const ScanContext& context, size_t manifest) : context_(context), manifest_(manifest) {}

  ColumnBounds Bounds(size_t column) const override;

 private:
  const ScanContext& context_;
  size_t manifest_;
};

}  // namespace winnow
