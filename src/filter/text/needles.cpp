#include "filter/text/needles.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace winnow {
namespace {

/// Each needle takes a pass over the page. With more, the passes would cost about what testing each row does.
constexpr size_t kMostNeedles = 24;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool IsAscii(char c) { return static_cast<unsigned char>(c) < 0x80; }

std::string_view LongestRun(std::string_view text, bool (*belongs)(char)) {
  std::string_view longest;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::find_if_not(text.begin() + start, text.end(), belongs) - text.begin();
    longest = end - start > longest.size() ? text.substr(start, end - start) : longest;
  }
  return longest;
}

bool HasAnyOf(const Needles& needles, std::string_view characters) {
  return std::ranges::any_of(
      needles.any_of, [&](const std::string& text) { return text.find_first_of(characters) != std::string::npos; });
}

/// Reads a regular expression from left to right.
class RegularExpression {
 public:
  explicit RegularExpression(std::string_view pattern) : rest_(pattern) {}

  /// Reads up to the end of the pattern, or of the group that it is in.
  Needles ReadAlternatives(int depth) {
    Needles needles = ReadSequence(depth);
    while (Take("|")) {
      needles = Needles::Either(std::move(needles), ReadSequence(depth));
    }
    return needles;
  }

  bool is_understood() const { return is_understood_ && rest_.empty(); }

 private:
  bool Take(std::string_view token) {
    const bool is_next = rest_.starts_with(token);
    rest_.remove_prefix(is_next ? token.size() : 0);
    return is_next;
  }

  void GiveUp() {
    is_understood_ = false;
    rest_ = {};
  }

  void SkipPast(std::string_view token) {
    const size_t at = rest_.find(token);
    at == std::string_view::npos ? GiveUp() : rest_.remove_prefix(at + token.size());
  }

  Needles ReadSequence(int depth) {
    Needles best;
    std::string run;  // The characters that must come one after another, up to here.
    while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
      const bool is_group = Take("(");
      const Needles of_group = is_group ? ReadGroup(depth) : Needles();
      const std::string_view character = is_group ? "" : ReadCharacter();
      const size_t before = rest_.size();
      const bool is_optional = ReadRepetition();
      if (!is_optional) {
        run += character;
        best = Needles::Better(std::move(best), of_group);
      }
      if (character.empty() || rest_.size() < before) {
        best = Needles::Better(std::move(best), Needles::Of(std::exchange(run, {})));
      }
    }
    return Needles::Better(std::move(best), Needles::Of(run));
  }

  Needles ReadGroup(int depth) {
    constexpr int kDeepest = 32;
    const bool looks_behind = rest_.starts_with("?<=") || rest_.starts_with("?<!");  // Java has that, unlike RE2.
    if (!looks_behind && (Take("?P<") || Take("?<"))) {
      SkipPast(">");
    } else if (!Take("?:") && (rest_.starts_with('?') || depth >= kDeepest)) {
      GiveUp();
    }
    Needles needles = depth < kDeepest ? ReadAlternatives(depth + 1) : Needles();
    if (!Take(")")) {
      GiveUp();
    }
    return needles;
  }

  /// Returns a literal character's bytes, or nothing for a class of characters or an anchor.
  std::string_view ReadCharacter() {
    if (Take("[")) {
      SkipClass();
      return {};
    }
    const bool is_escaped = Take("\\");
    size_t size = 1;
    while (size < rest_.size() && (rest_[size] & 0xC0) == 0x80) {
      ++size;
    }
    const std::string_view character = rest_.substr(0, size);
    rest_.remove_prefix(character.size());
    const auto is_one_of = [&](std::string_view all) { return character.find_first_of(all) == 0; };
    if (is_escaped ? is_one_of("dDsSwWbBAzafnrtv") : is_one_of(".^$")) {
      return {};
    }
    if (is_escaped ? character.empty() || IsLetter(character[0]) || IsDigit(character[0]) : is_one_of("*+?{")) {
      GiveUp();
    }
    return character;
  }

  void SkipClass() {
    Take("^");
    for (Take("]"); !rest_.empty() && rest_[0] != ']';) {
      if (rest_.starts_with("[:")) {
        return GiveUp();  // Whether that is a named class depends on what follows.
      }
      rest_.remove_prefix(std::min<size_t>(rest_.size(), rest_[0] == '\\' ? 2 : 1));
    }
    SkipPast("]");
  }

  /// Reads a repetition, if one is next, and returns whether it allows none.
  bool ReadRepetition() {
    bool is_optional = Take("*") || Take("?");
    if (!is_optional && Take("{")) {
      const std::string_view counts = rest_.substr(0, rest_.find_first_not_of("0123456789,"));
      is_optional = counts.starts_with('0');
      rest_.remove_prefix(counts.size());
      if (counts.empty() || counts[0] == ',' || !Take("}")) {
        GiveUp();
      }
    } else if (!is_optional && !Take("+")) {
      return false;
    }
    Take("?");
    return is_optional;
  }

  std::string_view rest_;
  bool is_understood_ = true;
};

}  // namespace

