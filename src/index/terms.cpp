#include "index/terms.hpp"

#include <common/xxhash.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "encoding/utf8.hpp"
#include "index/radix_sort.hpp"
#include "types/buffer.hpp"
#include "types/column_type.hpp"

namespace winnow::index {
namespace {

/// With three bytes, nearly every zone of real text would have nearly every term.
constexpr size_t kGramBytes = 4;

/// These short needles stand in for other spellings of a longer one: see `BeforeChangeOfCase` and
/// `BeforeJsonExtraction`. Each has a term of its own, as it would otherwise keep the longer one from narrowing.
constexpr auto kShortNeedles =
    std::to_array<std::string_view>({"\xC4\xB0", "\xC4\xB1", "\xC5\xBF", "\xE2\x84\xAA", "\\u"});

constexpr auto kLowerBytes = [] {
  std::array<uint8_t, 256> lower{};
  for (size_t byte = 0; byte < lower.size(); ++byte) {
    lower[byte] = static_cast<uint8_t>(byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte);
  }
  return lower;
}();

Term TermOfBytes(std::string_view bytes) { return static_cast<Term>(XXH64(bytes.data(), bytes.size(), 0) >> 32); }

/// Calls `visit` with the term of each four bytes in a row. Different bytes have different terms, but for case.
template <class Visit>
void ForEachGram(std::string_view text, const Visit& visit) {
  uint32_t gram = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    gram = gram >> 8 | uint32_t{kLowerBytes[static_cast<uint8_t>(text[i])]} << 24;
    if (i + 1 >= kGramBytes) {
      visit(gram * 0x9E37'79B1U);
    }
  }
}

/// Returns the number that the whole text spells, if a double can hold it.
std::optional<double> AsNumber(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || digits[0] < '0' || digits[0] > '9') {
    return std::nullopt;
  }
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Appends the folded form of one character beyond ASCII.
void FoldCharacter(std::string_view bytes, std::string& folded) {
  if (bytes.size() > 3) {
    return;
  }
  uint32_t code = static_cast<uint8_t>(bytes[0]) & (0x7FU >> bytes.size());
  for (const char byte : bytes.substr(1)) {
    code = code << 6 | (byte & 0x3FU);
  }
  const auto is_within = [code](uint32_t first, uint32_t last) { return code >= first && code <= last; };
  // İ and the Kelvin sign are lowered into ASCII, and in a Turkish JVM an I is lowered into ı.
  if (code == 0x130 || code == 0x131 || code == 0x212A) {
    folded += code == 0x212A ? 'k' : 'i';
  } else if (is_within(0x400, 0x45F)) {  // Cyrillic.
    code += (is_within(0x400, 0x40F) ? 0x50 : 0) + (is_within(0x410, 0x42F) ? 0x20 : 0);
    folded += {static_cast<char>(0xC0 | code >> 6), static_cast<char>(0x80 | (code & 0x3F))};
  } else if (is_within(0x590, 0x109F) || is_within(0x2E80, 0xA63F) || is_within(0xAC00, 0xD7FF)) {
    folded += bytes;  // These scripts have no case.
  }
}

}  // namespace

TermSet::TermSet(size_t most) : most_(most), recent_(size_t{1} << (32 - kUnusedBits)) {
  recent_[0] = ~Term{0};  // A zero would make the term 0 look seen.
}

void TermSet::AddUnseen(Term term) {
  terms_.push_back(term);
  if (terms_.size() >= compact_at_) {
    Compact();
  }
}

void TermSet::Compact() {
  RadixSort(terms_, 0, 32);
  terms_.erase(std::ranges::unique(terms_).begin(), terms_.end());
  if (terms_.size() > most_) {
    GiveUp();
    terms_.clear();
  }
  compact_at_ = std::max(compact_at_, 2 * terms_.size());
}

std::optional<std::vector<Term>> TermSet::Finish() && {
  Compact();
  return has_given_up_ ? std::nullopt : std::optional(std::move(terms_));
}

Term TermOfNumber(Int128 number) { return TermOfBytes({reinterpret_cast<const char*>(&number), sizeof(number)}); }

/// Each host writes a number out of JSON in its own way, so text that spells one is hashed as its value.
Term TextKeys::TermOfResult(std::string_view text) {
  if (transform_.lowers) {
    FoldCase(text, folded_);
    text = folded_;
  }
  const auto number = transform_.json_path.empty() ? std::nullopt : AsNumber(text);
  return number ? TermOfNumber(FloatKey(*number)) : TermOfBytes(text);
}

void TextKeys::Add(std::string_view text, TermSet& terms) {
  if (transform_.json_path.empty()) {
    const bool is_foldable = !transform_.lowers || IsUtf8(text);
    return is_foldable ? terms.Add(TermOfResult(text)) : terms.GiveUp();
  }
  // Each host accepts some text that isn't strictly JSON.
  if (!json_.Parse(text)) {
    return terms.GiveUp();
  }
  json_.ForEachAt(transform_.json_path, [&](std::string_view value, bool is_number) {
    is_number && !AsNumber(value) ? terms.GiveUp() : terms.Add(TermOfResult(value));
  });
}

std::optional<Term> TextKeys::TermFor(std::string_view sought) {
  const bool may_be_nested = !transform_.json_path.empty() && (sought.starts_with('[') || sought.starts_with('{'));
  return may_be_nested ? std::nullopt : std::optional(TermOfResult(sought));
}

/// Whatever else may have a case is left out. That costs some precision, but needs no table that could grow stale.
void FoldCase(std::string_view text, std::string& folded) {
  folded.resize(text.size());
  uint8_t all_bits = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    all_bits |= static_cast<uint8_t>(text[i]);
    folded[i] = static_cast<char>(kLowerBytes[static_cast<uint8_t>(text[i])]);
  }
  if (all_bits < 0x80) {
    return;
  }
  folded.clear();
  for (size_t first = 0, end = 0; first < text.size(); first = end) {
    const auto lead = static_cast<uint8_t>(text[first]);
    end = first + 1;
    while (lead >= 0xC0 && end < text.size() && (text[end] & 0xC0) == 0x80) {
      ++end;
    }
    if (lead < 0x80) {
      folded += static_cast<char>(kLowerBytes[lead]);
    } else {
      FoldCharacter(text.substr(first, end - first), folded);
    }
  }
}

void AddWords(std::string_view text, TermSet& terms) {
  ForEachGram(text, [&](Term term) { terms.Add(term); });
  uint8_t is_unusual = 0;
  for (const char byte : text) {
    is_unusual |= static_cast<uint8_t>((byte & 0x80) | static_cast<int>(byte == '\\'));
  }
  const std::string lower = is_unusual == 0 ? "" : FoldName(std::string(text));
  for (size_t i = 0; i < kShortNeedles.size() && is_unusual != 0; ++i) {
    if (lower.find(kShortNeedles[i]) != std::string::npos) {
      terms.Add(TermOfBytes(kShortNeedles[i]));
    }
  }
}

std::vector<Term> TermsOfNeedle(std::string_view needle, size_t most) {
  if (std::ranges::count(kShortNeedles, needle) > 0) {
    return {TermOfBytes(needle)};
  }
  std::vector<Term> all;
  ForEachGram(needle, [&](Term term) { all.push_back(term); });
  std::vector<Term> spread(std::min(most, all.size()));
  for (size_t i = 0; i < spread.size(); ++i) {
    spread[i] = all[i * (all.size() - 1) / std::max<size_t>(1, spread.size() - 1)];
  }
  return spread;
}

}  // namespace winnow::index
