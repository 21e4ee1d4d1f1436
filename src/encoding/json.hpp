#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace duckdb_yyjson {
struct yyjson_doc;  // NOLINT(readability-identifier-naming)
struct yyjson_val;  // NOLINT(readability-identifier-naming)
}  // namespace duckdb_yyjson

namespace winnow {

/// A value in a JSON document, which it keeps alive. Asking for the wrong kind throws a `FormatError`.
class Json {
 public:
  Json() = default;
  static Json Parse(std::string_view text);

  /// Null if there is no such member.
  Json operator[](std::string_view key) const;

  bool is_null() const;
  bool is_text() const;
  bool is_array() const;
  bool is_true() const;

  std::string Text() const;
  int64_t Integer() const;
  double Number() const;
  std::optional<std::string> MaybeText() const { return is_null() ? std::nullopt : std::optional(Text()); }
  std::optional<int64_t> MaybeInteger() const { return is_null() ? std::nullopt : std::optional(Integer()); }
  // Null has neither items nor members.
  std::vector<Json> Items() const;
  std::vector<std::string> Texts() const;
  std::vector<std::pair<std::string, Json>> Members() const;

  /// On one line.
  std::string Dump() const;

 private:
  Json Child(duckdb_yyjson::yyjson_val* value, std::string_view name) const;
  void Expect(bool holds, const char* kind) const;

  std::shared_ptr<duckdb_yyjson::yyjson_doc> document_;
  duckdb_yyjson::yyjson_val* value_ = nullptr;
  std::string name_;  ///< For errors.
};

}  // namespace winnow
