#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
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

  /// Returns an object's member, or a null value if there is no such member.
  Json operator[](std::string_view key) const;

  bool is_null() const;
  bool is_text() const;
  bool is_array() const;
  bool is_object() const;
  bool is_true() const;

  std::string Text() const;
  int64_t Integer() const;
  double Number() const;
  std::optional<std::string> MaybeText() const { return is_null() ? std::nullopt : std::optional(Text()); }
  std::optional<int64_t> MaybeInteger() const { return is_null() ? std::nullopt : std::optional(Integer()); }
  // These treat a null value as an empty array or object.
  std::vector<Json> Items() const;
  std::vector<std::string> Texts() const;
  std::vector<std::pair<std::string, Json>> Members() const;

  /// Returns the value as JSON text on one line.
  std::string Dump() const;

 private:
  Json Child(duckdb_yyjson::yyjson_val* value, std::string_view name) const;
  void Expect(bool holds, const char* kind) const;

  std::shared_ptr<duckdb_yyjson::yyjson_doc> document_;
  duckdb_yyjson::yyjson_val* value_ = nullptr;
  std::string name_;  ///< The member's name, for error messages.
};

/// Looks up single values in one small document after another, with no allocation for each. Numbers stay text, so that
/// none loses digits.
class JsonScanner {
 public:
  /// Returns false for text that isn't JSON, which is then taken for a document that has nothing.
  bool Parse(std::string_view text);
  /// Returns the string, number or boolean at a member of the document, or further down `path` from it. The result
  /// lasts until the next `Parse`.
  std::optional<std::string_view> Find(std::string_view member, std::span<const std::string> path = {}) const;

  using Visit = std::function<void(std::string_view text, bool is_number)>;
  /// Visits each value at `path` that is no array or object. An object may have several members of one name.
  void ForEachAt(std::span<const std::string> path, const Visit& visit) const;

 private:
  std::string input_;
  std::vector<char> memory_;
  duckdb_yyjson::yyjson_val* root_ = nullptr;
};

}  // namespace winnow
