#include "encoding/snappy_block.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <limits>
#include <utility>

#include "types/buffer.hpp"

// A Snappy block is its decompressed size followed by elements: literals, and copies of earlier output. In column data,
// most elements are a few bytes long. As both buffers are padded, a short element takes one move of a fixed size, with
// no test of how much room is left.
//
// What is left to wait for is where the next element starts. So vectors first decode every byte of a window of input as
// if an element started there, and a step from one element to the next is then a single load.

namespace winnow {
namespace {

using Stride = uint8_t __attribute__((vector_size(16)));
constexpr size_t kWord = sizeof(uint64_t);
constexpr size_t kShortMove = 32;
constexpr size_t kWideMove = Buffer::kPadding;
constexpr size_t kWindow = 1024;

/// Has a byte for each byte of a window.
using WindowTable = std::array<uint8_t, kWindow>;

/// The two lowest bits of an element's first byte, which is its tag.
enum ElementKind : uint8_t { kLiteral, kNearCopy, kCopy, kFarCopy };

/// A longer literal has its length in the bytes after its tag.
constexpr size_t kLongestInTag = 60;

struct Tag {
  uint32_t min_fast_offset;  ///< From this offset on, a single move makes the whole element. A literal's offset is 0.
  uint16_t offset_mask;      ///< Selects the offset's bits from the two bytes that follow.
  uint8_t offset_high;
  uint8_t length;

  size_t Offset(const uint8_t* element) const {
    return (Load<uint16_t>(element + 1) & offset_mask) | size_t{offset_high} << 8;
  }
  bool IsFast(size_t offset, size_t written) const { return offset >= min_fast_offset && offset <= written; }
};

/// What each tag means, for moves of this many bytes.
template <size_t kMove>
constexpr auto kTags = [] {
  std::array<Tag, 256> tags{};
  for (unsigned byte = 0; byte < tags.size(); ++byte) {
    Tag& tag = tags[byte];
    const unsigned kind = byte & 3;
    tag.length = kind == kNearCopy ? (byte >> 2 & 7) + 4 : (byte >> 2) + 1;
    if (kind != kLiteral) {
      tag.offset_mask = kind == kNearCopy ? 0xFF : 0xFFFF;
      tag.offset_high = kind == kNearCopy ? byte >> 5 : 0;
      tag.min_fast_offset = tag.length;
    }
    if (kind == kFarCopy || tag.length > (kind == kLiteral ? std::min(kMove, kLongestInTag) : kMove)) {
      tag.min_fast_offset = std::numeric_limits<uint32_t>::max();
    }
  }
  return tags;
}();

/// Unlike one `memcpy`, it may copy between ranges that overlap, if they are a step apart.
template <class Step>
[[gnu::always_inline]] inline void MoveBy(const uint8_t* from, size_t length, uint8_t* to) {
  for (size_t done = 0; done < length; done += sizeof(Step)) {
    Step bytes;
    std::memcpy(&bytes, from + done, sizeof(Step));
    std::memcpy(to + done, &bytes, sizeof(Step));
  }
}

/// Writes `length` bytes that repeat the `period` bytes before `to`. The period is at most 8.
void Repeat(size_t period, size_t length, uint8_t* to) {
  uint64_t pattern = Load<uint64_t>(to - period) & (~uint64_t{0} >> (64 - 8 * period));
  for (size_t filled = period; filled < sizeof(pattern); filled *= 2) {
    pattern |= pattern << 8 * filled;
  }
  constexpr std::array<uint8_t, 9> kWholePeriods = {0, 8, 8, 6, 8, 5, 6, 7, 8};
  for (size_t done = 0; done < length; done += kWholePeriods[period]) {
    Store(pattern, to + done);
  }
}

/// A number of eight bytes mostly takes a pair of elements: a literal of up to four bytes, and a copy of the rest from
/// an earlier number. This has the pair that would start at each byte of a window.
struct Pairs {
  WindowTable size;  ///< Of its input. It is 0 where no pair starts.
  WindowTable offset_low;
  WindowTable offset_high;

