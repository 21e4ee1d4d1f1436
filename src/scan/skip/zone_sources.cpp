#include "scan/skip/zone_sources.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "parquet/metadata/bloom_filter.hpp"
#include "scan/read/row_group_reader.hpp"

namespace winnow {
namespace {

/// With more values than this, some nearly always pass a learned Bloom filter.
constexpr size_t kMaxLearnedProbes = 64;

/// Applies the user's settings to bounds from a table's metadata.
ColumnBounds RelyOnTable(const ScanRequest& request, ColumnBounds stated) {
  stated = request.RelyOn(std::move(stated));
  stated.may_have_nans &= !request.assumes_no_nans;
  return stated;
}

ColumnBounds FindPartitionValue(const UnopenedFile& file, size_t column) {
  const ScanColumn& wanted = file.context.request().columns[column];
  const bool is_known = wanted.is_file_constant() && file.context.Uses(Rule::kPartitionValues);
  return is_known ? ColumnBounds::OfConstant(wanted.type, file.context.table.Constant(file.number, column))
                  : ColumnBounds{};
}

/// Gives the partition values too, as one filter may test both stored columns and partition keys.
ColumnBounds FindFileBounds(const UnopenedFile& file, size_t column) {
  const ScanRequest& request = file.context.request();
  return request.columns[column].source == ScanColumn::Source::kStored
             ? RelyOnTable(request, file.context.table.FileBounds(file.number, column))
             : FindPartitionValue(file, column);
}

/// The footer's bounds spare some closer looks, unless their own rule is off.
ColumnBounds FindRowGroupBounds(RowGroupReader& reader, size_t column) {
  return reader.context().Uses(Rule::kRowGroupBounds) ? reader.task().Bounds(column) : ColumnBounds{};
}

Verdict ProbeBloomFilter(RowGroupReader& reader, const ColumnTest& test) {
  const parquet::ColumnChunk* chunk = reader.task().file->ChunkForBloomFilter(reader.task().row_group, test.column);
  const bool may_match = chunk == nullptr || parquet::BloomFilterMayMatch(*chunk, test.values, reader.read_context());
  return may_match ? Verdict::kSome : Verdict::kNone;
}

Verdict ProbeLearnedBloomFilter(RowGroupReader& reader, const ColumnTest& test) {
  const parquet::ColumnChunk* chunk = reader.task().Chunk(test.column);
  const auto filter = chunk == nullptr ? nullptr : reader.context().metadata.FindBloomFilter(*chunk);
  const auto members = filter ? test.values.Members(kMaxLearnedProbes) : std::nullopt;
  const auto may_be_there = [&](const Scalar& value) { return filter->MayContain(value); };
  return members && std::ranges::none_of(*members, may_be_there) ? Verdict::kNone : Verdict::kSome;
}

/// A column that is searched for a few values is likely to be searched for others, and few writers add a Bloom filter.
void LearnBloomFilterIfUseful(RowGroupReader& reader, const ColumnTest& test, parquet::LeafReader& leaf) {
  ScanContext& context = reader.context();
  const parquet::ColumnChunk& chunk = leaf.pages().chunk();
  // A LIMIT, or a search that the index has narrowed, may need just a few of the pages that learning would read.
  const std::optional<IndexedFile>& indexed = reader.task().file->indexed();
  const bool is_affordable =
      (!context.request().limit && !(indexed && indexed->searched)) || leaf.pages().layout().HasOnlyDictionaryPages();
  if (is_affordable && context.Uses(Rule::kLearnedBloomFilter) && reader.task().file->version().is_cacheable &&
      !chunk.bloom_filter && test.values.Members(kMaxLearnedProbes) && !context.metadata.FindBloomFilter(chunk)) {
    if (auto filter = leaf.LearnBloomFilter()) {
      context.metadata.AddBloomFilter(chunk, std::move(*filter));
    }
  }
}

/// A chunk that has other pages too is judged by the Bloom filter that may just have been learned of it.
Verdict SearchDictionary(RowGroupReader& reader, const ColumnTest& test) {
  parquet::LeafReader* leaf = reader.Flat(test.column);
  const ValueFilter* compiled = reader.context().Compiled(test);
  if (leaf == nullptr || compiled == nullptr) {
    return Verdict::kSome;
  }
  LearnBloomFilterIfUseful(reader, test, *leaf);
  if (leaf->pages().layout().HasOnlyDictionaryPages()) {
    return leaf->JudgeDictionary(*compiled);
  }
  return reader.context().Uses(Rule::kLearnedBloomFilter) ? ProbeLearnedBloomFilter(reader, test) : Verdict::kSome;
}

}  // namespace

const ZoneSource<const UnopenedFile>& PartitionValueSource() {
  static constexpr ZoneSource<const UnopenedFile> kSource{.rule = Rule::kPartitionValues, .bounds = FindPartitionValue};
  return kSource;
}

std::span<const ZoneSource<const UnopenedFile>> FileSources() {
  static constexpr auto kSources = std::to_array<ZoneSource<const UnopenedFile>>({
      {.rule = Rule::kFileBounds, .bounds = FindFileBounds},
  });
  return kSources;
}

std::span<const ZoneSource<RowGroupReader>> RowGroupSources() {
  static constexpr auto kSources = std::to_array<ZoneSource<RowGroupReader>>({
      {.rule = Rule::kLearnedBloomFilter, .bounds = FindRowGroupBounds, .look_closer = ProbeLearnedBloomFilter},
      {.rule = Rule::kBloomFilter, .bounds = FindRowGroupBounds, .look_closer = ProbeBloomFilter},
  });
  return kSources;
}

std::span<const ZoneSource<RowGroupReader>> CostlyRowGroupSources() {
  static constexpr auto kSources = std::to_array<ZoneSource<RowGroupReader>>({
      {.rule = Rule::kDictionary, .bounds = FindRowGroupBounds, .look_closer = SearchDictionary},
  });
  return kSources;
}

std::span<const PageSource> PageSources() {
  static constexpr auto kSources = std::to_array<PageSource>({
      {.rule = Rule::kPageIndex, .zones = [](parquet::PageLayout& layout) { return layout.ZonesFromIndex(); }},
      {.rule = Rule::kPageHeaderBounds, .zones = [](parquet::PageLayout& layout) { return layout.ZonesFromHeaders(); }},
  });
  return kSources;
}

ColumnBounds UnopenedZone::Bounds(size_t column) const {
  std::optional<ColumnBounds> bounds;
  for (const auto& source : FileSources()) {
    if (file_.context.Uses(source.rule)) {
      ColumnBounds more = source.bounds(file_, column);
      if (bounds) {
        more.Narrow(*bounds);
      }
      bounds = std::move(more);
    }
  }
  return bounds ? std::move(*bounds) : FindPartitionValue(file_, column);
}

ColumnBounds ManifestZone::Bounds(size_t column) const {
  const ScanColumn& wanted = context_.request().columns[column];
  const bool is_known =
      context_.Uses(Rule::kManifestBounds) && (wanted.source == ScanColumn::Source::kStored ||
                                               (wanted.is_file_constant() && context_.Uses(Rule::kPartitionValues)));
  return is_known ? RelyOnTable(context_.request(), context_.table.ManifestBounds(manifest_, column)) : ColumnBounds{};
}

}  // namespace winnow
