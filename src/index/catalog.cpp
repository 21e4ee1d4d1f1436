#include "index/catalog.hpp"

#include <algorithm>

#include "index/record.hpp"

namespace winnow::index {
namespace {

using parquet::ChunkSummary;
using parquet::ColumnChunk;
using parquet::PageDirectory;

enum Fact : uint8_t { kFreeOfNans = 1, kHasSummary = 2, kHasPages = 4 };

uint64_t Flags(std::initializer_list<bool> flags) {
  uint64_t bits = 0;
  for (size_t i = 0; i < flags.size(); ++i) {
    bits |= static_cast<uint64_t>(flags.begin()[i]) << i;
  }
  return bits;
}

void WriteBounds(const ColumnBounds& bounds, RecordWriter& out) {
  out.Number(Flags({bounds.may_have_values, bounds.may_have_nulls, bounds.may_have_nans, bounds.is_doubtful}));
  out.Value(bounds.lower).Value(bounds.upper);
}

ColumnBounds ReadBounds(RecordReader& in, const ColumnChunk& chunk) {
  const uint64_t flags = in.Number();
  const bool is_string = chunk.leaf.type.is_ordered() && StorageOf(chunk.leaf.type) == Storage::kString;
  return {.lower = in.Value(is_string),
          .upper = in.Value(is_string),
          .may_have_values = (flags & 1) != 0,
          .may_have_nulls = (flags & 2) != 0,
          .may_have_nans = (flags & 4) != 0,
          .is_doubtful = (flags & 8) != 0};
}

void WriteSummary(const ChunkSummary& summary, RecordWriter& out) {
  WriteBounds(summary.bounds, out);
  out.Number(Flags({summary.is_lower_exact, summary.is_upper_exact})).Number(summary.null_count.value_or(0));
}

ChunkSummary ReadSummary(RecordReader& in, const ColumnChunk& chunk) {
  ChunkSummary summary{.bounds = ReadBounds(in, chunk)};
  const uint64_t flags = in.Number();
  summary.is_lower_exact = (flags & 1) != 0;
  summary.is_upper_exact = (flags & 2) != 0;
  summary.null_count = in.Count();
  return summary;
}

void WritePages(const PageDirectory& pages, RecordWriter& out) {
  const auto write_range = [&](ByteRange range) { out.Number(range.offset).Number(range.size); };
  write_range(pages.dictionary.value_or(ByteRange()));
  out.List(pages.pages, write_range).List(pages.first_rows, [&](uint32_t row) { out.Number(row); });
  out.List(pages.header_bounds, [&](const ColumnBounds& bounds) { WriteBounds(bounds, out); });
  out.Number(Flags({pages.only_dictionary_pages}));
}

PageDirectory ReadPages(RecordReader& in, const ColumnChunk& chunk) {
  // The upper half of the offsets is kept free, so that no sum of them overflows.
  const auto read_range = [&] {
    const ByteRange range{.offset = in.Number(), .size = in.Count()};
    Require(std::in_range<int64_t>(range.offset), "a page lies outside its file");
    return range;
  };
  const ByteRange dictionary = read_range();
  PageDirectory pages{.dictionary = dictionary.size > 0 ? std::optional(dictionary) : std::nullopt,
                      .pages = in.List(read_range),
                      .first_rows = in.List([&] { return in.Count(); }),
                      .header_bounds = in.List([&] { return ReadBounds(in, chunk); }),
                      .only_dictionary_pages = in.Number() != 0};
  const std::vector<uint32_t>& rows = pages.first_rows;
  Require(rows.size() == pages.pages.size() + 1 && rows.front() == 0 && rows.back() == chunk.rows &&
              std::ranges::adjacent_find(rows, std::greater_equal()) == rows.end() &&
              (pages.header_bounds.empty() || pages.header_bounds.size() == pages.pages.size()),
          "a chunk's pages don't add up to its row group");
  if (chunk.trust.has_any_false()) {  // This release may know of a fault that the one which built the index didn't.
    pages.header_bounds.clear();
  }
  return pages;
}

void RecallChunk(RecordReader& in, const ColumnChunk& chunk) {
  const uint64_t facts = in.Number();
  if ((facts & kFreeOfNans) != 0) {
    chunk.was_found_free_of_nans = true;
  }
  if ((facts & kHasSummary) != 0) {
    ChunkSummary summary = ReadSummary(in, chunk);
    chunk.learned_bounds
        .Get([&] {
          chunk.memory_used += sizeof(parquet::LearnedBounds) + summary.bounds.memory_used();
          return parquet::LearnedBounds(chunk.leaf, chunk.rows);
        })
        .Recall(std::move(summary));
  }
  if ((facts & kHasPages) != 0) {
    PageDirectory pages = ReadPages(in, chunk);
    chunk.walked_pages.Get([&] {
      chunk.memory_used += pages.memory_used();
      return std::move(pages);
    });
  }
}

}  // namespace

std::string EncodeCatalogRecord(const parquet::Footer& footer, const PageDirectories& pages) {
  RecordWriter out;
  out.Text(footer.bytes());
  for (size_t leaf = 0; leaf < footer.schema()->leaves().size(); ++leaf) {
    RecordWriter of_leaf;
    bool has_facts = false;
    for (size_t row_group = 0; row_group < footer.row_groups().size(); ++row_group) {
      const ColumnChunk& chunk = footer.Chunk(row_group, leaf);
      const ChunkSummary* summary = chunk.learned();
      const auto own_pages = pages.find({row_group, leaf});
      const uint64_t facts = Flags({chunk.was_found_free_of_nans, summary != nullptr, own_pages != pages.end()});
      has_facts |= facts != 0;
      of_leaf.Number(facts);
      if (summary != nullptr) {
        WriteSummary(*summary, of_leaf);
      }
      if (own_pages != pages.end()) {
        WritePages(own_pages->second, of_leaf);
      }
    }
    if (has_facts) {
      out.Number(leaf).Text(of_leaf.bytes());
    }
  }
  return out.Take();
}

std::string_view FooterIn(std::string_view record) { return RecordReader(record).View(); }

void RecallFacts(std::string_view record, const parquet::Footer& footer, std::span<const size_t> leaves) {
  RecordReader in(record);
  Require(in.View().size() == footer.size(), "it has another footer than the file that it describes");
  while (!in.is_done() && !footer.row_groups().empty()) {
    const uint64_t leaf = in.Number();
    RecordReader of_leaf(in.View());
    if (!std::ranges::binary_search(leaves, leaf) || footer.Chunk(0, leaf).has_recalled_facts) {
      continue;
    }
    for (size_t row_group = 0; row_group < footer.row_groups().size(); ++row_group) {
      RecallChunk(of_leaf, footer.Chunk(row_group, leaf));
    }
    footer.Chunk(0, leaf).has_recalled_facts = true;
  }
}

}  // namespace winnow::index