  template <class Vector>
  [[gnu::always_inline]] void Find(const uint8_t* window, size_t bytes) {
    struct [[gnu::packed, gnu::may_alias]] Unaligned {
      Vector bytes;
    };
    for (size_t i = 0; i < bytes; i += sizeof(Vector)) {
      const auto at = [&](size_t k) { return reinterpret_cast<const Unaligned*>(window + i + k); };
      const Vector literal = at(0)->bytes;
      // The copy's tag and offset come after a literal of one, two, three or four bytes.
      Vector copy = at(2)->bytes;
      Vector low = at(3)->bytes;
      Vector next = at(4)->bytes;
      for (uint8_t longer = 1; longer < 4; ++longer) {
        const auto is_so_long = literal == static_cast<uint8_t>(longer << 2);
        copy = is_so_long ? at(2 + longer)->bytes : copy;
        low = is_so_long ? at(3 + longer)->bytes : low;
        next = is_so_long ? at(4 + longer)->bytes : next;
      }
      // Each tag holds a length above its kind, so two tags have a fixed sum if their lengths have.
      const auto is_near = (copy & 0x1F) + literal == (3 << 2 | kNearCopy);
      const auto has_two_bytes = copy + literal == (6 << 2 | kCopy);
      const Vector high = is_near ? copy >> 5 : next;
      const auto is_short_literal = (literal & 0xF3) == 0;
      const auto is_word_away = (high | (low & 0xF8)) != 0;  // A nearer copy would need the bytes of its own pair.
      const auto is_pair = is_short_literal & (is_near | has_two_bytes) & is_word_away;
      const Vector sizes = is_pair ? (literal >> 2) + 3 + (copy & 3) : Vector{};
      std::memcpy(&size[i], &sizes, sizeof(Vector));
      std::memcpy(&offset_low[i], &low, sizeof(Vector));
      std::memcpy(&offset_high[i], &high, sizeof(Vector));
    }
  }
};

/// The input and output positions may overshoot their ends, by less than the padding. The block is then corrupt. All
/// of it is inlined, so that it stays in registers, and takes on the instruction set of its caller.
template <class Vector>
class SnappyDecoder {
 public:
  SnappyDecoder(std::string_view in, std::span<uint8_t> out)
      : in_(reinterpret_cast<const uint8_t*>(in.data())),
        in_end_(in_ + in.size()),
        out_start_(out.data()),
        out_(out_start_),
        out_end_(out_start_ + out.size()) {}

  /// Looks for pairs while they make up most of the output, and otherwise ever less often.
  [[gnu::always_inline]] bool DecodeNumbers() {
    bool is_valid = PlainSize() == room();
    for (size_t pause = 0; is_valid && IsBefore(in_end_);) {
      const size_t before = written();
      size_t pairs = 0;
      is_valid = DecodeWindowOfPairs(pairs);
      pause = 4 * pairs * kWord > 3 * (written() - before) ? 0 : 2 * pause + kWindow;
      for (const uint8_t* const end = WindowEnd(pause); is_valid && IsBefore(end);) {
        is_valid = DecodeOne();
      }
    }
    return is_valid && in_ == in_end_ && out_ == out_end_;
  }

  /// Wide moves slow every element, so they wait until many have needed them.
  [[gnu::always_inline]] bool DecodeText() {
    constexpr size_t kLongElementsInWindow = 12;
    bool is_valid = PlainSize() == room();
    for (size_t windows = 1; is_valid && IsBefore(in_end_) && long_elements_ <= kLongElementsInWindow * windows;
         ++windows) {
      is_valid = DecodeWindowOfText<kShortMove>();
    }
    while (is_valid && IsBefore(in_end_)) {
      is_valid = DecodeWindowOfText<kWideMove>();
    }
    return is_valid && in_ == in_end_ && out_ == out_end_;
  }

 private:
  size_t written() const { return out_ - out_start_; }
  size_t room() const { return out_end_ - out_; }
  bool IsBefore(const uint8_t* end) const { return in_ < end && out_ < out_end_; }
  const uint8_t* WindowEnd(size_t most) const { return std::cmp_less(most, in_end_ - in_) ? in_ + most : in_end_; }

  [[gnu::always_inline]] uint64_t PlainSize() {
    uint64_t size = 0;
    for (unsigned shift = 0; shift < 32 && in_ < in_end_; shift += 7) {
      size |= uint64_t{*in_ & 0x7FU} << shift;
      if (*in_++ < 0x80) {
        return size;
      }
    }
    return std::numeric_limits<uint64_t>::max();
  }

  /// A pair takes one store, from which a later copy can read at once.
  [[gnu::always_inline]] bool DecodeWindowOfPairs(size_t& count) {
    const uint8_t* const window = in_;
    const size_t bytes = WindowEnd(kWindow + kWord) - window;
    const size_t size = bytes - std::min(bytes, kWord);  // A pair that starts later might end in the padding.
    Pairs pairs;
    pairs.Find<Vector>(window, size);
    size_t at = 0;
    while (at < size && out_ < out_end_) {
      const size_t offset = pairs.offset_low[at] | size_t{pairs.offset_high[at]} << 8;
      if (pairs.size[at] != 0 && offset <= written()) [[likely]] {
        const uint64_t copied = ~uint64_t{0xFF} << 2 * window[at];
        Store((Load<uint64_t>(window + at + 1) & ~copied) | (Load<uint64_t>(out_ - offset) & copied), out_);
        out_ += kWord;
        at += pairs.size[at];
        ++count;
        continue;
      }
      in_ = window + at;
      if (!DecodeOne()) {
        return false;
      }
      at = in_ - window;
    }
    in_ = window + at;
    return true;
  }

