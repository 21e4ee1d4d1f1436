#pragma once

// What a user has asked an index to hold.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace winnow::index {

/// What is done to a column's text before it is compared. The default does nothing.
struct Transform {
  std::vector<std::string> json_path = {};  ///< If it isn't empty, the text is JSON, and these members lead to a value.
  bool lowers = false;

  /// Whether a key with this transform serves a search by another. Equal texts are equal in lower case too.
  bool Serves(const Transform& sought) const { return json_path == sought.json_path && (lowers || !sought.lowers); }

  bool operator==(const Transform&) const = default;
};

/// Something that can be indexed, such as `trace_id`, `request.user`, `lower(email)` or `attrs->>'order'`.
struct Expression {
  std::vector<std::string> names;  ///< A column, and then perhaps fields of structs.
  Transform transform = {};

  /// Throws `std::invalid_argument` for any other text.
  static Expression Parse(const std::string& text);
};

/// Returns the members that `order` or `$.order.id` leads through. Returns nothing for a path with any other steps.
std::optional<std::vector<std::string>> ParseJsonPath(std::string_view path);

/// Each entry is the text of an `Expression`.
struct Definition {
  std::vector<std::string> keys = {};
  std::vector<std::string> words = {};
  std::vector<std::string> totals = {};

  /// Returns the top-level columns that it names, with repeats.
  std::vector<std::string> Columns() const;

  bool operator==(const Definition&) const = default;
};

/// The options of one run of the builder. What is not given stays as it was.
struct DefinitionChange {
  std::optional<std::vector<std::string>> keys = {};
  std::optional<std::vector<std::string>> words = {};
  std::optional<std::vector<std::string>> totals = {};

  Definition AppliedTo(const Definition& before) const;
};

}  // namespace winnow::index
