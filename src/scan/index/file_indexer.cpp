#include "scan/index/file_indexer.hpp"

#include <algorithm>

#include "index/catalog.hpp"
#include "index/record.hpp"
#include "index/totals.hpp"
#include "parquet/reader/column_reader.hpp"

namespace winnow {
namespace {

using index::SectionKind;

/// Returns the leaf that has a part's values in this file, if it has one that can be indexed.
std::optional<size_t> FindLeafOfPart(const ScanFile& file, const IndexPart& part) {
  const parquet::ColumnPlan* plan = &file.plan(part.column);
  for (const size_t child : part.children) {
    if (plan->field == nullptr || plan->encoded_type || child >= plan->children.size()) {
      return std::nullopt;
    }
    plan = &plan->children[child];
  }
  if (!plan->is_leaf()) {
    return std::nullopt;
  }
  const parquet::Leaf& leaf = file.footer().schema()->leaves()[plan->field->leaf];
  const bool needs_text = part.kind == SectionKind::kWords || part.transform != index::Transform();
  // The hosts differ on what an INT96 means.
  const bool fits = leaf.type.is_ordered() && leaf.physical != parquet::PhysicalType::kInt96 &&
                    (!needs_text || StorageOf(leaf.type) == Storage::kString) &&
                    (part.kind != SectionKind::kTotals || index::CanBeKeyOfTotals(leaf));
  return fits ? std::optional(plan->field->leaf) : std::nullopt;
}

/// Finds the terms of one part in each zone of one chunk.
class TermReader {
 public:
  TermReader(const IndexPart& part, const parquet::Footer& footer, size_t row_group, size_t leaf,
             const parquet::ReadContext& context)
      : part_(part),
        chunk_(footer.Chunk(row_group, leaf)),
        field_{.name = {}, .leaf = leaf},
        conversion_(chunk_.leaf),
        plan_{.type = &chunk_.leaf.type, .field = &field_, .conversion = conversion_},
        reader_(plan_, footer, row_group, context),
        text_keys_(part.transform) {
    reader_.flat()->pages().ExpectUpTo(chunk_.rows);
  }

  std::optional<std::vector<index::Term>> Read(uint32_t zone) {
    // Text with no repeats in it, such as base64, would take more room as words than it takes in the file.
    constexpr uint64_t kMinWordsAllowed = 1 << 15;
    constexpr uint64_t kBytesForEachWord = 4;
    const uint64_t most_words =
        std::max(kMinWordsAllowed, chunk_.range.size / index::CountZones(chunk_.rows) / kBytesForEachWord);
    index::TermSet terms(part_.kind == SectionKind::kWords ? most_words : std::numeric_limits<size_t>::max());
    is_entry_seen_.clear();
    const RowSet rows = RowSet::Run(index::RowsOfZone(chunk_.rows, zone));
    for (size_t done = 0; done < rows.size() && !terms.has_given_up(); done += kBatchRows) {
      const RowSet batch = rows.Slice(done, kBatchRows);
      reader_.flat()->pages().KeepOnly({.first = batch.front(), .end = batch.back()});
      reader_.ForEachEntryRun(
          {.first = batch.front(), .end = batch.back() + 1},
          [&](const parquet::DataPage& page, RowRange entries) { AddEntries(page, entries, terms); });
    }
    return std::move(terms).Finish();
  }

 private:
  void AddEntries(const parquet::DataPage& page, RowRange entries, index::TermSet& terms) {
    if (page.is_dictionary_encoded) {
      is_entry_seen_.resize(page.values->count);
    }
    const uint32_t* const slots = page.slots.As<uint32_t>();
    const uint64_t* const validity = page.validity.As<uint64_t>();
    for (uint32_t entry = entries.first; entry < entries.end;) {
      PositionBatch fresh;
      size_t count = 0;
      for (; entry < entries.end && count < kBatchRows; ++entry) {
        if (validity == nullptr || GetBit(validity, entry)) {
          const uint32_t slot = fresh[count] = slots == nullptr ? entry : slots[entry];
          count += static_cast<size_t>(!page.is_dictionary_encoded || std::exchange(is_entry_seen_[slot], 1) == 0);
        }
      }
      AddValues(*page.values, RowSet::List(fresh.data(), count), terms);
    }
  }