  /// In text no CPU predicts the kind of an element, so both kinds take the same steps.
  template <size_t kMove>
  [[gnu::always_inline]] bool DecodeWindowOfText() {
    const uint8_t* const window = in_;
    const size_t size = WindowEnd(kWindow) - window;
    WindowTable element_sizes;
    for (size_t i = 0; i < size; i += sizeof(Vector)) {
      Vector tags;
      std::memcpy(&tags, window + i, sizeof(Vector));
      const Vector sizes = (tags & 3) == 0 ? (tags >> 2) + 2 : (tags & 3) + 1;
      std::memcpy(&element_sizes[i], &sizes, sizeof(Vector));
    }
    size_t at = 0;
    while (at < size && out_ < out_end_) {
      const Tag tag = kTags<kMove>[window[at]];
      if (const size_t offset = tag.Offset(window + at); tag.IsFast(offset, written())) [[likely]] {
        MoveBy<Vector>(offset == 0 ? window + at + 1 : out_ - offset, kMove, out_);
        out_ += tag.length;
        at += element_sizes[at];
        continue;
      }
      in_ = window + at;
      if (!DecodeOneSlowly()) {
        return false;
      }
      at = in_ - window;
    }
    in_ = window + at;
    return true;
  }

  /// In numbers the two kinds mostly take turns, so a branch on the kind is predicted.
  [[gnu::always_inline]] bool DecodeOne() {
    const size_t kind = *in_ & 3;
    if (const size_t length = (*in_ >> 2) + 1; kind == kLiteral && length <= sizeof(Stride)) {
      MoveBy<Stride>(in_ + 1, sizeof(Stride), out_);
      in_ += 1 + length;
      out_ += length;
      return true;
    }
    const Tag tag = kTags<sizeof(Stride)>[*in_];
    if (const size_t offset = tag.Offset(in_); tag.IsFast(offset, written())) [[likely]] {
      MoveBy<Stride>(out_ - offset, sizeof(Stride), out_);
      in_ += 1 + kind;
      out_ += tag.length;
      return true;
    }
    return DecodeOneSlowly();
  }

  [[gnu::always_inline]] bool DecodeOneSlowly() {
    const size_t kind = *in_ & 3;
    const Tag tag = kTags<kWideMove>[*in_];
    const size_t offset = kind == kFarCopy ? Load<uint32_t>(in_ + 1) : tag.Offset(in_);
    long_elements_ += static_cast<size_t>(offset >= tag.min_fast_offset);
    in_ += 1 + (kind == kFarCopy ? sizeof(uint32_t) : kind);
    return kind == kLiteral ? Literal(tag.length) : Copy(offset, tag.length);
  }

  [[gnu::always_inline]] bool Literal(size_t length) {
    if (length > kLongestInTag) {
      const size_t length_bytes = length - kLongestInTag;
      length = (Load<uint32_t>(in_) & ((uint64_t{1} << 8 * length_bytes) - 1)) + 1;
      in_ += length_bytes;
    }
    if (std::cmp_greater(length, in_end_ - in_) || length > room()) {
      return false;
    }
    std::memcpy(out_, in_, length);
    in_ += length;
    out_ += length;
    return true;
  }

  [[gnu::always_inline]] bool Copy(size_t offset, size_t length) {
    if (offset == 0 || offset > written() || length > room()) {
      return false;
    }
    if (offset >= sizeof(Stride)) {
      MoveBy<Stride>(out_ - offset, length, out_);
    } else if (offset > kWord) {
      MoveBy<uint64_t>(out_ - offset, length, out_);
    } else {
      Repeat(offset, length, out_);
    }
    out_ += length;
    return true;
  }

  const uint8_t* in_;
  const uint8_t* in_end_;
  uint8_t* out_start_;
  uint8_t* out_;
  uint8_t* out_end_;
  size_t long_elements_ = 0;  ///< Counts those that only a wide move would have made at once.
};

template <class Vector>
[[gnu::always_inline]] inline bool DecompressBy(std::string_view in, std::span<uint8_t> out, bool holds_text) {
  SnappyDecoder<Vector> decoder(in, out);
  return holds_text ? decoder.DecodeText() : decoder.DecodeNumbers();
}

#ifdef __x86_64__
[[gnu::target("avx2,bmi,bmi2")]] bool DecompressWithAvx2(std::string_view in, std::span<uint8_t> out, bool holds_text) {
  using Vector = uint8_t __attribute__((vector_size(32)));
  return DecompressBy<Vector>(in, out, holds_text);
}
#endif

}  // namespace

bool DecompressSnappyPortably(std::string_view in, std::span<uint8_t> out, bool holds_text) {
  return DecompressBy<Stride>(in, out, holds_text);
}

bool DecompressSnappy(std::string_view in, std::span<uint8_t> out, bool holds_text) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")) {
    return DecompressWithAvx2(in, out, holds_text);
  }
#endif
  return DecompressSnappyPortably(in, out, holds_text);
}

}  // namespace winnow
