#include "scan/prefetch/read_ahead.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace winnow {
namespace {

/// Joins ranges where the gap between them costs less than another request. Requests run in parallel, so one more is
/// put at a quarter of its usual cost. For the same reason, a very large request is slower than two smaller ones.
std::vector<ByteRange> MergeNeighbours(std::vector<ByteRange> ranges) {
  std::ranges::sort(ranges, {}, &ByteRange::offset);
  std::vector<ByteRange> merged;
  for (const ByteRange range : ranges) {
    if (!merged.empty() && range.offset <= merged.back().end() + kRemoteRequestCost / 4 &&
        range.end() <= merged.back().offset + 8 * kRemoteRequestCost) {
      merged.back().size = std::max(merged.back().end(), range.end()) - merged.back().offset;
    } else {
      merged.push_back(range);
    }
  }
  return merged;
}

}  // namespace

struct FetchedRanges::Piece {
  Piece(ByteRange wanted, const std::shared_ptr<InputFile>& file, ReadAhead& ahead)
      : range(wanted),
        bytes_held(ahead.bytes_held_),
        bytes(ahead.pool(), [wanted, file, &allocator = ahead.allocator_] {
          Buffer buffer(allocator, wanted.size);
          file->Read(wanted, buffer.data());
          return buffer;
        }) {
    *bytes_held += range.size;
  }
  Piece(const Piece&) = delete;
  Piece& operator=(const Piece&) = delete;
  ~Piece() { *bytes_held -= range.size; }

  ByteRange range;
  std::shared_ptr<std::atomic<uint64_t>> bytes_held;
  IoTask<Buffer> bytes;
};

void FetchedRanges::Fetch(size_t row_group, std::vector<ByteRange> ranges, const std::shared_ptr<InputFile>& file,
                          ReadAhead& ahead) {
  std::erase_if(ranges, [&, whole = ByteRange{.size = file->size()}](ByteRange range) {
    return range.size == 0 || !whole.Contains(range) || Find(row_group, range);
  });
  for (const ByteRange range : MergeNeighbours(std::move(ranges))) {
    if (*ahead.bytes_held_ + range.size <= ahead.budget_) {
      auto piece = std::make_shared<const Piece>(range, file, ahead);
      const std::scoped_lock lock(mutex_);
      pieces_[row_group].push_back(std::move(piece));
    }
  }
}

bool FetchedRanges::HasAny(size_t row_group) const {
  const std::scoped_lock lock(mutex_);
  return pieces_.contains(row_group);
}

std::shared_ptr<const FetchedRanges::Piece> FetchedRanges::Find(size_t row_group, ByteRange range) const {
  const std::scoped_lock lock(mutex_);
  const auto held = pieces_.find(row_group);
  if (held == pieces_.end()) {
    return nullptr;
  }
  const auto piece = std::ranges::find_if(held->second, [&](const auto& each) { return each->range.Contains(range); });
  return piece == held->second.end() ? nullptr : *piece;
}

bool FetchedRanges::TryRead(size_t row_group, ByteRange range, uint8_t* out) const {
  const auto piece = Find(row_group, range);
  if (piece) {
    std::memcpy(out, piece->bytes.Get().data() + (range.offset - piece->range.offset), range.size);
  }
  return piece != nullptr;
}

void FetchedRanges::Drop(size_t row_group) {
  const std::scoped_lock lock(mutex_);
  pieces_.erase(row_group);
}

}  // namespace winnow
