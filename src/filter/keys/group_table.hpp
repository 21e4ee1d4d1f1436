#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "filter/keys/packed_keys.hpp"

namespace winnow {

/// A hash table of the best `count` keys of each group, for a top-N per group. A group that has that many is full, and
/// the worst of them is its boundary. Not thread-safe.
class GroupTable {
 public:
  /// With `is_dense`, equal keys count as one, as for `dense_rank`. Past `max_bytes` the table records no more, which
  /// only loosens boundaries.
  GroupTable(uint32_t count, bool is_dense, Allocator& allocator, size_t max_bytes)
      : count_(count), is_dense_(is_dense), allocator_(allocator), max_bytes_(max_bytes) {}

  size_t groups() const { return groups_; }
  size_t full_groups() const { return full_groups_; }
  /// Whether a key has ever beaten a boundary.
  bool has_displaced() const { return has_displaced_; }

  /// Prefetches the groups of these rows into the CPU's cache, so that their misses overlap.
  void Prefetch(const GroupedKeys& rows, RowSet positions) const;

  /// Returns the boundary of a row's group, if the group is full. The key is valid until the next `Offer`.
  std::optional<PackedKey> BoundaryFor(const GroupedKeys& rows, size_t position) const {
    const uint32_t place = groups_ == 0 ? 0 : SlotFor(rows, position).place;
    return place == 0 ? std::nullopt : BoundaryOf(place, rows.group(position).size());
  }

  /// Records a row that has not been offered before. Returns how it compares with its group's boundary before the call:
  /// less if it beats the boundary, or if there is none.
  std::strong_ordering Offer(const GroupedKeys& rows, size_t position);

  void Clear();

 private:
  struct Slot {
    uint32_t hash;
    uint32_t place;  ///< The index of the group's record in `words_`, or 0 if the slot is empty.
  };

  /// A record is this header, the group's packed key, and room for its sort keys. Those form a heap with the worst key
  /// first. In a dense table they are sorted instead, from the worst to the best.
  struct Header {
    uint32_t size;
    uint32_t capacity;
    uint32_t width;  ///< The number of words in each key.
    uint32_t first;  ///< The index of the worst key. A dense table drops that key by advancing this.
  };
  static constexpr size_t kHeaderWords = sizeof(Header) / sizeof(uint64_t);

  class BestKeys;

  uint64_t* WordsAt(size_t place) const { return words_.As<uint64_t>() + place; }
  Header HeaderAt(size_t place) const { return Load<Header>(words_.data() + place * sizeof(uint64_t)); }

  Slot& SlotFor(const GroupedKeys& rows, size_t position) const {
    const uint32_t hash = rows.hash(position);
    const PackedKey group = rows.group(position);
    for (size_t index = hash;; ++index) {
      Slot& slot = slots_.As<Slot>()[index & slot_mask_];
      if (slot.place == 0 ||
          (slot.hash == hash && std::is_eq(Compare(group, {WordsAt(slot.place + kHeaderWords), group.size()})))) {
        return slot;
      }
    }
  }

  std::optional<PackedKey> BoundaryOf(size_t place, size_t group_words) const {
    const Header header = HeaderAt(place);
    const uint64_t* worst = WordsAt(place + kHeaderWords + group_words + size_t{header.first} * header.width);
    return header.size == count_ ? std::optional(PackedKey(worst, header.width)) : std::nullopt;
  }

  /// Doubles the slots if they are half full. Returns false if that would exceed the memory limit.
  bool HasRoomForGroup();
  /// Returns the place of a new record with no keys, or 0 if the memory limit leaves no room.
  uint32_t NewRecord(PackedKey group, uint32_t capacity, size_t width);
  void Record(Slot& slot, PackedKey group, PackedKey key);

  uint32_t count_;
  bool is_dense_;
  Allocator& allocator_;
  size_t max_bytes_;

  Buffer slots_;
  size_t slot_mask_ = 0;
  Buffer words_;
  size_t words_used_ = 1;  ///< Place 0 stands for no record.
  size_t groups_ = 0;
  size_t full_groups_ = 0;
  bool has_displaced_ = false;
};

}  // namespace winnow
