#include "filter/text/text_search.hpp"

#include <algorithm>
#include <optional>
#include <string_view>

#include "types/string_ref.hpp"

namespace winnow {
namespace {

/// A longer needle would rule out little more, and text that nearly matches everywhere costs its length for each byte.
constexpr size_t kLongestNeedle = 48;
constexpr uint8_t kCaseBit = 0x20;

uint8_t ToLower(uint8_t byte) { return byte >= 'A' && byte <= 'Z' ? byte | kCaseBit : byte; }

/// Takes the bytes that are likely to be rarest, and of equally rare ones those that lie furthest apart. Digits count
/// as rare, because an id's own part is mostly its digits.
TextProbe ChooseProbe(std::string_view needle, bool in_any_case) {
  constexpr std::string_view kCommonestFirst = " e\"taoinsr:,/.-_hldcumpfg0";
  TextProbe probe{.ignored_bits = in_any_case ? kCaseBit : uint8_t{0}};
  for (size_t k = 0; k < probe.bytes.size(); ++k) {
    std::pair<size_t, size_t> best;
    for (uint32_t at = 0; at < needle.size(); ++at) {
      size_t distance = needle.size();
      for (size_t earlier = 0; earlier < k; ++earlier) {
        distance =
            std::min<size_t>(distance, std::max(at, probe.offsets[earlier]) - std::min(at, probe.offsets[earlier]));
      }
      if (const std::pair worth(kCommonestFirst.find(needle[at]), distance); distance > 0 && worth > best) {
        best = worth;
        probe.offsets[k] = at;
      }
    }
    probe.bytes[k] = static_cast<uint8_t>(needle[probe.offsets[k]]) | probe.ignored_bits;
  }
  return probe;
}

}  // namespace

TextSearch::TextSearch(const Needles& needles, const Kernels& kernels, bool null_passes)
    : sought_(needles), kernels_(kernels), in_any_case_(needles.in_any_case), null_passes_(null_passes) {
  for (const std::string& whole : needles.any_of) {
    std::string text = whole.substr(whole.size() - std::min(whole.size(), kLongestNeedle));
    if (in_any_case_) {
      std::ranges::transform(text, text.begin(), ToLower);
    }
    const TextProbe probe = ChooseProbe(text, in_any_case_);
    const bool is_beyond = text.size() > 1 && (text[0] & 0xC0) == 0xC0 && (text[1] & 0xC0) == 0x80;
    needles_.push_back({.text = std::move(text), .probe = probe, .starts_beyond_ascii = is_beyond});
  }
}

bool TextSearch::IsAt(const Needle& needle, const uint8_t* text) const {
  return std::equal(needle.text.begin(), needle.text.end(), text,
                    [this](uint8_t wanted, uint8_t byte) { return wanted == (in_any_case_ ? ToLower(byte) : byte); });
}

void TextSearch::Mark(const uint8_t* values, size_t count, uint64_t* mask) const {
  for (size_t i = 0; i < count; ++i) {
    const std::string_view value = LoadKey<StringRef>(values + i * sizeof(StringRef));
    for (const Needle& needle : needles_) {
      for (size_t at = 0; at + needle.text.size() <= value.size() && !GetBit(mask, i); ++at) {
        OrBit(mask, i, IsAt(needle, reinterpret_cast<const uint8_t*>(value.data()) + at));
      }
    }
  }
}

size_t TextSearch::Find(const Needle& needle, std::span<const uint8_t> text, size_t at) const {
  for (const size_t size = needle.text.size(); at + size <= text.size(); ++at) {
    at += kernels_.find(text.data() + at, text.size() - size + 1 - at, needle.probe);
    if (at + size <= text.size() && IsAt(needle, text.data() + at)) {
      return at;
    }
  }
  return text.size();
}

template <class Visit>
bool TextSearch::AnyNeedleFor(std::span<const uint8_t> text, const Visit& visit) const {
  std::optional<bool> is_ascii;
  return std::ranges::any_of(needles_, [&](const Needle& needle) {
    // One search for the start of any longer character spares most pages those for each twin of a letter.
    if (needle.starts_beyond_ascii && !is_ascii) {
      constexpr TextProbe kLongCharacter{.bytes = {0xFF, 0xBF, 0xBF}, .offsets = {0, 1, 1}, .ignored_bits = 0x3F};
      is_ascii = text.size() < 2 || kernels_.find(text.data(), text.size() - 1, kLongCharacter) == text.size() - 1;
    }
    return !(needle.starts_beyond_ascii && is_ascii.value_or(false)) && visit(needle);
  });
}

bool TextSearch::MayPassWithin(std::span<const uint8_t> bytes) const {
  return AnyNeedleFor(bytes, [&](const Needle& needle) { return Find(needle, bytes, 0) < bytes.size(); });
}

/// The search runs across all the strings and the lengths between them. Only a match has to find its string.
void TextSearch::MarkPacked(const PackedStrings& strings, uint64_t* mask) const {
  const std::span text(strings.data, strings.size() == 0 ? 0 : strings.End(strings.size() - 1));
  AnyNeedleFor(text, [&](const Needle& needle) {
    size_t string = 0;
    for (size_t at = Find(needle, text, strings.starts[0]); at < text.size();
         at = Find(needle, text, strings.starts[string + 1])) {
      while (strings.starts[string + 1] <= at) {
        ++string;
      }
      OrBit(mask, string, at + needle.text.size() <= strings.End(string));
    }
    return false;
  });
}

}  // namespace winnow
