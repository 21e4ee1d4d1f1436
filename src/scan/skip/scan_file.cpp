#include "scan/skip/scan_file.hpp"

#include <utility>

namespace winnow {

InputFile& CountedFile::Opened() const {
  return open_ ? *open_ : *opened_.Get([&] { return context_.table.Open(file_, version_); });
}

void CountedFile::Read(ByteRange range, uint8_t* out) {
  Opened().Read(range, out);
  context_.counters.bytes_read += range.size;
}

ScanFile::ScanFile(ScanContext& context, size_t index) : context_(context), index_(index) {
  ScanIndex* const scan_index = context.scan_index();
  std::optional<index::Entry> entry;
  footer_ = RetryingIfChanged([&] {
    version_ = context.table.Version(index);
    CountedFile file(context, index, version_);
    entry = scan_index != nullptr ? scan_index->Find(index, version_) : std::nullopt;
    return context.metadata.Footer(
        path(), version_, [&] { return &file; }, [&] { return entry ? scan_index->FooterOf(*entry) : ""; });
  });
  Require(std::cmp_equal(footer_->rows(), context.table.Info(index).rows.value_or(footer_->rows())),
          "it has another number of rows than its table's metadata says");
  match_ = &context.Match(index, *footer_);
  // A file with no rows is never read, so its columns needn't fit. Writers often get those of an empty one wrong.
  if (!match_->obstacle.empty() && footer_->rows() > 0) {
    throw Unsupported(match_->obstacle);
  }
  if (scan_index != nullptr && match_->obstacle.empty()) {
    indexed_ = scan_index->Recall(entry, *match_, *footer_);
  }
  const std::vector<ScanColumn>& columns = context.request().columns;
  for (size_t column = 0; column < columns.size() && match_->obstacle.empty(); ++column) {
    if (const ScanColumn& wanted = columns[column]; wanted.is_part()) {
      parts_.resize(columns.size());
      if (!stored(wanted.inputs[0]).cast) {
        parts_[column] = parquet::FindPart(plan(wanted.inputs[0]), wanted.part, wanted.type, *footer_);
      }
    }
  }
}

bool ScanFile::IsTranslated(size_t column) const {
  const auto& conversion = (plan(column).has_flat_elements() ? plan(column).children[0] : plan(column)).conversion;
  return stored(column).cast || (conversion && !conversion->keeps_bounds());
}

bool ScanFile::HasLeafBounds(size_t row_group, size_t column) const {
  const auto& conversion = plan(column).conversion;
  return conversion && !stored(column).cast && !plan(column).encoded_type &&
         (conversion->keeps_bounds() || (conversion->maps_bounds() && context_.Uses(Rule::kCastBounds))) &&
         (!context_.request().columns[column].is_part() || parts_[column].HasAllValues(*footer_, row_group));
}

const parquet::ColumnChunk* ScanFile::ChunkForBloomFilter(size_t row_group, size_t column) const {
  const auto leaf = context_.request().columns[column].is_part() ? parts_[column].bloom_filter_leaf : std::nullopt;
  return leaf ? &footer_->Chunk(row_group, *leaf) : Chunk(row_group, column);
}

ColumnBounds ScanFile::Translate(size_t column, ColumnBounds of_leaf) const {
  const auto& conversion = plan(column).conversion;
  ColumnBounds bounds =
      conversion && conversion->maps_bounds() ? conversion->MapBounds(of_leaf.Proven()) : std::move(of_leaf);
  bounds.may_have_nulls |= context_.request().columns[column].is_part();
  return bounds;
}

ColumnBounds ScanFile::LeafBounds(size_t row_group, size_t column) const {
  if (!HasLeafBounds(row_group, column)) {
    return {};
  }
  const parquet::ColumnChunk& chunk = footer_->Chunk(row_group, plan(column).field->leaf);
  return Translate(column, BoundsIn(chunk, SummaryOf(chunk)));
}

const RowMask& ScanFile::DeletedRows() const {
  return *deleted_rows_.Get([&] { return context_.table.DeletedRows(index_); });
}

const parquet::ColumnChunk* ScanFile::Chunk(size_t row_group, size_t column) const {
  return HasLeafBounds(row_group, column) && !IsTranslated(column)
             ? &footer_->Chunk(row_group, plan(column).field->leaf)
             : nullptr;
}

const parquet::ChunkSummary& ScanFile::SummaryOf(const parquet::ColumnChunk& chunk) const {
  const parquet::ChunkSummary* learned = chunk.learned();
  return learned != nullptr && context_.Uses(Rule::kLearnedBounds) ? *learned : chunk.stated;
}

ColumnBounds ScanFile::Bounds(size_t row_group, size_t column) const {
  const auto& [first_row, rows, sorted_by] = footer_->row_groups()[row_group];
  const ScanColumn& wanted = context_.request().columns[column];
  switch (wanted.source) {
    case ScanColumn::Source::kFileConstant:
      return context_.Uses(Rule::kPartitionValues)
                 ? ColumnBounds::OfConstant(wanted.type, context_.table.Constant(index_, column))
                 : ColumnBounds{};
    case ScanColumn::Source::kRowNumber:
      return ColumnBounds::Between(Int128{first_row}, Int128{first_row} + rows - 1);
    case ScanColumn::Source::kRowGroupNumber:
      return ColumnBounds::Exactly(Int128{row_group});
    case ScanColumn::Source::kComputed:
      return {};  // See `ComputedZone`.
    case ScanColumn::Source::kPart:
      return plan(column).is_leaf()
                 ? LeafBounds(row_group, column)
                 : context_.request().RelyOn(parts_[column].BoundsOfSide(wanted.part.kind, *footer_, row_group));
    case ScanColumn::Source::kStored:
      break;
  }
  ColumnBounds bounds = IsTranslated(column) ? LeafBounds(row_group, column) : StoredBounds(row_group, column);
  // A footer has no bounds for an INT96 or a column with a `cast`, but the table's metadata may have those of the file.
  if (bounds.may_have_values && !bounds.lower && !bounds.upper && !bounds.is_doubtful && wanted.type.is_ordered() &&
      context_.Uses(Rule::kFileBounds) && context_.table.Info(index_).has_bounds) {
    bounds.Narrow(context_.request().RelyOn(context_.table.FileBounds(index_, column)).Proven());
  }
  return bounds;
}

ColumnBounds ScanFile::StoredBounds(size_t row_group, size_t column) const {
  if (IsTranslated(column)) {
    return {};
  }
  const parquet::ColumnChunk* chunk = plan(column).has_flat_elements()
                                          ? &footer_->Chunk(row_group, plan(column).children[0].field->leaf)
                                          : Chunk(row_group, column);
  if (chunk == nullptr) {
    // Other nested columns are never judged, so the file lacks this column.
    const bool may_be_in_null_struct = plan(column).constant && plan(column).field != nullptr;
    return may_be_in_null_struct
               ? ColumnBounds{}
               : ColumnBounds::OfConstant(context_.request().columns[column].type, plan(column).constant);
  }
  return BoundsIn(*chunk, SummaryOf(*chunk));
}

ColumnBounds ScanFile::BoundsIn(const parquet::ColumnChunk& chunk, const parquet::ChunkSummary& summary) const {
  ColumnBounds bounds = &summary == &chunk.stated ? context_.request().RelyOn(summary.bounds) : summary.bounds;
  if (context_.request().assumes_no_nans || (context_.Uses(Rule::kLearnedNans) && chunk.was_found_free_of_nans)) {
    bounds.may_have_nans = false;
  }
  return bounds;
}

bool ScanFile::Pin() {
  const std::scoped_lock lock(mutex_);
  if (state_ != State::kUndecided) {
    return is_pinned();
  }
  // An object store reads one version by its tag, and a table format never replaces a file.
  if (context_.read_ahead() == nullptr && !context_.table.Info(index_).is_immutable) {
    try {
      auto held = std::make_shared<HeldOpen>();
      held->file = context_.table.Open(index_, version_);
      held_open_ = held->leave.is_granted() ? std::move(held) : nullptr;
    } catch (const FileChanged&) {
      state_ = State::kReplaced;
      return false;
    }
  }
  state_ = State::kPinned;
  return true;
}

std::shared_ptr<InputFile> ScanFile::held_open() {
  const std::scoped_lock lock(mutex_);
  return {held_open_, held_open_ ? held_open_->file.get() : nullptr};
}

void ScanFile::Fetch(size_t row_group, std::vector<ByteRange> ranges) {
  const auto file = std::make_shared<CountedFile>(context_, index_, version_);
  fetched_.Fetch(row_group, std::move(ranges), file, *context_.read_ahead());
}

void ScanFile::CountAsSkipped(size_t row_group, Rule rule) {
  const uint32_t rows = footer_->row_groups()[row_group].rows;
  Skipped& skipped = context_.counters.By(rule);
  ++skipped.row_groups;
  skipped.rows += rows;
  if (rows_skipped_.fetch_add(rows) + rows == footer_->rows()) {
    ++skipped.files;
    context_.Trace(index_, ScanTrace::kWholeFile, [&](ScanTrace::Fate& fate) { fate.skipped_by = rule; });
  }
  context_.Trace(index_, row_group, [&](ScanTrace::Fate& fate) { fate.skipped_by = rule; });
}

void ScanFile::CountPagesAsSkipped(size_t row_group, Rule rule, uint64_t rows, bool is_whole_run) {
  context_.counters.By(rule).pages += static_cast<uint64_t>(is_whole_run);
  context_.counters.By(rule).rows += rows;
  context_.Trace(index_, row_group, [&](ScanTrace::Fate& fate) { fate.rows_in_skipped_pages[rule] += rows; });
}

void ScanFile::Finish(size_t row_group) {
  fetched_.Drop(row_group);
  const uint32_t rows = footer_->row_groups()[row_group].rows;
  context_.AddProgress(rows / static_cast<double>(footer_->rows()));
  if (rows_finished_.fetch_add(rows) + rows == footer_->rows() && is_pinned()) {
    const std::scoped_lock lock(mutex_);
    held_open_.reset();
  }
}

bool ScanFile::MarkRead(size_t row_group) {
  ++context_.counters.pages_read;
  context_.Trace(index_, row_group, [](ScanTrace::Fate& fate) { ++fate.pages_read; });
  const std::scoped_lock lock(mutex_);
  if (was_read_.empty()) {
    was_read_.resize(footer_->row_groups().size());
    ++context_.counters.files_read;
  }
  if (was_read_[row_group]) {
    return false;
  }
  was_read_[row_group] = true;
  ++context_.counters.row_groups_read;
  return true;
}

}  // namespace winnow
