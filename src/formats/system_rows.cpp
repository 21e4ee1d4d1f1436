#include "formats/system_rows.hpp"

#include <algorithm>
#include <memory>

#include "encoding/utf8.hpp"
#include "types/string_ref.hpp"

namespace winnow {

void SystemRows::Column::Add(const std::string& text) { Add(std::ssize(bytes += AsUtf8(text))); }

void SystemRows::Column::Add(const Struct& values) {
  fields.resize(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    fields[i].push_back(values[i]);
  }
  Add(0);
}

void SystemRows::Column::Write(const ColumnType& column_type, size_t first, size_t count, ColumnWriter& out) const {
  const TypeId type = column_type.id;
  out.Start(count);
  if (type == TypeId::kStruct) {
    for (size_t i = 0; i < fields.size(); ++i) {
      WriteCells(StorageOf(column_type.children[i]), std::span(fields[i]).subspan(first, count), out.Child(i));
    }
    return;
  }
  const auto store = [&, values = out.Values()](const auto& value_of) {
    for (size_t i = 0; i < count; ++i) {
      const auto value = value_of(first + i);
      Store(value, values + i * sizeof(value));
    }
  };
  const int64_t start = StartOf(first);
  const int64_t end = StartOf(first + count);
  if (type == TypeId::kText) {
    const auto copy = std::make_shared<const Buffer>(Allocator::System(), end - start);
    std::copy(bytes.begin() + start, bytes.begin() + end, copy->data());
    out.Retain(copy);
    store([&](size_t row) {
      return StringRef(copy->data() + StartOf(row) - start, static_cast<uint32_t>(numbers[row] - StartOf(row)));
    });
  } else if (type == TypeId::kList || type == TypeId::kMap) {
    store([&](size_t row) {
      return ListEntry{.offset = static_cast<uint64_t>(StartOf(row) - start),
                       .length = static_cast<uint64_t>(numbers[row] - StartOf(row))};
    });
    if (end > start) {
      elements[0].Write(column_type.children[0], start, end - start, out.Child(0));
    }
  } else if (type == TypeId::kBoolean) {
    store([&](size_t row) { return numbers[row] != 0; });
  } else if (type == TypeId::kInt32) {
    store([&](size_t row) { return static_cast<int32_t>(numbers[row]); });
  } else {
    store([&](size_t row) { return numbers[row]; });
  }
  if (const auto nulls = std::span(is_null).subspan(first, count); std::ranges::find(nulls, 1) != nulls.end()) {
    uint64_t* validity = out.Validity();
    for (size_t i = 0; i < count; ++i) {
      ClearBitIf(validity, i, nulls[i] != 0);
    }
  }
}

void SystemRows::Write(size_t column, const ColumnType& type, size_t first, size_t count, ColumnWriter& out) const {
  columns_[column].Write(type, first, count, out);
}

}  // namespace winnow
