#include "parquet/reader/leaf_reader.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "filter/kernels/kernels.hpp"

namespace winnow::parquet {
namespace {

void MarkPacked(const PlainValues& values, const ValueTest& filter, uint64_t* mask) {
  if (filter.MayPassWithin({values.data.data(), values.data.size()})) {
    filter.MarkPacked({.data = values.data.data(), .starts = {values.Starts(), values.count + 1}, .gap = values.gap},
                      mask);
  }
}

}  // namespace

/// Calls `visit(page, entries, at)` for each page that holds some of `rows`, the first of them being `rows[at]`.
template <class Visit>
void LeafReader::ForEachPage(RowSet rows, const Visit& visit) {
  PositionBatch shifted;
  for (size_t at = 0; at < rows.size();) {
    const ChunkReader::LocatedPage& located = pages_.PageOf(rows[at]);
    const RowSet inside = rows.Slice(at, rows.size()).Before(located.rows.end);
    const uint32_t first = located.rows.first;
    if (inside.is_run()) {
      visit(*located.page, RowSet::Run(inside.front() - first, inside.size()), at);
    } else {
      inside.ForEach([&](size_t i, size_t row) { shifted[i] = static_cast<uint32_t>(row) - first; });
      visit(*located.page, RowSet::List(shifted.data(), inside.size()), at);
    }
    at += inside.size();
  }
}

const std::shared_ptr<const DecodedDictionary>& LeafReader::Decoded() {
  if (!decoded_) {
    const PlainValues& entries = *pages_.Dictionary();
    const size_t width = conversion_.width();
    Buffer values(pages_.allocator(), (entries.count + 1) * width);
    if (entries.count > 0) {
      conversion_.Apply(entries, RowSet::Run(0, entries.count), values.data());
    }
    std::fill_n(values.data() + entries.count * width, width, 0);
    decoded_ = std::make_shared<const DecodedDictionary>(
        DecodedDictionary{.values = std::move(values), .size = entries.count, .strings = entries.data.owner()});
  }
  return decoded_;
}

std::span<const uint8_t> LeafReader::DictionaryValues() {
  const PlainValues& entries = *pages_.Dictionary();
  return {conversion_.is_copy() ? entries.data.data() : Decoded()->values.data(), entries.count * conversion_.width()};
}

/// Converting a whole dictionary pays only once a good part of it has been asked for.
bool LeafReader::IsWorthDecoding(const DataPage& page, size_t entries) {
  dictionary_lookups_ += entries;
  return decoded_ || dictionary_lookups_ >= page.values->count / 4;
}

void LeafReader::CopyEntries(const DataPage& page, RowSet entries, ColumnWriter& out, size_t at) {
  const size_t width = conversion_.width();
  uint8_t* values = out.Values() + at * width;
  PositionBatch scratch;
  if (page.values->count == 0) {
    std::fill_n(values, entries.size() * width, 0);
  } else if (page.is_dictionary_encoded && !conversion_.is_copy() && IsWorthDecoding(page, entries.size())) {
    CopyValues(Decoded()->values.data(), width, page.Slots(entries, scratch), values);
  } else {
    conversion_.Apply(*page.values, page.Slots(entries, scratch), values);
  }
  if (conversion_.storage() == Storage::kString && page.values->count > 0) {
    out.Retain(page.values->data.owner());
  }
  if (page.validity) {
    uint64_t* validity = out.Validity();
    page.ForEachNull(entries, [=](size_t i) { ClearBitIf(validity, at + i, true); });
  }
}

/// Values that repeat are cheaper to hash, group and match as codes. Numbers gain only if they repeat a great deal.
bool LeafReader::OfferCodes(RowSet rows, ColumnWriter& out) {
  if (!out.TakesCodes()) {
    return false;
  }
  const DataPage& first_page = *pages_.PageOf(rows.front()).page;
  const size_t min_repeats = conversion_.storage() == Storage::kString ? 2 : 64;
  if (!first_page.is_dictionary_encoded || first_page.values->count * min_repeats > pages_.chunk().rows ||
      !IsWorthDecoding(first_page, rows.size())) {
    return false;
  }
  PositionBatch codes;
  const CodesRead read = ReadCodes(rows, codes.data());
  if (read.has_all_codes) {
    out.WriteCodes(Decoded(), RowSet::List(codes.data(), rows.size()), read.has_nulls);
  }
  return read.has_all_codes;
}

LeafReader::CodesRead LeafReader::ReadCodes(RowSet rows, uint32_t* codes) {
  CodesRead read;
  ForEachPage(rows, [&](const DataPage& page, RowSet entries, size_t at) {
    read.has_all_codes &= page.is_dictionary_encoded;
    read.has_nulls |= static_cast<bool>(page.validity);
    if (read.has_all_codes) {
      CopyValues(page.slots.data(), sizeof(uint32_t), entries, reinterpret_cast<uint8_t*>(codes + at));
      page.ForEachNull(entries, [&](size_t i) { codes[at + i] = static_cast<uint32_t>(page.values->count); });
    }
  });
  return read;
}

std::span<const uint32_t> LeafReader::CodesInPlace(RowSet rows) {
  const auto& [page, _, of_page] = pages_.PageOf(rows.front());
  if (!rows.is_run() || rows.back() >= of_page.end || !page->is_dictionary_encoded || page->validity) {
    return {};
  }
  return {page->slots.As<uint32_t>() + (rows.front() - of_page.first), rows.size()};
}

void LeafReader::Read(RowSet rows, ColumnWriter& out) {
  if (!OfferCodes(rows, out)) {
    out.Start(rows.size());
    ForEachPage(rows, [&](const DataPage& page, RowSet entries, size_t at) { CopyEntries(page, entries, out, at); });
  }
}

const LeafReader::PassingCodes& LeafReader::CodesPassing(const ValueTest& filter) {
  if (const auto known = passing_codes_.find(&filter); known != passing_codes_.end()) {
    return known->second;
  }
  const PlainValues& entries = *pages_.Dictionary();
  PassingCodes codes;
  codes.mask.resize(MaskWords(entries.count));
  if (CanMarkPacked(entries, filter)) {
    MarkPacked(entries, filter, codes.mask.data());
  } else {
    filter.Mark(DictionaryValues().data(), entries.count, codes.mask.data());
  }

  RowRange extent;
  for (uint32_t word = 0; word < codes.mask.size(); ++word) {
    if (const uint64_t bits = codes.mask[word]; bits != 0) {
      extent.first = codes.count == 0 ? word * 64 + std::countr_zero(bits) : extent.first;
      extent.end = word * 64 + static_cast<uint32_t>(std::bit_width(bits));
      codes.count += std::popcount(bits);
    }
  }
  codes.run = extent.size() == codes.count ? std::optional(extent) : std::nullopt;
  return passing_codes_[&filter] = std::move(codes);
}

Verdict LeafReader::JudgeDictionary(const ValueTest& filter) {
  if (!pages_.layout().HasOnlyDictionaryPages()) {
    return Verdict::kSome;
  }
  const size_t passing = CodesPassing(filter).count;
  if (passing == 0) {
    return Verdict::kNone;
  }
  return passing == pages_.Dictionary()->count ? Verdict::kAll : Verdict::kSome;
}

std::optional<LearnedBloomFilter> LeafReader::LearnBloomFilter() {
  // A filter spares later queries the read of the dictionary, but takes room in the metadata cache. A dictionary of
  // less than one batch is cheap to read and test again.
  constexpr size_t kMinEntries = 2048;
  const ColumnChunk& chunk = pages_.chunk();
  if (pages_.layout().HasOnlyDictionaryPages()) {
    const size_t count = pages_.Dictionary()->count;
    std::optional<LearnedBloomFilter> filter;
    if (count >= kMinEntries) {
      filter.emplace(count).Add(conversion_.storage(), DictionaryValues().data(), count);
    }
    return filter;
  }
  // Other pages take longer to learn than to search, so only a chunk that has been searched through is learned.
  if (chunk.rows < kMinEntries || chunk.leaf.max_repetition > 0 || chunk.rows_searched < chunk.rows) {
    return std::nullopt;
  }
  LearnedBloomFilter filter(chunk.rows);
  ColumnBatch batch;
  pages_.ExpectUpTo(chunk.rows);
  for (uint32_t first = 0; first < chunk.rows; first += batch.size()) {
    Read(RowSet::Run(first, std::min<size_t>(kBatchRows, chunk.rows - first)), batch);
    filter.Add(conversion_.storage(), batch.values(), batch.size());
    pages_.KeepOnly({.first = first, .end = first + static_cast<uint32_t>(batch.size())});
  }
  return filter;
}

std::optional<std::vector<Scalar>> LeafReader::ListDictionary(size_t max_entries) {
  if (!pages_.layout().HasOnlyDictionaryPages() || pages_.Dictionary()->count > max_entries) {
    return std::nullopt;
  }
  std::vector<Scalar> entries(pages_.Dictionary()->count);
  const uint8_t* values = DictionaryValues().data();
  for (size_t i = 0; i < entries.size(); ++i) {
    entries[i] = LoadScalar(conversion_.storage(), values + i * conversion_.width());
  }
  return entries;
}

void LeafReader::MarkCodes(RowSet codes, const ValueTest& filter, BatchMask& mask) {
  const PassingCodes& passing = CodesPassing(filter);
  if (!passing.run) {
    ActiveKernels().look_up(passing.mask, codes.list(), codes.size(), mask.data());
  } else if (passing.count > 0) {
    ActiveKernels().in_range32(reinterpret_cast<const uint8_t*>(codes.list()), codes.size(), passing.run->first,
                               passing.run->size() - 1, mask.data());
  }
}

bool LeafReader::CanMarkPacked(const PlainValues& values, const ValueTest& filter) const {
  return filter.takes_packed_strings() && conversion_.keeps_bytes() && values.width == 0 && values.count > 0;
}

void LeafReader::MarkValues(const DataPage& page, RowSet slots, const ValueTest& filter, BatchMask& mask) {
  if (CanMarkPacked(*page.values, filter)) {
    PassingValues& passing = passing_values_[&filter];
    if (passing.of.lock() != page.values) {
      passing.of = page.values;
      passing.mask.assign(MaskWords(page.values->count), 0);
      MarkPacked(*page.values, filter, passing.mask.data());
      passing.has_any = std::ranges::any_of(passing.mask, [](uint64_t word) { return word != 0; });
    }
    if (passing.has_any) {
      slots.ForEach([&](size_t i, size_t slot) { OrBit(mask.data(), i, GetBit(passing.mask.data(), slot)); });
    }
    return;
  }
  if (conversion_.is_copy() && slots.is_run()) {
    filter.Mark(page.values->At(slots.front()).data(), slots.size(), mask.data());
    return;
  }
  std::array<uint8_t, kBatchRows * sizeof(Int128)> values;
  conversion_.Apply(*page.values, slots, values.data());
  filter.Mark(values.data(), slots.size(), mask.data());
}

void LeafReader::MarkEntries(const DataPage& page, RowSet entries, const ValueTest& filter, BatchMask& mask) {
  PositionBatch scratch;
  if (page.is_dictionary_encoded) {
    MarkCodes(page.Slots(entries, scratch), filter, mask);
    if (!GetBit(CodesPassing(filter).mask.data(), 0)) {
      return;  // NULLs have code 0, which doesn't pass, so none of them is marked.
    }
  } else if (page.values->count > 0) {
    MarkValues(page, page.Slots(entries, scratch), filter, mask);
  }
  page.ForEachNull(entries, [&](size_t i) { ClearBitIf(mask.data(), i, true); });
}

size_t LeafReader::Select(RowSet rows, const ValueTest& filter, uint32_t* out, uint64_t& tested_by_code) {
  size_t kept = 0;
  ForEachPage(rows, [&](const DataPage& page, RowSet entries, size_t at) {
    BatchMask mask{};
    MarkEntries(page, entries, filter, mask);
    tested_by_code += page.is_dictionary_encoded ? entries.size() : 0;
    if (filter.null_passes()) {
      page.ForEachNull(entries, [&](size_t i) { OrBit(mask.data(), i, true); });
    }
    kept += ActiveKernels().select(mask.data(), rows.Slice(at, entries.size()), out + kept);
  });
  return kept;
}

}  // namespace winnow::parquet
