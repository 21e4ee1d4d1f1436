#include "encoding/snappy_block.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <limits>
#include <tuple>
#include <utility>

#include "types/buffer.hpp"

// A Snappy block is its decompressed size followed by elements: literals, and copies of earlier output. In column data,
// most elements are a few bytes long. As both buffers are padded, a short element takes one move of a fixed size, with
// no test of how much room is left.

namespace winnow {
namespace {

using Stride = uint8_t __attribute__((vector_size(16)));
constexpr size_t kWord = sizeof(uint64_t);
constexpr size_t kShortMove = 32;
constexpr size_t kWideMove = Buffer::kPadding;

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

template <class Step>
void MoveBy(const uint8_t* from, size_t length, uint8_t* to) {
  for (size_t done = 0; done < length; done += sizeof(Step)) {
    Store(Load<Step>(from + done), to + done);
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

/// A number of eight bytes mostly takes two elements: a literal, and a copy of an earlier number's high bytes.
struct Pair {
  uint64_t literal_bits = 0;
  uint32_t literal_tag = 256;  ///< No tag has this value, which is for a copy that ends no pair.
  uint16_t offset_mask = 0;
  uint16_t offset_high = 0;
};

/// The pair that ends in a copy with each tag.
constexpr auto kPairs = [] {
  std::array<Pair, 256> pairs{};
  for (unsigned byte = 0; byte < pairs.size(); ++byte) {
    const Tag copy = kTags<kWord - 1>[byte];
    if (const size_t literal = kWord - copy.length; copy.min_fast_offset == copy.length && literal <= kWord / 2) {
      pairs[byte] = {.literal_bits = (uint64_t{1} << 8 * literal) - 1,
                     .literal_tag = static_cast<uint32_t>(literal - 1) << 2,
                     .offset_mask = copy.offset_mask,
                     .offset_high = static_cast<uint16_t>(copy.offset_high << 8)};
    }
  }
  return pairs;
}();

/// Decodes a pair, if the next word of input starts with one. That takes one load of input where two would wait for
/// each other, and one store, from which a later copy can read at once.
bool TryPair(const uint8_t*& in, uint8_t*& out, size_t written) {
  const auto word = Load<uint64_t>(in);
  const size_t tag = word & 0xFF;
  const uint64_t copy = word >> 16 >> (2 * word & 63);  // Twice a short literal's tag is its bits after the first byte.
  const Pair& pair = kPairs[copy & 0xFF];
  const size_t offset = (copy >> 8 & pair.offset_mask) | pair.offset_high;
  if (tag != pair.literal_tag || offset < kWord || offset > written) {
    return false;
  }
  const auto earlier = Load<uint64_t>(out - offset);
  Store(earlier ^ ((earlier ^ word >> 8) & pair.literal_bits), out);
  out += kWord;
  in = &in[3 + (tag >> 2)] + (copy & 3);
  return true;
}

/// The input and output positions may overshoot their ends, by less than the padding. The block is then corrupt.
class SnappyDecoder {
 public:
  SnappyDecoder(std::string_view in, std::span<uint8_t> out)
      : in_(reinterpret_cast<const uint8_t*>(in.data())),
        in_end_(in_ + in.size()),
        out_start_(out.data()),
        out_(out_start_),
        out_end_(out_start_ + out.size()) {}

  /// Takes pairs while they come in long runs, and otherwise ever more single elements between two tries.
  bool DecodeNumbers() {
    constexpr size_t kShortestPayingRun = 8;
    constexpr size_t kMostCopies = 1024;
    bool is_valid = PlainSize() == room();
    for (size_t copies = 1; is_valid && in_ < in_end_ && out_ < out_end_;) {
      copies = DecodePairs() >= kShortestPayingRun ? 1 : std::min(2 * copies, kMostCopies);
      is_valid = DecodeSingles(copies);
    }
    return is_valid && in_ == in_end_ && out_ == out_end_;
  }

  /// In text no CPU predicts the kind, so both kinds take the same steps. They move bytes by this type of vector.
  template <class Vector>
  [[gnu::always_inline]] bool DecodeText() {
    bool is_valid = PlainSize() == room();
    for (size_t windows = 0; is_valid && in_ < in_end_ && out_ < out_end_; ++windows) {
      // Wide moves slow every element, so they wait until many have needed them.
      const bool is_wide = long_elements_ > kLongElementsInWindow * (windows + 1);
      is_valid = is_wide ? DecodeWindow<Vector, kWideMove>() : DecodeWindow<Vector, kShortMove>();
      long_elements_ += is_wide ? kLongElementsInWindow : 0;
    }
    return is_valid && in_ == in_end_ && out_ == out_end_;
  }

 private:
  static constexpr size_t kWindow = 1024;
  static constexpr size_t kLongElementsInWindow = 12;

  size_t written() const { return out_ - out_start_; }
  size_t room() const { return out_end_ - out_; }

  uint64_t PlainSize() {
    uint64_t size = 0;
    for (unsigned shift = 0; shift < 32 && in_ < in_end_; shift += 7) {
      size |= uint64_t{*in_ & 0x7FU} << shift;
      if (*in_++ < 0x80) {
        return size;
      }
    }
    return std::numeric_limits<uint64_t>::max();
  }

  /// Returns how many it has found in a row.
  size_t DecodePairs() {
    const uint8_t* in = in_;
    uint8_t* out = out_;
    const uint8_t* const out_start = out_start_;
    size_t most = std::min<size_t>(in_end_ - in, room()) / kWord;  // A pair takes at most a word of input.
    while (most > 0 && TryPair(in, out, out - out_start)) {
      --most;
    }
    in_ = in;
    return (out - std::exchange(out_, out)) / kWord;
  }

  /// Stops after this many copies. In numbers the two kinds mostly take turns, so a branch on the kind is predicted.
  bool DecodeSingles(size_t copies) {
    const uint8_t* in = in_;
    uint8_t* out = out_;
    const auto [in_end, out_start, out_end] = std::tuple(in_end_, out_start_, out_end_);
    while (copies > 0 && in < in_end && out < out_end) {
      const size_t kind = *in & 3;
      if (const size_t length = (*in >> 2) + 1; kind == kLiteral && length <= sizeof(Stride)) {
        Store(Load<Stride>(in + 1), out);
        in += 1 + length;
        out += length;
        continue;
      }
      --copies;
      const Tag tag = kTags<sizeof(Stride)>[*in];
      if (const size_t offset = tag.Offset(in); tag.IsFast(offset, out - out_start)) [[likely]] {
        Store(Load<Stride>(out - offset), out);
        in += 1 + kind;
        out += tag.length;
      } else if (DecodeOneSlowly(in, out)) {
        in = in_;
        out = out_;
      } else {
        return false;
      }
    }
    in_ = in;
    out_ = out;
    return true;
  }

  /// Decodes the elements that start within the next `kWindow` bytes.
  template <class Vector, size_t kMove>
  [[gnu::always_inline]] bool DecodeWindow() {
    const uint8_t* const in = in_;
    const size_t size = std::min<size_t>(kWindow, in_end_ - in);
    // Each element must wait for the size of the one before. Vectors work that out beforehand for every byte, as if it
    // were a tag, which leaves only a load to wait for.
    std::array<uint8_t, kWindow> element_sizes;
    for (size_t i = 0; i < size; i += sizeof(Vector)) {
      Vector tags;
      std::memcpy(&tags, in + i, sizeof(tags));
      const auto is_literal = static_cast<Vector>((tags & 3) == 0);
      const Vector sizes = (tags & 3) + 1 + (is_literal & ((tags >> 2) + 1));
      std::memcpy(&element_sizes[i], &sizes, sizeof(sizes));
    }
    const uint8_t* const out_start = out_start_;
    const uint8_t* const out_end = out_end_;
    uint8_t* out = out_;
    size_t at = 0;
    while (at < size && out < out_end) {
      const Tag tag = kTags<kMove>[in[at]];
      const size_t offset = tag.Offset(in + at);
      if (!tag.IsFast(offset, out - out_start)) [[unlikely]] {
        if (!DecodeOneSlowly(in + at, out)) {
          return false;
        }
        at = in_ - in;
        out = out_;
        continue;
      }
      const uint8_t* const from = offset == 0 ? in + at + 1 : out - offset;
      for (size_t i = 0; i < kMove; i += sizeof(Vector)) {
        Vector bytes;
        std::memcpy(&bytes, from + i, sizeof(bytes));
        std::memcpy(out + i, &bytes, sizeof(bytes));
      }
      out += tag.length;
      at += element_sizes[at];
    }
    in_ = in + at;
    out_ = out;
    return true;
  }

  /// Leaves `in_` and `out_` after the element. The loops keep their own positions, which can stay in registers.
  [[gnu::always_inline]] bool DecodeOneSlowly(const uint8_t* element, uint8_t* out) {
    const size_t kind = *element & 3;
    const Tag tag = kTags<kWideMove>[*element];
    const size_t offset = kind == kFarCopy ? Load<uint32_t>(element + 1) : tag.Offset(element);
    long_elements_ += static_cast<size_t>(offset >= tag.min_fast_offset);
    in_ = element + 1 + (kind == kFarCopy ? sizeof(uint32_t) : kind);
    out_ = out;
    return kind == kLiteral ? Literal(tag.length) : Copy(offset, tag.length);
  }

  bool Literal(size_t length) {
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

  bool Copy(size_t offset, size_t length) {
    if (offset == 0 || offset > written() || length > room()) {
      return false;
    }
    if (offset >= sizeof(Stride)) {
      MoveBy<Stride>(out_ - offset, length, out_);
    } else if (offset > sizeof(uint64_t)) {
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

#ifdef __x86_64__
[[gnu::target("avx2")]] bool DecompressTextWithAvx2(std::string_view in, std::span<uint8_t> out) {
  using Vector = uint8_t __attribute__((vector_size(32)));
  return SnappyDecoder(in, out).DecodeText<Vector>();
}
#endif

}  // namespace

bool DecompressSnappy(std::string_view in, std::span<uint8_t> out) { return SnappyDecoder(in, out).DecodeNumbers(); }

bool DecompressSnappyTextPortably(std::string_view in, std::span<uint8_t> out) {
  return SnappyDecoder(in, out).DecodeText<Stride>();
}

bool DecompressSnappyText(std::string_view in, std::span<uint8_t> out) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    return DecompressTextWithAvx2(in, out);
  }
#endif
  return DecompressSnappyTextPortably(in, out);
}

}  // namespace winnow
