#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "parquet/metadata/page_header.hpp"
#include "parquet/read_context.hpp"
#include "parquet/reader/column_chunk.hpp"

namespace winnow::parquet {

/// What each page of a chunk may hold. Empty if nothing is known.
struct PageZones {
  std::span<const uint32_t> first_rows;  ///< The first row of each page, and then the chunk's row count.
  std::span<const ColumnBounds> bounds;

  bool empty() const { return bounds.empty(); }
};

/// Finds a chunk's pages and their bounds, from the page index or else from the page headers. What it finds is kept
/// with the chunk, so it is read once. If either part of an index doesn't fit the chunk, both are ignored.
class PageLayout {
 public:
  PageLayout(const ColumnChunk& chunk, const ReadContext& context)
      : chunk_(chunk), context_(context), window_(context) {}

  const PageDirectory& Directory();
  /// Is called when a page doesn't match `suspect`. Returns the directory from the page headers, or null if that is no
  /// different. Throws if rows may already have been chosen by a false index.
  const PageDirectory* FallBackToHeaders(const PageDirectory& suspect);
  PageZones ZonesFromIndex();
  PageZones ZonesFromHeaders();
  bool HasOnlyDictionaryPages();

  /// Reads part of the chunk. If that takes a request, it also reads on to the offset `ahead`, or reads the whole chunk
  /// if that is as cheap.
  Bytes Read(ByteRange range, uint64_t ahead);
  /// Reads part of the chunk without giving up what was read ahead.
  Bytes ReadAside(ByteRange range);

 private:
  bool TrustsHeaders() const;
  const PageDirectory* LoadIndexedDirectory();
  const PageDirectory& LoadWalkedDirectory();
  PageDirectory WalkHeaders();
  PageHeader HeaderAt(uint64_t offset);
  Bytes ReadIndex(ByteRange range) const;

  const ColumnChunk& chunk_;
  const ReadContext& context_;
  ByteWindow window_;
  bool has_given_indexed_zones_ = false;
};

}  // namespace winnow::parquet
