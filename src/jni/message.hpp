#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "encoding/byte_cursor.hpp"
#include "prune/sort_order.hpp"
#include "types/column_type.hpp"

// All that crosses JNI, but for rows, is a message: numbers of eight bytes, and bytes and lists that follow their size.
// Message.scala is the other end. Both come in one jar, so the format has no version.

namespace winnow::jni {

class MessageReader {
 public:
  /// `bytes` must outlive it.
  explicit MessageReader(std::string_view bytes) : in_(bytes) {}

  int64_t Number() { return Load<int64_t>(in_.Take(sizeof(int64_t))); }
  size_t Size() { return static_cast<size_t>(Number()); }
  bool Flag() { return Number() != 0; }
  std::string_view View();
  std::string Text() { return std::string(View()); }

  template <class ReadOne>
  auto List(const ReadOne& read_one) {
    std::vector<decltype(read_one())> list;
    for (size_t left = Size(); left > 0; --left) {
      list.push_back(read_one());
    }
    return list;
  }

  std::vector<size_t> Sizes();
  Cell Value();
  Key Values();
  ColumnType Type();
  ColumnBounds Bounds();

 private:
  ByteCursor in_;
};

class MessageWriter {
 public:
  const std::string& bytes() const { return bytes_; }

  template <class Integer>
  MessageWriter& Number(Integer number) {
    const auto wide = static_cast<int64_t>(number);
    bytes_.append(reinterpret_cast<const char*>(&wide), sizeof(wide));
    return *this;
  }
  MessageWriter& Address(const void* address) { return Number(reinterpret_cast<intptr_t>(address)); }
  MessageWriter& Text(std::string_view text);

  template <class Items, class WriteOne>
  MessageWriter& List(const Items& items, const WriteOne& write_one) {
    Number(items.size());
    for (const auto& item : items) {
      write_one(item);
    }
    return *this;
  }

  /// A float that the JVM is to look at must be marked as one. Any value comes back as it went.
  MessageWriter& Value(const Cell& cell, bool is_float = false);
  MessageWriter& Values(const Key& cells, bool are_floats = false);
  MessageWriter& Type(const ColumnType& type);
  MessageWriter& Bounds(const ColumnBounds& bounds);

 private:
  std::string bytes_;
};

}  // namespace winnow::jni
