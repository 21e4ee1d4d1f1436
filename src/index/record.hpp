#pragma once

// The building blocks of the index's stored format: see docs/index-format.md.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "encoding/byte_cursor.hpp"
#include "types/buffer.hpp"
#include "types/scalar.hpp"

namespace winnow::index {

class RecordWriter {
 public:
  const std::string& bytes() const { return bytes_; }
  std::string Take() { return std::move(bytes_); }

  RecordWriter& Number(uint64_t number) {
    for (; number >= 0x80; number >>= 7) {
      bytes_ += static_cast<char>(number | 0x80);
    }
    bytes_ += static_cast<char>(number);
    return *this;
  }
  RecordWriter& Signed(int64_t number) {
    return Number(static_cast<uint64_t>(number) << 1 ^ static_cast<uint64_t>(number >> 63));
  }
  template <class T>
  RecordWriter& Fixed(T value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
    return *this;
  }
  RecordWriter& Text(std::string_view text) {
    Number(text.size()).bytes_ += text;
    return *this;
  }
  RecordWriter& Texts(const std::vector<std::string>& texts) {
    return List(texts, [&](const std::string& text) { Text(text); });
  }
  RecordWriter& Value(const Cell& cell);

  template <class Items, class WriteOne>
  RecordWriter& List(const Items& items, const WriteOne& write_one) {
    Number(items.size());
    for (const auto& item : items) {
      write_one(item);
    }
    return *this;
  }

 private:
  std::string bytes_;
};

/// Reads what a `RecordWriter` wrote, from bytes that must outlive it. It throws a `FormatError` for any others.
class RecordReader {
 public:
  explicit RecordReader(std::string_view bytes) : in_(bytes) {}

  bool is_done() const { return in_.left() == 0; }

  uint64_t Number() { return in_.Varint(); }
  uint32_t Count() {
    const uint64_t count = Number();
    Require(std::in_range<uint32_t>(count), "a count is too large");
    return static_cast<uint32_t>(count);
  }
  int64_t Signed() { return in_.ZigZag(); }
  template <class T>
  T Fixed() {
    return Load<T>(in_.Take(sizeof(T)));
  }
  std::string_view View() {
    const uint64_t size = Number();
    return {reinterpret_cast<const char*>(in_.Take(size)), size};
  }
  std::string Text() { return std::string(View()); }
  std::vector<std::string> Texts() {
    return List([&] { return Text(); });
  }
  /// Reads a value of a column of strings, or of numbers.
  Cell Value(bool is_string);

  /// Each item must take a byte at least, so that a false count ends in an error.
  template <class ReadOne>
  auto List(const ReadOne& read_one) -> std::vector<decltype(read_one())> {
    const uint64_t count = Number();
    Require(count <= in_.left(), "a list is longer than its bytes");
    std::vector<decltype(read_one())> list;
    list.reserve(count);
    while (list.size() < count) {
      list.push_back(read_one());
    }
    return list;
  }

 private:
  ByteCursor in_;
};

/// Appends a checksum. `place` says where the bytes belong, so that sound bytes from another place don't pass.
void Seal(std::string& bytes, uint64_t place);
/// Returns sealed bytes without their checksum, or throws a `FormatError`.
std::string_view Unseal(std::string_view sealed, uint64_t place);

}  // namespace winnow::index
