#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "types/column_writer.hpp"

namespace winnow {

/// The rows of a system table, column by column.
class SystemRows {
 public:
  /// The fields of a struct, which are of ordered types. A map is a list of structs of key and value.
  using Struct = std::vector<Cell>;

  /// Adds a row. A value is a number, a text, a `Struct`, a vector of one of those, or an optional of any. A time is a
  /// number of microseconds.
  template <class... Values>
  void Add(const Values&... values) {
    columns_.resize(sizeof...(values));
    Column* column = columns_.data();
    ((column++)->Add(values), ...);
  }

  /// Removes a column, after the last row has been added.
  void DropColumn(size_t column) {
    if (!columns_.empty()) {
      columns_.erase(columns_.begin() + static_cast<std::ptrdiff_t>(column));
    }
  }

  size_t size() const { return columns_.empty() ? 0 : columns_[0].is_null.size(); }

  /// Makes `out` a batch of some rows of a column of this type.
  void Write(size_t column, const ColumnType& type, size_t first, size_t count, ColumnWriter& out) const;

 private:
  struct Column {
    std::vector<uint8_t> is_null;
    /// Each row's number, or where its text ends in `bytes`, or where its list ends in `elements`.
    std::vector<int64_t> numbers;
    std::string bytes;
    std::vector<Column> elements;           ///< For a list column, this has one column with the elements of all rows.
    std::vector<std::vector<Cell>> fields;  ///< For a struct column, each field's values.

    void Add(int64_t number) {
      is_null.push_back(0);
      numbers.push_back(number);
    }
    void Add(std::nullopt_t /*null*/) {
      is_null.push_back(1);
      numbers.push_back(numbers.empty() ? 0 : numbers.back());
    }
    void Add(const std::string& text);
    void Add(const Struct& values);
    template <class T>
    void Add(const std::vector<T>& items) {
      elements.resize(1);
      for (const T& item : items) {
        elements[0].Add(item);
      }
      Add(std::ssize(elements[0].numbers));
    }
    template <class T>
    void Add(const std::optional<T>& value) {
      value ? Add(*value) : Add(std::nullopt);
    }

    int64_t StartOf(size_t row) const { return row == 0 ? 0 : numbers[row - 1]; }
    void Write(const ColumnType& type, size_t first, size_t count, ColumnWriter& out) const;
  };

  std::vector<Column> columns_;
};

}  // namespace winnow