  void AddValues(const parquet::PlainValues& values, RowSet slots, index::TermSet& terms) {
    VisitStorage(conversion_.storage(), [&]<class T>(std::type_identity<T>) {
      if constexpr (std::is_same_v<T, StringRef>) {
        slots.ForEach([&](size_t /*i*/, size_t slot) {
          const std::span<const uint8_t> bytes = values.At(slot);
          const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
          part_.kind == SectionKind::kWords ? index::AddWords(text, terms) : text_keys_.Add(text, terms);
        });
      } else if (!slots.empty()) {
        conversion_.Apply(values, slots, converted_.Values());
        for (size_t i = 0; i < slots.size(); ++i) {
          terms.Add(index::TermOfNumber(LoadKey<T>(converted_.values() + i * sizeof(T))));
        }
      }
    });
  }

  const IndexPart& part_;
  const parquet::ColumnChunk& chunk_;
  parquet::Field field_;
  parquet::Conversion conversion_;
  parquet::ColumnPlan plan_;
  parquet::ColumnReader reader_;
  index::TextKeys text_keys_;
  ColumnBatch converted_;
  std::vector<uint8_t> is_entry_seen_;  ///< Marks the entries of the dictionary that the zone has used so far.
};

/// Decodes each page in turn. Returns their first rows and then the chunk's rows, or none if a row spans two pages.
std::vector<uint32_t> ReadAllPages(parquet::ChunkReader& reader) {
  const uint32_t rows = reader.chunk().rows;
  reader.ExpectUpTo(rows);
  std::vector<uint32_t> first_rows{0};
  bool has_whole_rows = true;
  while (first_rows.back() < rows) {
    const parquet::ChunkReader::LocatedPage& located = reader.PageOf(first_rows.back());
    has_whole_rows &= located.page->Repetition(0) == 0;
    first_rows.push_back(located.rows.end);
    reader.KeepOnly({.first = first_rows.back(), .end = first_rows.back()});
  }
  has_whole_rows &= first_rows.size() == reader.layout().Directory().pages.size() + 1;
  return has_whole_rows ? first_rows : std::vector<uint32_t>();
}

class FileIndexer {
 public:
  FileIndexer(const ScanFile& file, const IndexParts& parts)
      : file_(file),
        footer_(file.footer()),
        parts_(parts),
        input_(file.context(), file.index(), file.version()),
        reading_{.file = input_,
                 .allocator = file.context().host.allocator(),
                 .on_page = [&host = file.context().host] { host.CheckInterrupt(); }},
        totals_(footer_.row_groups().size()),
        pages_(footer_.row_groups().size()) {
    for (const IndexPart& part : parts.postings) {
      const auto leaf = footer_.rows() > 0 ? FindLeafOfPart(file, part) : std::nullopt;
      terms_.push_back({.leaf = leaf ? static_cast<uint32_t>(*leaf + 1) : 0});
      terms_.back().zones.resize(leaf ? first_zones_.back() : 0);
    }
  }

  /// Several threads may call it at once, each for another row group.
  void ReadRowGroup(size_t row_group) {
    if (footer_.row_groups()[row_group].rows == 0) {
      return;
    }
    for (size_t part = 0; part < terms_.size(); ++part) {
      if (terms_[part].leaf > 0) {
        ReadTerms(row_group, part);
      }
    }
    if (parts_.has_totals) {
      std::vector<size_t> keys;
      for (const IndexPart& part : parts_.keys_of_totals) {
        if (const auto leaf = FindLeafOfPart(file_, part)) {
          keys.push_back(*leaf);
        }
      }
      totals_[row_group] = index::ComputeTotals(footer_, row_group, keys, reading_);
    }
    for (size_t leaf = 0; leaf < footer_.schema()->leaves().size(); ++leaf) {
      LearnFacts(row_group, leaf);
    }
  }

