#include "parquet/metadata/page_layout.hpp"

#include <algorithm>

#include "parquet/metadata/page_index.hpp"

namespace winnow::parquet {
namespace {

/// The first guess at a header's size. A larger one reads more of each page's body, and a smaller one retries more
/// often.
constexpr uint64_t kUsualHeaderSize = 256;
constexpr uint64_t kMaxPageHeaderSize = uint64_t{64} << 20;  // A header's statistics may hold two whole values.

}  // namespace

const PageDirectory& PageLayout::Directory() {
  const PageDirectory* indexed = LoadIndexedDirectory();
  return indexed != nullptr ? *indexed : LoadWalkedDirectory();
}

const PageDirectory* PageLayout::FallBackToHeaders(const PageDirectory& suspect) {
  const PageDirectory& walked = LoadWalkedDirectory();
  if (std::ranges::equal(suspect.pages, walked.pages, {}, &ByteRange::offset, &ByteRange::offset) &&
      suspect.first_rows == walked.first_rows) {
    return nullptr;
  }
  chunk_.was_index_found_false = true;
  Require(!has_given_indexed_zones_ || suspect.first_rows == walked.first_rows,
          "its page index gives the wrong rows for the pages");
  return &walked;
}

PageZones PageLayout::ZonesFromIndex() {
  if (!chunk_.column_index) {
    return {};
  }
  const PageDirectory* directory = LoadIndexedDirectory();
  if (directory == nullptr) {
    return {};
  }
  const auto& bounds = chunk_.indexed_bounds.Get([&, range = *chunk_.column_index] {
    auto parsed = ParseColumnIndex(ReadIndex(range).view(), chunk_, directory->first_rows);
    for (const ColumnBounds& of_page : parsed) {
      chunk_.memory_used += of_page.memory_used();
    }
    return parsed;
  });
  if (bounds.empty()) {
    chunk_.was_index_found_false = true;
  }
  has_given_indexed_zones_ |= !bounds.empty();
  return {.first_rows = directory->first_rows, .bounds = bounds};
}

PageZones PageLayout::ZonesFromHeaders() {
  if (!TrustsHeaders()) {
    return {};
  }
  const PageDirectory& directory = LoadWalkedDirectory();
  return {.first_rows = directory.first_rows, .bounds = directory.header_bounds};
}

bool PageLayout::HasOnlyDictionaryPages() {
  // The list of encodings can't tell a plain data page from the dictionary's own page.
  const bool are_all_encoded = chunk_.only_dictionary_pages
                                   ? *chunk_.only_dictionary_pages
                                   : chunk_.lists_dictionary && LoadWalkedDirectory().only_dictionary_pages;
  return are_all_encoded && Directory().dictionary;  // A chunk of NULLs alone needs none.
}

Bytes PageLayout::Read(ByteRange range, uint64_t ahead) {
  if (chunk_.range.size <= context_.file.request_cost() && chunk_.range.Contains(range)) {
    return window_.Read(range, chunk_.range);
  }
  return window_.Read(range, {.offset = range.offset, .size = std::max(ahead, range.end()) - range.offset});
}

Bytes PageLayout::ReadAside(ByteRange range) {
  const bool fits_window = window_.Holds(range) || chunk_.range.size <= context_.file.request_cost();
  return fits_window ? Read(range, 0) : ByteWindow(context_).Read(range);
}

Bytes PageLayout::ReadIndex(ByteRange range) const {
  const bool is_in_file = ByteRange{.size = context_.file.size()}.Contains(range);
  return is_in_file ? ByteWindow(context_).Read(range) : Bytes();
}

bool PageLayout::TrustsHeaders() const { return chunk_.trust.is_trusted && !chunk_.trust.has_false_page_headers; }

const PageDirectory* PageLayout::LoadIndexedDirectory() {
  const auto& indexed = chunk_.indexed_pages.Get([&]() -> std::optional<PageDirectory> {
    if (!chunk_.offset_index) {
      return std::nullopt;
    }
    auto directory = ParseOffsetIndex(ReadIndex(*chunk_.offset_index).view(), chunk_);
    chunk_.memory_used += directory ? directory->memory_used() : sizeof(directory);
    return directory;
  });
  return indexed && !chunk_.was_index_found_false ? &*indexed : nullptr;
}

const PageDirectory& PageLayout::LoadWalkedDirectory() {
  return chunk_.walked_pages.Get([&] { return WalkHeaders(); });
}

PageHeader PageLayout::HeaderAt(uint64_t offset) {
  Require(offset < context_.file.size(), "a column chunk runs past the end of the file");
  const uint64_t left = std::min(context_.file.size() - offset, kMaxPageHeaderSize);
  const uint64_t left_in_chunk = chunk_.range.end() > offset ? chunk_.range.end() - offset : left;
  // On an object store, reading through the pages is cheaper than a request for each header.
  const uint64_t ahead = context_.file.is_remote() ? std::min(left_in_chunk, 8 * kRemoteRequestCost) : 0;
  // Nothing says how long a header is, so guess, and guess higher if that cuts it short.
  for (uint64_t guess = std::min(kUsualHeaderSize, left_in_chunk);; guess *= 16) {
    try {
      const ByteRange range{.offset = offset, .size = std::min(guess, left)};
      return PageHeader::Read(Read(range, offset + ahead).view());
    } catch (const Truncated&) {
      Require(guess < left, "a page header is corrupt, or larger than 64 MiB");
    }
  }
}

PageDirectory PageLayout::WalkHeaders() {
  const bool repeats = chunk_.leaf.max_repetition > 0;
  PageDirectory directory;
  directory.only_dictionary_pages = true;
  bool has_bounds = false;
  int64_t values = 0;
  // The count of values ends the walk, as the chunk's size can't be relied on.
  for (uint64_t offset = chunk_.range.offset; values < chunk_.value_count;) {
    const PageHeader header = HeaderAt(offset);
    const ByteRange page{.offset = offset, .size = header.header_size + header.compressed_size};
    offset = page.end();
    if (header.type == PageType::kDictionary) {
      Require(!directory.dictionary && values == 0, "a dictionary page is not the first page of its chunk");
      directory.dictionary = page;
    } else if (HoldsRows(header.type) && header.value_count > 0) {
      directory.pages.push_back(page);
      directory.only_dictionary_pages &= UsesDictionary(header.encoding);
      if (!repeats) {
        directory.first_rows.push_back(static_cast<uint32_t>(values));
      }
      if (!repeats && TrustsHeaders()) {
        const ColumnBounds bounds = header.statistics.ToPageBounds(chunk_.leaf, header.value_count, chunk_.trust);
        has_bounds |= bounds.lower || bounds.upper || header.statistics.null_count;
        directory.header_bounds.push_back(bounds);
      }
      values += header.value_count;
    }
  }
  Require(values == (repeats ? chunk_.value_count : chunk_.rows), "a column's pages don't add up to its row group");
  if (!repeats) {
    directory.first_rows.push_back(chunk_.rows);
  }
  if (!has_bounds) {
    directory.header_bounds.clear();
  }
  directory.header_bounds.shrink_to_fit();
  chunk_.memory_used += directory.memory_used();
  return directory;
}

}  // namespace winnow::parquet
