#include "parquet/reader/chunk_reader.hpp"

#include <algorithm>
#include <utility>

namespace winnow::parquet {
namespace {

constexpr const char* kRowsMismatch = "a column's pages don't add up to its row group";

/// A merged read should still be in the CPU's cache when its last page is decoded.
constexpr uint64_t kMergedReadBytes = uint64_t{256} * 1024;

template <class Bits>
bool AnyAboveInfinity(const PlainValues& floats, Bits infinity) {
  const uint8_t* data = floats.data.data();
  constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  // The sum carries into the sign bit exactly if the magnitude is above infinity's, as only a NaN's is. Unlike a
  // comparison, an addition can be vectorized on any CPU.
  Bits carries = 0;
  for (size_t i = 0; i < floats.count; ++i) {
    carries |= static_cast<Bits>((Load<Bits>(data + i * sizeof(Bits)) & (kSign - 1)) + (kSign - 1 - infinity));
  }
  return (carries & kSign) != 0;
}

bool HasNan(const PlainValues& floats) {
  if (floats.width == 2) {
    return AnyAboveInfinity<uint16_t>(floats, 0x7C00);
  }
  return floats.width == 4 ? AnyAboveInfinity<uint32_t>(floats, 0x7F80'0000)
                           : AnyAboveInfinity<uint64_t>(floats, 0x7FF0'0000'0000'0000);
}

}  // namespace

void ChunkReader::FindPages() {
  if (directory_ == nullptr) {
    UseDirectory(layout_.Directory());
  }
}

void ChunkReader::UseDirectory(const PageDirectory& directory) {
  directory_ = &directory;
  first_rows_ = directory_->first_rows.empty() ? std::vector<uint32_t>{0} : directory_->first_rows;
  // A decimal that is read as a double has no NaN to look for, and no bounds to gain.
  looks_for_nans_ = context_.learns_nans && chunk_.stated.bounds.may_have_nans && !chunk_.was_found_free_of_nans &&
                    chunk_.leaf.element.converted != ConvertedType::kDecimal;
  is_free_of_nans_.resize(looks_for_nans_ ? directory_->pages.size() : 0);
}

const ChunkReader::LocatedPage& ChunkReader::PageOf(uint32_t row) {
  FindPages();
  try {
    return FindPageOf(row);
  } catch (const FormatError&) {
    if (!TryHeadersInPlaceOfIndex()) {
      throw;
    }
  }
  return FindPageOf(row);
}

bool ChunkReader::TryHeadersInPlaceOfIndex() {
  const PageDirectory* walked = layout_.FallBackToHeaders(*directory_);
  // The rows that have been read must have been the right ones.
  const auto agrees = [&](const std::vector<uint32_t>& first_rows) {
    return first_rows.size() >= pages_decoded_up_to_ &&
           std::equal(first_rows.begin(), first_rows.begin() + static_cast<ptrdiff_t>(pages_decoded_up_to_),
                      first_rows_.begin());
  };
  if (walked == nullptr || !agrees(walked->first_rows)) {
    return false;
  }
  pages_.clear();
  UseDirectory(*walked);
  looks_for_nans_ = false;  // The dictionary may have been searched already.
  return true;
}

size_t ChunkReader::Load(RowSet rows, size_t bytes, bool backwards) {
  size_t done = 0;
  for (size_t surplus = 0; done < rows.size() && surplus <= bytes;) {
    const LocatedPage& located = PageOf(rows[backwards ? rows.size() - 1 - done : done]);
    surplus += done == 0 ? 0 : located.page->memory_used();
    done = backwards ? rows.size() - rows.Before(located.rows.first).size() : rows.Before(located.rows.end).size();
  }
  return done;
}

size_t ChunkReader::surplus_bytes() const {
  size_t bytes = 0;
  for (const auto& [index, located] : pages_) {
    bytes += index == pages_.begin()->first ? 0 : located.page->memory_used();
  }
  return bytes;
}

const ChunkReader::LocatedPage& ChunkReader::FindPageOf(uint32_t row) {
  while (first_rows_.back() <= row) {
    const size_t next = first_rows_.size() - 1;
    Require(next < directory_->pages.size(), kRowsMismatch);
    if (Page(next).rows.end <= row) {
      pages_.erase(next);  // It was decoded only to count its rows.
    }
  }
  return Page(std::ranges::upper_bound(first_rows_, row) - first_rows_.begin() - 1);
}

const ChunkReader::LocatedPage* ChunkReader::Continuation(const LocatedPage& page) {
  const bool may_go_on = directory_->first_rows.empty() && page.index + 1 < directory_->pages.size();
  return may_go_on ? &Page(page.index + 1) : nullptr;
}

const ChunkReader::LocatedPage& ChunkReader::Page(size_t index) {
  if (const auto held = pages_.find(index); held != pages_.end()) {
    return held->second;
  }
  const bool knows_rows = index + 1 < first_rows_.size();
  const uint32_t rows = knows_rows ? first_rows_[index + 1] - first_rows_[index] : 0;
  const auto entries = chunk_.leaf.max_repetition == 0 ? std::optional(rows) : std::nullopt;
  auto page = std::make_shared<const DataPage>(DecodeDataPage(
      layout_.Read(directory_->pages[index], ReadAheadEnd(index)), chunk_, entries, [&] { return Dictionary(); },
      allocator()));
  context_.on_page();

  if (knows_rows) {
    Require(page->rows() == rows, kRowsMismatch);
  } else {
    Require(page->rows() <= chunk_.rows - first_rows_.back(), kRowsMismatch);
    first_rows_.push_back(first_rows_.back() + page->rows());
  }
  const bool may_start_within_row = index > 0 && directory_->first_rows.empty();
  Require(may_start_within_row || page->Repetition(0) == 0, "a page starts in the middle of a row");
  pages_decoded_up_to_ = std::max(pages_decoded_up_to_, index + 1);
  LearnNans(*page, index);
  LearnBounds(*page, index);
  return pages_[index] = {.page = std::move(page),
                          .index = index,
                          .rows = {.first = first_rows_[index], .end = first_rows_[index + 1]}};
}

uint64_t ChunkReader::ReadAheadEnd(size_t index) const {
  const std::vector<ByteRange>& pages = directory_->pages;
  // At eight times a request's cost, the request adds only an eighth to the read. More would hold more memory.
  const uint64_t limit = pages[index].offset + std::max(kMergedReadBytes, 8 * context_.file.request_cost());
  const auto is_taken_in = [&](const ByteRange& page) {
    const size_t known = std::min<size_t>(&page - pages.data(), first_rows_.size() - 1);
    return first_rows_[known] < expected_end_ && page.end() <= limit;
  };
  const auto next = pages.begin() + static_cast<ptrdiff_t>(index) + 1;
  return std::prev(std::partition_point(next, pages.end(), is_taken_in))->end();
}

const std::shared_ptr<const PlainValues>& ChunkReader::Dictionary() {
  if (dictionary_) {
    return dictionary_;
  }
  FindPages();
  if (!directory_->dictionary) {
    throw FormatError("a dictionary-encoded column has no dictionary");
  }
  const Bytes page = layout_.ReadAside(*directory_->dictionary);
  dictionary_ = std::make_shared<const PlainValues>(DecodeDictionaryPage(page, chunk_, allocator()));
  context_.on_page();
  looks_for_nans_ = looks_for_nans_ && !HasNan(*dictionary_);
  if (looks_for_nans_ && layout_.HasOnlyDictionaryPages()) {
    chunk_.was_found_free_of_nans = true;
    looks_for_nans_ = false;
  }
  return dictionary_;
}

bool ChunkReader::IsFreeOfNans() {
  for (uint32_t row = 0; row < chunk_.rows && !chunk_.was_found_free_of_nans && (row == 0 || looks_for_nans_);) {
    row = PageOf(row).rows.end;
    KeepOnly({.first = row, .end = row});
  }
  return chunk_.was_found_free_of_nans;
}

void ChunkReader::LearnNans(const DataPage& page, size_t index) {
  if (!looks_for_nans_ || is_free_of_nans_[index]) {
    return;
  }
  looks_for_nans_ = page.is_dictionary_encoded || !HasNan(*page.values);
  is_free_of_nans_[index] = true;
  if (looks_for_nans_ && ++pages_free_of_nans_ == is_free_of_nans_.size()) {
    chunk_.was_found_free_of_nans = true;
  }
}

void ChunkReader::LearnBounds(const DataPage& page, size_t index) const {
  if (!context_.learns_bounds || !chunk_.has_bounds_to_learn()) {
    return;
  }
  const LearnedBounds& learned = chunk_.learned_bounds.Get([&] {
    chunk_.memory_used += sizeof(LearnedBounds);
    return LearnedBounds(chunk_.leaf, chunk_.rows);
  });
  chunk_.memory_used += learned.Add(directory_->pages[index].offset, page);
}

void ChunkReader::KeepOnly(RowRange rows) {
  std::erase_if(pages_, [&](const auto& entry) {
    return entry.second.rows.end <= rows.first || entry.second.rows.first > rows.end;
  });
}

}  // namespace winnow::parquet
