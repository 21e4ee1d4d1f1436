#include "filter/runtime/key_hash.hpp"

#include <common/xxhash.h>

#include <array>

#include "filter/kernels/kernels.hpp"

namespace winnow {
namespace {

constexpr uint64_t kNullHash = 0x9E37'79B9'7F4A'7C15;

uint64_t ChainHashes(uint64_t earlier, uint64_t next) { return MixBits(earlier * 3 + kNullHash) ^ next; }

}  // namespace

void HashValues(Storage storage, const uint8_t* values, size_t count, uint64_t* out) {
  if (storage == Storage::kInt32 || storage == Storage::kInt64) {
    (storage == Storage::kInt32 ? ActiveKernels().hash32 : ActiveKernels().hash64)(values, count, out);
    return;
  }
  VisitStorage(storage, [=]<class T>(std::type_identity<T>) {
    for (size_t i = 0; i < count; ++i) {
      const auto key = LoadKey<T>(values + i * sizeof(T));
      if constexpr (std::is_same_v<T, StringRef>) {
        out[i] = XXH64(key.data(), key.size(), 0);
      } else if constexpr (std::is_same_v<T, Int128>) {
        out[i] = ChainHashes(static_cast<uint64_t>(key >> 64), MixBits(static_cast<uint64_t>(key)));
      } else {
        out[i] = MixBits(static_cast<uint64_t>(key));
      }
    }
  });
}

void HashColumn(Storage storage, const ColumnBatch& column, bool is_first, uint64_t* hashes) {
  std::array<uint64_t, kBatchRows> own;
  uint64_t* out = is_first ? hashes : own.data();
  HashValues(storage, column.values(), column.size(), out);
  column.ForEachNull([out](size_t row) { out[row] = kNullHash; });
  for (size_t i = 0; !is_first && i < column.size(); ++i) {
    hashes[i] = ChainHashes(hashes[i], own[i]);
  }
}

}  // namespace winnow
