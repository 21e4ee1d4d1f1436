#include "index/definition.hpp"

#include <algorithm>
#include <stdexcept>

#include "types/column_type.hpp"

namespace winnow::index {
namespace {

bool IsInName(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || (c & 0x80) != 0;
}

/// The core has no SQL parser, and both hosts must read a definition alike.
class ExpressionParser {
 public:
  explicit ExpressionParser(const std::string& text) : text_(text), rest_(text) {}

  Expression ReadAll() {
    constexpr size_t kMaxBytes = 1000;
    Expect(text_.size() <= kMaxBytes);
    Expression expression = Read();
    SkipSpace();
    Expect(rest_.empty() && !is_still_json_);
    return expression;
  }

 private:
  void Expect(bool holds) const {
    if (!holds) {
      throw std::invalid_argument(
          "\"" + text_ +
          "\" can't be indexed. Give a column, a struct's field such as request.id, a JSON "
          "path such as attrs->>'order', or lower() of one. Put an unusual name in double quotes");
    }
  }

  void SkipSpace() { rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n"))); }

  bool Take(std::string_view token) {
    SkipSpace();
    const bool is_next = rest_.starts_with(token);
    rest_.remove_prefix(is_next ? token.size() : 0);
    return is_next;
  }

  /// Reads up to the closing quote. A doubled quote stands for itself.
  std::string ReadQuoted(char quote) {
    std::string text;
    while (true) {
      const size_t end = rest_.find(quote);
      Expect(end != std::string_view::npos);
      text += rest_.substr(0, end);
      rest_.remove_prefix(end + 1);
      if (!rest_.starts_with(quote)) {
        return text;
      }
      text += quote;
      rest_.remove_prefix(1);
    }
  }

  std::string ReadString() {
    Expect(Take("'"));
    return ReadQuoted('\'');
  }

  std::string ReadName() {
    if (Take("\"")) {
      return ReadQuoted('"');
    }
    if (Take("`")) {
      return ReadQuoted('`');
    }
    const std::string_view name(rest_.begin(), std::ranges::find_if_not(rest_, IsInName));
    Expect(!name.empty());
    rest_.remove_prefix(name.size());
    return std::string(name);
  }

  void AddJsonPath(Expression& expression, bool gives_json) {
    const auto path = ParseJsonPath(ReadString());
    std::vector<std::string>& so_far = expression.transform.json_path;
    Expect(path && !expression.transform.lowers && (so_far.empty() || is_still_json_));
    if (path) {
      so_far.insert(so_far.end(), path->begin(), path->end());
    }
    is_still_json_ = gives_json;
  }

  Expression ReadCall(const std::string& function) {
    Expression expression = Read();
    if (function == "json_extract_string" || function == "get_json_object") {
      Expect(Take(","));
      AddJsonPath(expression, /*gives_json=*/false);
    } else if (function == "lower" || function == "lcase") {
      expression.transform.lowers = true;
    } else {
      Expect(function.empty() || function == "unnest" || function == "map_values");
    }
    Expect(Take(")"));
    return expression;
  }

  Expression Read() {
    Expression expression;
    if (Take("(")) {
      expression = ReadCall("");
    } else if (std::string name = ReadName(); Take("(")) {
      expression = ReadCall(FoldName(std::move(name)));
    } else {
      expression.names = {std::move(name)};
    }
    while (true) {
      if (const bool gives_text = Take("->>"); gives_text || Take("->")) {
        AddJsonPath(expression, !gives_text);
      } else if (const bool is_field = Take("."); is_field || Take("[")) {
        expression.names.push_back(is_field ? ReadName() : ReadString());
        Expect(expression.transform == Transform() && (is_field || Take("]")));
      } else {
        return expression;
      }
    }
  }

  const std::string& text_;
  std::string_view rest_;
  bool is_still_json_ = false;  ///< The last step was `->`, whose result each host writes in its own way.
};

}  // namespace

Expression Expression::Parse(const std::string& text) { return ExpressionParser(text).ReadAll(); }

std::optional<std::vector<std::string>> ParseJsonPath(std::string_view path) {
  // These characters mean something else to one host or the other.
  const auto is_plain = [](std::string_view key) {
    return !key.empty() && key.find_first_of("\"'\\*[]?") == std::string_view::npos && key.find('\0') >= key.size();
  };
  if (!path.starts_with('$')) {
    return is_plain(path) && !path.starts_with('/') ? std::optional(std::vector{std::string(path)}) : std::nullopt;
  }
  std::vector<std::string> keys;
  for (path.remove_prefix(1); path.starts_with('.');) {
    const std::string_view key = path.substr(1, path.find('.', 1) - 1);
    if (!is_plain(key) || key.find_first_of(" \t\r\n") != std::string_view::npos) {
      return std::nullopt;
    }
    keys.emplace_back(key);
    path.remove_prefix(1 + key.size());
  }
  return path.empty() && !keys.empty() ? std::optional(keys) : std::nullopt;
}

std::vector<std::string> Definition::Columns() const {
  std::vector<std::string> columns;
  for (const auto* texts : {&keys, &words, &totals}) {
    for (const std::string& text : *texts) {
      columns.push_back(Expression::Parse(text).names[0]);
    }
  }
  return columns;
}

Definition DefinitionChange::AppliedTo(const Definition& before) const {
  // Neither their order nor a repeat is a reason to index every file again.
  const auto tidied = [](std::vector<std::string> texts) {
    std::ranges::sort(texts);
    texts.erase(std::ranges::unique(texts).begin(), texts.end());
    return texts;
  };
  return {.keys = tidied(keys.value_or(before.keys)),
          .words = tidied(words.value_or(before.words)),
          .totals = tidied(totals.value_or(before.totals))};
}

}  // namespace winnow::index
