#include "filter/key_hash.hpp"

#include <common/xxhash.h>

#include <array>

namespace winnow {
namespace {

constexpr uint64_t kNullHash = 0x9E37'79B9'7F4A'7C15;

/// Each step can be undone.
uint64_t Mix(uint64_t bits) {
  constexpr uint64_t kOdd = 0xD6E8'FEB8'6659'FD93;
  bits = (bits ^ (bits >> 32)) * kOdd;
  bits = (bits ^ (bits >> 32)) * kOdd;
  return bits ^ (bits >> 32);
}

uint64_t ChainHashes(uint64_t earlier, uint64_t next) { return Mix(earlier * 3 + kNullHash) ^ next; }

}  // namespace

void HashValues(Storage storage, const uint8_t* values, size_t count, uint64_t* out) {
  VisitStorage(storage, [=]<class T>(std::type_identity<T>) {
    for (size_t i = 0; i < count; ++i) {
      const auto key = LoadKey<T>(values + i * sizeof(T));
      if constexpr (std::is_same_v<T, StringRef>) {
        out[i] = XXH64(key.data(), key.size(), 0);
      } else if constexpr (std::is_same_v<T, Int128>) {
        out[i] = ChainHashes(static_cast<uint64_t>(key >> 64), Mix(static_cast<uint64_t>(key)));
      } else {
        out[i] = Mix(static_cast<uint64_t>(key));
      }
    }
  });
}

void HashColumn(Storage storage, const ColumnBatch& column, bool is_first, uint64_t* hashes) {
  std::array<uint64_t, kBatchRows> own;
  uint64_t* out = is_first ? hashes : own.data();
  HashValues(storage, column.values(), column.size(), out);
  for (size_t i = 0; column.has_nulls() && i < column.size(); ++i) {
    out[i] = column.IsNull(i) ? kNullHash : out[i];
  }
  for (size_t i = 0; !is_first && i < column.size(); ++i) {
    hashes[i] = ChainHashes(hashes[i], own[i]);
  }
}

}  // namespace winnow
