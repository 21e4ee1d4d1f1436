#include "types/column_writer.hpp"

#include <algorithm>
#include <stdexcept>

namespace winnow {

void WriteNulls(const ColumnType& type, size_t count, ColumnWriter& out) {
  out.Start(count);
  std::fill_n(out.Validity(), MaskWords(count), 0);
  if (type.id == TypeId::kStruct) {
    for (size_t i = 0; i < type.children.size(); ++i) {
      WriteNulls(type.children[i], count, out.Child(i));
    }
  } else {
    std::fill_n(out.Values(), count * (type.is_nested() ? sizeof(ListEntry) : WidthOf(StorageOf(type))), 0);
  }
}

void WriteConstant(const ColumnType& type, const std::optional<Scalar>& value, size_t count, ColumnWriter& out) {
  if (!value) {
    WriteNulls(type, count, out);
    return;
  }
  out.Start(count);
  VisitStorage(StorageOf(type), [&]<class T>(std::type_identity<T>) {
    T stored{};
    if constexpr (std::is_same_v<T, StringRef>) {
      const auto& text = std::get<std::string>(*value);
      const auto copy = std::make_shared<const Buffer>(Allocator::System(), text.size());
      std::ranges::copy(text, copy->data());
      out.Retain(copy);
      stored = StringRef(copy->data(), static_cast<uint32_t>(text.size()));
    } else if constexpr (std::is_floating_point_v<T>) {
      stored = static_cast<T>(FloatOfKey(static_cast<int64_t>(std::get<Int128>(*value))));
    } else {
      stored = static_cast<T>(std::get<Int128>(*value));
    }
    uint8_t* values = out.Values();
    for (size_t i = 0; i < count; ++i) {
      Store(stored, values + i * sizeof(T));
    }
  });
}

void ColumnBatch::Start(size_t count) {
  count_ = count;
  has_nulls_ = false;
  retained_.clear();
}

uint64_t* ColumnBatch::Validity() {
  if (!has_nulls_) {
    validity_.fill(~uint64_t{0});
    has_nulls_ = true;
  }
  return validity_.data();
}

ColumnWriter& ColumnBatch::Child(size_t /*index*/) { throw std::logic_error("a ColumnBatch is flat"); }

std::optional<Scalar> ColumnBatch::At(Storage storage, size_t row) const {
  if (IsNull(row)) {
    return std::nullopt;
  }
  return LoadScalar(storage, values() + row * WidthOf(storage));
}

}  // namespace winnow
