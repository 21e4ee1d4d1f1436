#include "filter/keys/group_table.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace winnow {
namespace {

// A table starts at a few KiB, which spares the first doublings and wastes little if there are few groups.
constexpr size_t kMinSlots = 256;
constexpr size_t kMinWords = 1024;
constexpr size_t kMaxWords = std::numeric_limits<uint32_t>::max();
/// A smaller table is likely to be in the CPU's L2 cache, where prefetching would only add work.
constexpr size_t kBytesInCache = size_t{512} * 1024;

}  // namespace

/// The keys of one record.
class GroupTable::BestKeys {
 public:
  BestKeys(const GroupTable& table, size_t place, size_t group_words)
      : header(table.HeaderAt(place)),
        record_(table.WordsAt(place)),
        keys_(table.WordsAt(place + kHeaderWords + group_words)) {}

  PackedKey operator[](size_t i) const { return {WordsOf(i), header.width}; }

  void Set(size_t i, PackedKey key) {
    uint64_t* words = WordsOf(i);
    for (size_t word = 0; word < header.width; ++word) {
      words[word] = word < key.size() ? key[word] : 0;
    }
  }

  void Push(PackedKey key) {
    size_t hole = header.size++;
    for (; hole > 0 && std::is_gt(Compare(key, (*this)[(hole - 1) / 2])); hole = (hole - 1) / 2) {
      Set(hole, (*this)[(hole - 1) / 2]);
    }
    Set(hole, key);
  }

  void ReplaceWorst(PackedKey key) {
    size_t hole = 0;
    for (size_t child = 1; child < header.size; hole = std::exchange(child, 2 * child + 1)) {
      child += static_cast<size_t>(child + 1 < header.size && std::is_gt(Compare((*this)[child + 1], (*this)[child])));
      if (std::is_lteq(Compare((*this)[child], key))) {
        break;
      }
      Set(hole, (*this)[child]);
    }
    Set(hole, key);
  }

  /// Inserts into a dense record. Only the better keys move, so keys that arrive from worst to best cost least.
  void InsertUnlessThere(PackedKey key, uint32_t most) {
    size_t worse = 0;
    for (size_t end = header.size; worse < end;) {
      const size_t middle = (worse + end) / 2;
      const auto order = Compare((*this)[middle], key);
      if (std::is_eq(order)) {
        return;
      }
      (std::is_gt(order) ? worse : end) = middle + static_cast<size_t>(std::is_gt(order));
    }
    if (header.first + header.size == header.capacity) {
      std::copy(WordsOf(0), WordsOf(header.size), keys_);
      header.first = 0;
    }
    std::copy_backward(WordsOf(worse), WordsOf(header.size), WordsOf(header.size + 1));
    Set(worse, key);
    ++(header.size == most ? header.first : header.size);
  }

  void SaveHeader() const { Store(header, reinterpret_cast<uint8_t*>(record_)); }

  Header header;

 private:
  uint64_t* WordsOf(size_t i) const { return keys_ + (header.first + i) * header.width; }

  uint64_t* record_;
  uint64_t* keys_;
};

void GroupTable::Prefetch(const GroupedKeys& rows, RowSet positions) const {
  if (words_used_ * sizeof(uint64_t) < kBytesInCache) {
    return;
  }
  const Slot* slots = slots_.As<Slot>();
  for (size_t i = 0; i < positions.size(); ++i) {
    __builtin_prefetch(slots + (rows.hash(positions[i]) & slot_mask_));
  }
  for (size_t i = 0; i < positions.size(); ++i) {
    const uint32_t hash = rows.hash(positions[i]);
    size_t index = hash & slot_mask_;
    while (slots[index].hash != hash && slots[index].place != 0) {
      index = (index + 1) & slot_mask_;
    }
    __builtin_prefetch(WordsAt(slots[index].place));
    __builtin_prefetch(WordsAt(slots[index].place + kHeaderWords + rows.group(positions[i]).size() + 1));
  }
}