Needles Needles::Of(std::string_view text) { return text.empty() ? Needles() : Needles{.any_of = {std::string(text)}}; }

Needles Needles::Either(Needles first, const Needles& second) {
  if (first.empty() || second.empty()) {
    return {};
  }
  for (const std::string& text : second.any_of) {
    if (std::ranges::count(first.any_of, text) == 0) {
      first.any_of.push_back(text);
    }
  }
  first.in_any_case |= second.in_any_case;
  return first.any_of.size() <= kMostNeedles ? first : Needles();
}

Needles Needles::Better(Needles first, Needles second) {
  // The needles that stand in for escapes and for letters beyond ASCII are short, but rare.
  const auto worth = [](const Needles& needles) {
    constexpr size_t kLongEnough = 24;
    constexpr size_t kBonusForRare = 6;
    size_t shortest = needles.empty() ? 0 : kLongEnough;
    for (const std::string& text : needles.any_of) {
      shortest = std::min(shortest, text.size() + (text[0] == '\\' || !IsAscii(text[0]) ? kBonusForRare : 0));
    }
    return shortest;
  };
  return worth(second) > worth(first) ? std::move(second) : std::move(first);
}

Needles NeedlesOfLike(std::string_view pattern, std::optional<char> escape) {
  Needles best;
  std::string run;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == escape) {
      if (++i == pattern.size()) {
        return {};  // The host raises the error.
      }
      run += pattern[i];
    } else if (pattern[i] == '%' || pattern[i] == '_') {
      best = Needles::Better(std::move(best), Needles::Of(std::exchange(run, {})));
    } else {
      run += pattern[i];
    }
  }
  return Needles::Better(std::move(best), Needles::Of(run));
}

Needles NeedlesOfRegularExpression(std::string_view pattern, bool ignores_case) {
  constexpr std::string_view kIgnoreCase = "(?i)";
  const bool has_flag = pattern.starts_with(kIgnoreCase);
  RegularExpression expression(pattern.substr(has_flag ? kIgnoreCase.size() : 0));
  const Needles needles = expression.ReadAlternatives(0);
  if (!expression.is_understood()) {
    return {};
  }
  return has_flag || ignores_case ? BeforeChangeOfCase(needles) : needles;
}

Needles BeforeChangeOfCase(const Needles& needles) {
  // Only these four characters beyond ASCII change into one within it: İ, ı, ſ and the Kelvin sign.
  constexpr auto kTwins = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"iI", "\xC4\xB0"}, {"iI", "\xC4\xB1"}, {"sS", "\xC5\xBF"}, {"kK", "\xE2\x84\xAA"}});
  Needles original{.in_any_case = true};
  for (const std::string& text : needles.any_of) {
    if (original.any_of.emplace_back(LongestRun(text, IsAscii)).empty()) {
      return {};
    }
  }
  for (const auto& [letters, twin] : kTwins) {
    if (HasAnyOf(original, letters)) {
      original = Needles::Either(std::move(original), Needles::Of(twin));
    }
  }
  return original;
}

/// A host may write a fraction, an array or an object in its own way. But it keeps strings and whole numbers as they
/// are, except that it resolves their escapes.
Needles BeforeJsonExtraction(const Needles& needles, bool are_whole_values) {
  const auto may_be_in_number = [](std::string_view text) {
    return text.find_first_not_of("0123456789+-.eE") == std::string_view::npos;
  };
  const auto is_plain = [](char c) { return c != '"' && c != '\\' && c != '/' && (c >= ' ' || !IsAscii(c)); };
  const auto is_in_word = [](char c) { return IsLetter(c) || IsDigit(c) || !IsAscii(c); };
  Needles original{.in_any_case = needles.in_any_case};
  for (const std::string& text : needles.any_of) {
    const bool is_as_written = are_whole_values && text[0] != '[' && text[0] != '{' &&
                               (!may_be_in_number(text) || text.find_first_of(".eE") == std::string::npos);
    const std::string_view kept = is_as_written ? LongestRun(text, is_plain) : LongestRun(text, is_in_word);
    if (kept.empty() || (!is_as_written && may_be_in_number(kept))) {
      return {};
    }
    original.any_of.emplace_back(kept);
  }
  return Needles::Either(std::move(original), Needles::Of("\\u"));
}

}  // namespace winnow
