#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "encoding/byte_cursor.hpp"
#include "types/buffer.hpp"
#include "types/scalar.hpp"

// A message is a sequence of eight-byte numbers, and of strings and lists that are preceded by their size. Everything
// that crosses JNI, apart from rows, is a message (Message.scala is the other end), and so is what Spark's driver tells
// its tasks about a table. Writer and reader come in one jar and nothing is stored, so the format has no version.

namespace winnow {

class MessageReader {
 public:
  /// `bytes` must outlive the reader, which throws `Truncated` if they end too soon.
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

  /// Reads what `MessageWriter::Maybe` wrote.
  template <class ReadOne>
  auto Maybe(const ReadOne& read_one) {
    return Flag() ? std::optional(read_one()) : std::nullopt;
  }
  std::vector<size_t> Sizes();
  /// With `is_constant`, a float is a `FloatConstant`.
  Cell Value(bool is_constant = false);
  std::vector<Cell> Values(bool are_constants = false);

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

  template <class T, class WriteOne>
  MessageWriter& Maybe(const std::optional<T>& item, const WriteOne& write_one) {
    Number(item.has_value());
    if (item) {
      write_one(*item);
    }
    return *this;
  }
  /// Set `is_float` if the JVM is to use the value as a float. `MessageReader::Value` returns the same cell either way.
  MessageWriter& Value(const Cell& cell, bool is_float = false);
  MessageWriter& Values(const std::vector<Cell>& cells, bool are_floats = false);

 private:
  std::string bytes_;
};

}  // namespace winnow
