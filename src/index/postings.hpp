#pragma once

// A posting says that a zone has a term. Postings are stored by term, in blocks that each cover an equal share of all
// terms. So one small read finds a term's zones, however many files there are.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "index/terms.hpp"
#include "parquet/metadata/footer.hpp"
#include "types/row_set.hpp"

namespace winnow::index {

/// A row group is cut into equal zones of at most this many rows. Finer ones would make the index larger and gain
/// little, as a dictionary is read for any row.
inline constexpr uint32_t kMaxZoneRows = 1 << 16;

inline uint32_t CountZones(uint32_t rows) { return (rows + kMaxZoneRows - 1) / kMaxZoneRows; }

/// Returns the number within its file of each row group's first zone, and then the number of zones.
std::vector<uint32_t> FirstZonesOf(const parquet::Footer& footer);

inline RowRange RowsOfZone(uint32_t rows, uint32_t zone) {
  const auto start = [&](uint64_t of) { return static_cast<uint32_t>(of * rows / CountZones(rows)); };
  return {.first = start(zone), .end = start(zone + 1)};
}

/// Has the term in its upper half, and the zone's number within its segment in the lower.
using Posting = uint64_t;

inline Posting MakePosting(Term term, uint32_t zone) { return Posting{term} << 32 | zone; }
inline Term TermOf(Posting posting) { return static_cast<Term>(posting >> 32); }
inline uint32_t ZoneOf(Posting posting) { return static_cast<uint32_t>(posting); }

/// The terms from `first` up to, but not including, `end`.
struct TermRange {
  uint64_t first = 0;
  uint64_t end = 0;
};

/// How the postings of one key or one text column are divided into blocks.
struct PostingBlocks {
  static constexpr unsigned kMaxBits = 28;

  unsigned bits = 0;  ///< This many of a term's leading bits are the number of its block.
  uint32_t zones = 0;

  static PostingBlocks For(uint64_t postings, uint32_t zones);

  uint64_t count() const { return uint64_t{1} << bits; }
  uint64_t BlockOf(uint64_t term) const { return term >> (32 - bits); }
  uint64_t FirstTermOf(uint64_t block) const { return block << (32 - bits); }

  /// `postings` must ascend strictly, and all belong in the block.
  std::string Encode(uint64_t block, std::span<const Posting> postings) const;
  /// Appends the block's postings that are `wanted`. `Buffer::kPadding` bytes past its end must be readable.
  void Decode(uint64_t block, std::string_view bytes, TermRange wanted, std::vector<Posting>& out) const;
};

}  // namespace winnow::index