  FileIndex Finish() && {
    index::PageDirectories pages;
    index::RecordWriter totals;
    for (size_t row_group = 0; row_group < totals_.size(); ++row_group) {
      pages.merge(pages_[row_group]);
      totals.Text(totals_[row_group]);
    }
    return {.entry = {.name = {},
                      .stamp = index::Stamp::Of(file_.version()),
                      .layout = footer_.LayoutDigest(),
                      .zones = first_zones_.back()},
            .catalog = index::EncodeCatalogRecord(footer_, pages),
            .totals = totals.Take(),
            .terms = std::move(terms_)};
  }

 private:
  void ReadTerms(size_t row_group, size_t part) {
    TermReader reader(parts_.postings[part], footer_, row_group, terms_[part].leaf - 1, reading_);
    for (uint32_t zone = first_zones_[row_group]; zone < first_zones_[row_group + 1]; ++zone) {
      if (const auto terms = reader.Read(zone - first_zones_[row_group])) {
        const Buffer& kept = terms_[part].zones[zone].emplace(reading_.allocator, terms->size() * sizeof(index::Term));
        std::ranges::copy(*terms, kept.As<index::Term>());
      }
    }
  }

  /// Reads a chunk if that tells what its footer doesn't. The reader leaves what it learns with the chunk.
  void LearnFacts(size_t row_group, size_t leaf) {
    const parquet::ColumnChunk& chunk = footer_.Chunk(row_group, leaf);
    parquet::ChunkReader reader(chunk, reading_);
    if (chunk.has_bounds_to_learn()) {
      ReadAllPages(reader);
    }
    const bool repeats = chunk.leaf.max_repetition > 0;
    if (chunk.stated.bounds.may_have_nans && !repeats) {
      reader.IsFreeOfNans();
    }
    // Without a page index, fetching a few rows of a large chunk would take a walk over all of its pages.
    const auto is_indexed = [&](const FileIndex::Terms& terms) { return terms.leaf == leaf + 1; };
    if (terms_.empty() || chunk.offset_index || chunk.range.size <= kRemoteRequestCost ||
        index::CountZones(chunk.rows) == 1 || (repeats && std::ranges::none_of(terms_, is_indexed))) {
      return;
    }
    parquet::PageDirectory pages = reader.layout().Directory();
    if (pages.first_rows.empty()) {
      pages.first_rows = ReadAllPages(reader);
    }
    if (!pages.first_rows.empty()) {
      pages_[row_group][{row_group, leaf}] = std::move(pages);
    }
  }

  const ScanFile& file_;
  const parquet::Footer& footer_;
  const IndexParts& parts_;
  CountedFile input_;
  parquet::ReadContext reading_;
  std::vector<uint32_t> first_zones_ = index::FirstZonesOf(footer_);
  std::vector<FileIndex::Terms> terms_;
  // These have an entry for each row group.
  std::vector<std::string> totals_;
  std::vector<index::PageDirectories> pages_;
};

}  // namespace

size_t FileIndex::memory_used() const {
  size_t bytes = sizeof(FileIndex) + entry.name.size() + catalog.size() + totals.size();
  for (const Terms& of_part : terms) {
    for (const std::optional<Buffer>& zone : of_part.zones) {
      bytes += sizeof(zone) + Buffer::kPadding + (zone ? zone->size() : 0);
    }
  }
  return bytes;
}

FileIndex IndexFile(const ScanFile& file, const IndexParts& parts, IoPool* pool) {
  FileIndexer indexer(file, parts);
  const size_t row_groups = file.footer().row_groups().size();
  RunTogether(row_groups > 1 ? pool : nullptr, row_groups, [&](size_t row_group) { indexer.ReadRowGroup(row_group); });
  return std::move(indexer).Finish();
}

}  // namespace winnow
