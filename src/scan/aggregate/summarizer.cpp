#include "scan/aggregate/summarizer.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "scan/aggregate/synthetic_rows.hpp"

namespace winnow {
namespace {

/// With fewer rows for each synthetic one, the host would have nearly as much to do as before.
constexpr uint32_t kRowsForEachSynthetic = 4;
constexpr uint32_t kMostGroups = 1 << 16;
/// The host adds up this many rows in about the time that it takes to judge their keys.
constexpr size_t kMostLeftToHost = 256;
constexpr uint32_t kLaneBits = 2;
constexpr uint32_t kMostGroupsWithLanes = 1024;

}  // namespace

std::unique_ptr<Summarizer> Summarizer::Try(RowGroupReader& reader, uint32_t first_row) {
  const ScanRequest& request = reader.context().request();
  if (!request.aggregation || !reader.context().Uses(Rule::kScanAggregates) || !request.extremes.empty() ||
      reader.task().shows_only_groups) {
    return nullptr;
  }
  std::unique_ptr<Summarizer> summarizer(new Summarizer(reader));
  return summarizer->ChooseColumns(*request.aggregation, first_row) ? std::move(summarizer) : nullptr;
}

bool Summarizer::TryCoding(size_t column, const parquet::DataPage& first_page, uint64_t most_groups) {
  const uint32_t shift = coded_.empty() ? 0 : coded_.back().shift + coded_.back().bits;
  const size_t size = first_page.values->count;
  if (!first_page.is_dictionary_encoded || (size + 1) << shift > most_groups) {
    return false;
  }
  coded_.push_back({.column = column, .shift = shift, .bits = static_cast<uint32_t>(std::bit_width(size))});
  groups_ = (size + 1) << shift;
  return true;
}

bool Summarizer::ChooseColumns(const Aggregation& aggregation, uint32_t first_row) {
  const size_t synthetic_for_each = 1 + 2 * aggregation.summed.size() + aggregation.maxima.size();
  const uint64_t most_groups =
      std::min<uint64_t>(kMostGroups, reader_.task().rows() / kRowsForEachSynthetic / synthetic_for_each);
  std::vector<std::pair<size_t, GroupTotals::Wanted>> totalled;
  for (const size_t column : SynthesizedColumns(request_, aggregation)) {
    const bool is_key = request_.Feeds(column, aggregation.constants);
    // The input of a ranged key needs a value that some row has, and its min is one.
    const GroupTotals::Wanted wanted{.sum = IsColumnIn(aggregation.summed, column),
                                     .min = IsColumnIn(aggregation.minima, column) || is_key,
                                     .max = IsColumnIn(aggregation.maxima, column)};
    // Only totalled values are known to be small enough for a host to multiply by their weights in 64 bits.
    const Storage storage = StorageOf(request_.columns[column].type);
    const bool is_constant = request_.columns[column].is_file_constant();
    const bool may_overflow = wanted.sum && storage == Storage::kInt64;
    const bool is_used = wanted.any() || IsColumnIn(aggregation.counted, column);
    if (may_overflow && (is_key || is_constant)) {
      return false;
    }
    if (is_constant || !is_used) {
      continue;
    }
    if (!IsColumnIn(request_.output, column) || reader_.Flat(column) == nullptr) {
      return false;
    }
    if (is_key && TryCoding(column, *reader_.Flat(column)->pages().PageOf(first_row).page, most_groups)) {
      continue;
    }
    if (!GroupTotals::Supports(storage) || (is_key && (wanted.sum || storage == Storage::kDouble))) {
      return false;
    }
    totalled.emplace_back(column, wanted);
  }
  ChooseLanes();
  for (const auto& [column, wanted] : totalled) {
    const Storage storage = StorageOf(request_.columns[column].type);
    totalled_.push_back({.column = column,
                         .totals = {storage, wanted, counts_.size()},
                         .tries_codes = !coded_.empty() && WidthOf(storage) == sizeof(uint64_t) &&
                                        !request_.Feeds(column, aggregation.constants)});
  }
  FindRangedKeys(aggregation);
  runs_.resize(totalled_.size());
  return most_groups > 0;
}

void Summarizer::ChooseLanes() {
  lane_bits_ = !coded_.empty() && groups_ <= kMostGroupsWithLanes ? kLaneBits : 0;
  counts_.resize(size_t{groups_} << lane_bits_);
  for (uint32_t row = 0; row < kBatchRows; ++row) {
    lane_of_row_[row] = row & (lanes() - 1);
  }
}

void Summarizer::FindRangedKeys(const Aggregation& aggregation) {
  for (const size_t key : aggregation.constants) {
    const auto feeds_key = [&](const TotalledColumn& each) { return request_.Feeds(each.column, {key}); };
    const auto inputs = std::ranges::count_if(totalled_, feeds_key);
    if (inputs > 0) {
      ranged_keys_.push_back(key);
    }
    has_key_of_several_ranges_ |= inputs > 1;
  }
}

bool Summarizer::Load(RowSet rows) {
  const size_t count = rows.size();
  for (const CodedColumn& coded : coded_) {
    PositionBatch copied;
    reader_.Expect(coded.column, rows);
    parquet::LeafReader& leaf = *reader_.Flat(coded.column);
    const std::span<const uint32_t> in_place = leaf.CodesInPlace(rows);
    if (in_place.empty() && !leaf.ReadCodes(rows, copied.data()).has_all_codes) {
      return false;
    }
    const uint32_t* const codes = in_place.empty() ? copied.data() : in_place.data();
    const uint32_t* const before = &coded == coded_.data() ? lane_of_row_.data() : slots_.data();
    const uint32_t shift = coded.shift + lane_bits_;
    for (size_t i = 0; i < count; ++i) {
      slots_[i] = before[i] | codes[i] << shift;
    }
  }
  return std::ranges::all_of(totalled_, [&](TotalledColumn& each) { return LoadValues(each, rows); });
}

bool Summarizer::LoadValues(TotalledColumn& totalled, RowSet rows) {
  if (totalled.tries_codes) {
    reader_.Expect(totalled.column, rows);
    parquet::LeafReader& leaf = *reader_.Flat(totalled.column);
    if (const std::span<const uint32_t> codes = leaf.CodesInPlace(rows); !codes.empty()) {
      totalled.tries_codes = totalled.totals.LoadCodes(leaf.DictionaryValues(), codes);
      if (totalled.tries_codes) {
        return true;
      }
    }
  }
  reader_.Read(totalled.column, rows, totalled.batch);
  return totalled.totals.Load(totalled.batch);
}

bool Summarizer::FollowRangedKeys() {
  const FunctionZone batch([&](size_t column) -> ColumnBounds {
    const auto found = std::ranges::find(totalled_, column, &TotalledColumn::column);
    if (const auto range = found == totalled_.end() ? std::nullopt : found->totals.LoadedRange()) {
      return {.lower = Int128{range->first}, .upper = Int128{range->second}, .may_have_nulls = false};
    }
    return request_.columns[column].is_file_constant() ? reader_.task().Bounds(column) : ColumnBounds{};
  });
  std::vector<Cell> values;
  for (const size_t key : ranged_keys_) {
    const ColumnBounds bounds = reader_.context().WithComputed(batch).Bounds(key);
    if (!bounds.is_constant() || request_.columns[key].type.is_float()) {
      return false;
    }
    values.push_back(bounds.may_have_values ? bounds.lower : Cell());
  }
  // One batch's min of a column and another batch's min of a second one may give their key a value that no row has.
  if (values != ranged_values_ || has_key_of_several_ranges_) {
    Flush();
    ranged_values_ = std::move(values);
  }
  return true;
}

RowSet Summarizer::Add(RowSet rows) {
  if (backoff_.Skips(1)) {
    return rows;
  }
  if (TryAdding(rows)) {
    backoff_.NoteSuccess();
    return {};
  }
  backoff_.NoteFailure(1, /*scale=*/2);  // The first failure pauses nothing, as it may be just where a key changes.
  // Halving closes in on the place where a key changes, and only the rows around it are left.
  while (!ranged_keys_.empty() && rows.size() > kMostLeftToHost) {
    const RowSet front = rows.Slice(0, rows.size() / 2);
    const RowSet back = rows.Slice(front.size(), rows.size());
    if (TryAdding(front)) {
      rows = back;
    } else if (TryAdding(back)) {
      rows = front;
    } else {
      break;
    }
  }
  return rows;
}

bool Summarizer::TryAdding(RowSet rows) {
  if (!Load(rows) || !FollowRangedKeys()) {
    return false;
  }
  uint32_t* const counts = counts_.data();
  const size_t with_codes = coded_.empty() ? 0 : rows.size();
  counts[0] += rows.size() - with_codes;
#pragma GCC unroll 4
  for (size_t i = 0; i < with_codes; ++i) {
    ++counts[slots_[i]];
  }
  for (TotalledColumn& each : totalled_) {
    each.totals.Add(coded_.empty() ? nullptr : slots_.data());
  }
  reader_.context().counters.By(Rule::kScanAggregates).rows += rows.size();
  rows_added_ += rows.size();
  if (rows_added_ + kBatchRows > GroupTotals::kMostRows) {
    Flush();
  }
  return true;
}

void Summarizer::Flush() {
  for (uint32_t group = 0; rows_added_ > 0; ++group) {
    uint32_t rows = 0;
    for (uint32_t lane = 0; lane < lanes(); ++lane) {
      rows += std::exchange(counts_[group * lanes() + lane], 0);
    }
    if (rows > 0) {
      FlushGroup(group, rows);
      rows_added_ -= rows;
    }
  }
}

void Summarizer::FlushGroup(uint32_t group, uint32_t rows) {
  for (size_t i = 0; i < totalled_.size(); ++i) {
    runs_[i] = totalled_[i].totals.Take(size_t{group} * lanes(), lanes(), rows);
  }
  AlignRuns(runs_, rows, weights_, [&](size_t i, const ValueRun& run) { totalled_[i].ready.push_back(run); });
  ready_groups_.resize(weights_.size(), group);
}

void Summarizer::WriteCoded(const CodedColumn& coded, std::span<const uint32_t> groups, ColumnWriter& out) {
  const auto& dictionary = reader_.Flat(coded.column)->Decoded();
  PositionBatch codes;
  std::ranges::transform(groups, codes.begin(),
                         [&](uint32_t group) { return group >> coded.shift & ((1U << coded.bits) - 1); });
  const Storage storage = StorageOf(request_.columns[coded.column].type);
  out.Start(groups.size());
  parquet::CopyValues(dictionary->values.data(), WidthOf(storage), RowSet::List(codes.data(), groups.size()),
                      out.Values());
  if (storage == Storage::kString) {
    out.Retain(dictionary->strings);
  }
  for (size_t i = 0; i < groups.size(); ++i) {
    if (codes[i] == dictionary->size) {
      ClearBitIf(out.Validity(), i, true);
    }
  }
}

size_t Summarizer::Deliver(RowSink& sink) {
  const size_t count = std::min(weights_.size(), kBatchRows);
  const auto drop = [&](auto& ready) { ready.erase(ready.begin(), ready.begin() + static_cast<ptrdiff_t>(count)); };
  for (size_t position = 0; position < request_.output.size() && count > 0; ++position) {
    const size_t column = request_.output[position];
    const ColumnType& type = request_.columns[column].type;
    ColumnWriter* out = sink.Writer(position);
    const auto coded = std::ranges::find(coded_, column, &CodedColumn::column);
    const auto totalled = std::ranges::find(totalled_, column, &TotalledColumn::column);
    if (out == nullptr) {
      continue;
    }
    if (coded != coded_.end()) {
      WriteCoded(*coded, std::span(ready_groups_).first(count), *out);
    } else if (totalled != totalled_.end()) {
      GroupTotals::Write(StorageOf(type), std::span(totalled->ready).first(count), *out);
    } else if (request_.columns[column].is_file_constant()) {
      WriteConstant(type, reader_.context().table.Constant(reader_.task().file->index(), column), count, *out);
    } else {
      WriteNulls(type, count, *out);
    }
  }
  if (count > 0) {
    WriteWeights(std::span(weights_).first(count), sink);
  }
  drop(weights_);
  drop(ready_groups_);
  for (TotalledColumn& each : totalled_) {
    drop(each.ready);
  }
  return count;
}

}  // namespace winnow
