#include "scan/read/row_group_reader.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <utility>

#include "scan/prefetch/fetch_plan.hpp"
#include "scan/skip/zone_sources.hpp"

namespace winnow {
namespace {

/// Rows that lie further apart than this on average may well miss whole pages, so reading ahead for them could be
/// wasted.
constexpr size_t kDenseGap = 512;
/// A chunk smaller than this is decoded in less time than another thread takes to wake.
constexpr uint64_t kBytesWorthAThread = uint64_t{64} * 1024;

bool MaySearchNans(const RowGroupTask& task) {
  const ScanContext& context = task.file->context();
  const auto may_have_nans = [&](size_t column) {
    const ScanColumn& searched = context.request().columns[column];
    return searched.type.is_float() && searched.source == ScanColumn::Source::kStored &&
           task.Bounds(column).may_have_nans;
  };
  return std::ranges::any_of(SearchedColumns(task), [&](size_t column) {
    return may_have_nans(column) || std::ranges::any_of(context.request().columns[column].inputs, may_have_nans);
  });
}

}  // namespace

RowGroupReader::RowGroupReader(RowGroupTask task)
    : task_(std::move(task)),
      file_(task_),
      read_context_{.file = file_,
                    .allocator = context().host.allocator(),
                    .on_page =
                        [this, had_doubt = MaySearchNans(task_)] {
                          if (task_.file->MarkRead(task_.row_group) && had_doubt) {
                            ++context().counters.row_groups_with_possible_nans;
                          }
                        },
                    .learns_nans = context().Uses(Rule::kLearnedNans) && !context().request().assumes_no_nans,
                    .learns_bounds = context().Uses(Rule::kLearnedBounds) && task_.file->version().is_cacheable,
                    .reads_typed_variants = context().Uses(Rule::kShreddedValues)},
      readers_(context().request().columns.size()) {
  if (ReadAhead* ahead = context().read_ahead()) {
    ahead->NoteSearch();
    FetchForSearch(task_);
  }
}

parquet::ColumnReader& RowGroupReader::Stored(size_t column) {
  if (!readers_[column]) {
    const ScanFile& file = *task_.file;
    readers_[column] =
        std::make_unique<parquet::ColumnReader>(file.plan(column), file.footer(), task_.row_group, read_context_);
  }
  return *readers_[column];
}

parquet::LeafReader* RowGroupReader::Flat(size_t column) {
  return task_.Chunk(column) == nullptr ? nullptr : Stored(column).flat();
}

std::pair<parquet::PageZones, std::optional<Rule>> RowGroupReader::FindPageZones(size_t column) {
  parquet::LeafReader* leaf = task_.file->HasLeafBounds(task_.row_group, column) ? Stored(column).flat() : nullptr;
  for (const PageSource& source : PageSources()) {
    if (leaf != nullptr && context().Uses(source.rule)) {
      if (const parquet::PageZones zones = source.zones(leaf->pages().layout()); !zones.empty()) {
        return {zones, source.rule};
      }
    }
  }
  return {};
}

void RowGroupReader::Expect(size_t column, RowSet rows) {
  // A handful of rows says too little about those that follow.
  const bool is_dense = rows.size() > 16 && (rows.back() - rows.front()) / rows.size() < kDenseGap;
  const uint32_t end_row = is_dense ? std::max(horizon_, rows.back() + 1) : 0;
  Stored(column).ForEachChunk([&](parquet::ChunkReader& chunk) { chunk.ExpectUpTo(end_row); });
}

void RowGroupReader::ReadCast(size_t column, RowSet rows, ColumnWriter& out) {
  const auto& [plan, cast] = task_.file->stored(column);
  ColumnBatch stored;
  Stored(column).Read(rows, stored);
  std::vector<Cell> cells(rows.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    cells[i] = cast(stored.At(StorageOfBits(*plan.type), i));
  }
  WriteCells(StorageOfBits(context().request().columns[column].type), cells, out);
}

void RowGroupReader::Read(size_t column, RowSet rows, ColumnWriter& out) {
  const ScanColumn& wanted = context().request().columns[column];
  switch (wanted.source) {
    case ScanColumn::Source::kStored:
      Expect(column, rows);
      if (task_.file->stored(column).cast) {
        ReadCast(column, rows, out);
      } else {
        Stored(column).Read(rows, out);
      }
      break;
    case ScanColumn::Source::kFileConstant:
      WriteConstant(wanted.type, context().table.Constant(task_.file->index(), column), rows.size(), out);
      break;
    case ScanColumn::Source::kRowGroupNumber:
      WriteConstant(wanted.type, Int128{task_.row_group}, rows.size(), out);
      break;
    case ScanColumn::Source::kComputed:
    case ScanColumn::Source::kPart:
      throw std::logic_error("a computed column is read through a RowMatcher, and a part not at all");
    case ScanColumn::Source::kRowNumber: {
      out.Start(rows.size());
      const int64_t first_row = task_.file->footer().row_groups()[task_.row_group].first_row;
      auto* numbers = reinterpret_cast<int64_t*>(out.Values());
      rows.ForEach([=](size_t i, size_t row) { numbers[i] = first_row + static_cast<int64_t>(row); });
    }
  }
}

void RowGroupReader::ExpectOutput() {
  if (ReadAhead* ahead = context().read_ahead(); ahead != nullptr && !std::exchange(expects_output_, true)) {
    ahead->NoteOutput();
    FetchOutput(task_);
  }
}

RowSet RowGroupReader::LoadOutputPages(RowSet rows, bool wants_help, bool backwards) {
  ExpectOutput();
  const auto size_of = [](const parquet::ChunkReader* chunk) { return chunk->chunk().range.size; };
  std::vector<parquet::ChunkReader*> chunks;
  for (const size_t column : context().request().output) {
    if (context().request().IsOnlyForExtremes(column) || task_.Omits(column)) {
      continue;
    }
    Expect(column, rows);
    Stored(column).ForEachChunk([&](parquet::ChunkReader& chunk) { chunks.push_back(&chunk); });
  }
  std::ranges::sort(chunks, std::greater(), [&](const auto* chunk) { return std::pair(size_of(chunk), chunk); });
  chunks.erase(std::ranges::unique(chunks).begin(), chunks.end());

  std::vector<size_t> loaded(chunks.size());
  const auto load = [&](size_t i) {
    loaded[i] = chunks[i]->Load(rows, context().page_budget() / chunks.size(), backwards);
  };
  if (const ReadAhead* ahead = context().read_ahead(); ahead != nullptr && wants_help) {
    RunTogether(&ahead->pool(), chunks.size(), load);
  } else if (wants_help && chunks.size() > 1 && size_of(chunks[1]) >= kBytesWorthAThread) {
    context().work_sharing().Share(chunks.size(), load);
  } else {
    for (size_t i = 0; i < chunks.size(); ++i) {
      load(i);
    }
  }
  const size_t count = loaded.empty() ? rows.size() : std::ranges::min(loaded);
  return rows.Slice(backwards ? rows.size() - count : 0, count);
}

bool RowGroupReader::is_over_page_budget() const {
  size_t bytes = 0;
  for (const auto& reader : readers_) {
    if (reader) {
      reader->ForEachChunk([&](const parquet::ChunkReader& chunk) { bytes += chunk.surplus_bytes(); });
    }
  }
  return bytes > context().page_budget();
}

void RowGroupReader::KeepOnly(RowRange rows) {
  for (const auto& reader : readers_) {
    if (reader) {
      reader->ForEachChunk([&](parquet::ChunkReader& chunk) { chunk.KeepOnly(rows); });
    }
  }
}

}  // namespace winnow
