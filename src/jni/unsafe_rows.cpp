#include "jni/unsafe_rows.hpp"

#include <array>

namespace winnow::jni {
namespace {

/// An `UnsafeRow` has a mask of its NULLs, an 8-byte word for each field, and then the bytes of strings and wide
/// decimals. The word of such a field holds its size and its offset in the row. A wide decimal is big-endian.
template <class T>
T ReadUnsafeField(const uint8_t* row, const uint8_t* word) {
  if constexpr (sizeof(T) <= sizeof(uint64_t)) {
    return Load<T>(word);
  } else {
    const uint8_t* bytes = row + Load<uint32_t>(word + 4);
    const auto size = Load<uint32_t>(word);
    if constexpr (std::is_same_v<T, StringRef>) {
      return StringRef(bytes, size);
    } else {
      UInt128 decimal = size > 0 && bytes[0] >= 0x80 ? ~UInt128{0} : 0;
      for (const uint8_t byte : std::span(bytes, size)) {
        decimal = decimal << 8 | byte;
      }
      return static_cast<T>(decimal);
    }
  }
}

}  // namespace

void ReadUnsafeRows(const Bytes& rows, size_t count, std::span<const ColumnType> types, std::span<ColumnBatch> out) {
  std::array<const uint8_t*, kBatchRows> starts;
  const uint8_t* next = rows.data();
  for (size_t i = 0; i < count; ++i) {
    starts.at(i) = next + sizeof(uint64_t);
    next = starts[i] + Load<uint64_t>(next);
  }
  for (size_t field = 0; field < types.size(); ++field) {
    ColumnBatch& column = out[field];
    column.Start(count);
    column.Retain(rows.owner());
    const size_t word = (MaskWords(types.size()) + field) * sizeof(uint64_t);
    VisitStorage(StorageOf(types[field]), [&]<class T>(std::type_identity<T>) {
      for (size_t i = 0; i < count; ++i) {
        const bool is_null = (starts[i][field / 8] >> (field % 8) & 1) != 0;
        Store(is_null ? T{} : ReadUnsafeField<T>(starts[i], starts[i] + word), column.Values() + i * sizeof(T));
        if (is_null) {
          ClearBitIf(column.Validity(), i, true);
        }
      }
    });
  }
}

}  // namespace winnow::jni