std::strong_ordering GroupTable::Offer(const GroupedKeys& rows, size_t position) {
  const bool has_room = HasRoomForGroup();
  if (!slots_) {
    return std::strong_ordering::less;
  }
  const PackedKey group = rows.group(position);
  const PackedKey key = rows.key(position);
  Slot& slot = SlotFor(rows, position);
  if (slot.place == 0 && has_room) {
    slot = {.hash = rows.hash(position), .place = NewRecord(group, std::min(count_, 2U), key.size())};
    groups_ += static_cast<size_t>(slot.place != 0);
  }
  if (slot.place == 0) {
    return std::strong_ordering::less;
  }
  const auto boundary = BoundaryOf(slot.place, group.size());
  const auto standing = boundary ? Compare(key, *boundary) : std::strong_ordering::less;
  if (std::is_lt(standing)) {
    has_displaced_ |= boundary.has_value();
    Record(slot, group, key);
  }
  return standing;
}

void GroupTable::Record(Slot& slot, PackedKey group, PackedKey key) {
  const Header old = HeaderAt(slot.place);
  // A dense record gets twice the room, so that its keys are moved back to the start only once in `count_` inserts.
  const uint32_t most = is_dense_ ? 2 * count_ : count_;
  const bool lacks_room = old.size == old.capacity && old.capacity < most;
  if (lacks_room || key.size() > old.width) {
    const uint32_t capacity = lacks_room ? std::min(most, 4 * old.capacity) : old.capacity;
    const uint32_t place = NewRecord(group, capacity, std::max<size_t>(key.size(), old.width));
    if (place == 0) {
      return;
    }
    const BestKeys from(*this, std::exchange(slot.place, place), group.size());
    BestKeys to(*this, place, group.size());
    for (; to.header.size < old.size; ++to.header.size) {
      to.Set(to.header.size, from[to.header.size]);
    }
    to.SaveHeader();
  }
  BestKeys best(*this, slot.place, group.size());
  if (is_dense_) {
    best.InsertUnlessThere(key, count_);
  } else if (old.size < count_) {
    best.Push(key);
  } else {
    best.ReplaceWorst(key);
  }
  best.SaveHeader();
  full_groups_ += static_cast<size_t>(old.size < count_ && best.header.size == count_);
}

bool GroupTable::HasRoomForGroup() {
  if (2 * groups_ < slot_mask_) {
    return true;
  }
  const size_t count = std::max(kMinSlots, 2 * (slot_mask_ + 1));
  if (count * sizeof(Slot) + words_.size() > max_bytes_) {
    return false;
  }
  const Buffer old = std::exchange(slots_, Buffer(allocator_, count * sizeof(Slot)));
  Slot* slots = slots_.As<Slot>();
  slot_mask_ = count - 1;
  std::fill_n(slots, count, Slot{});
  for (const Slot slot : std::span(old.As<Slot>(), old.size() / sizeof(Slot))) {
    if (slot.place != 0) {
      size_t index = slot.hash & slot_mask_;
      while (slots[index].place != 0) {
        index = (index + 1) & slot_mask_;
      }
      slots[index] = slot;
    }
  }
  return true;
}

uint32_t GroupTable::NewRecord(PackedKey group, uint32_t capacity, size_t width) {
  const size_t end = words_used_ + kHeaderWords + group.size() + capacity * width;
  if (end * sizeof(uint64_t) > words_.size()) {
    const size_t most = std::min(kMaxWords, (max_bytes_ - slots_.size()) / sizeof(uint64_t));
    if (end > most) {
      return 0;
    }
    const Buffer old =
        std::exchange(words_, Buffer(allocator_, std::min(most, std::max(kMinWords, 2 * end)) * sizeof(uint64_t)));
    std::copy_n(old.As<uint64_t>(), old ? words_used_ : 0, words_.As<uint64_t>());
  }
  const size_t place = std::exchange(words_used_, end);
  Store(Header{.size = 0, .capacity = capacity, .width = static_cast<uint32_t>(width), .first = 0},
        reinterpret_cast<uint8_t*>(WordsAt(place)));
  std::ranges::copy(group, WordsAt(place + kHeaderWords));
  return static_cast<uint32_t>(place);
}

void GroupTable::Clear() {
  slots_ = {};
  words_ = {};
  slot_mask_ = groups_ = full_groups_ = 0;
  words_used_ = 1;
}

}  // namespace winnow
