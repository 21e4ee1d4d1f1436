#include "encoding/snappy_block.hpp"

#include <array>
#include <cstddef>
#include <cstring>
#include <limits>
#include <utility>

#include "types/buffer.hpp"

// A Snappy block is its decompressed size followed by elements: literals, and copies of earlier output. In column data,
// most elements are a few bytes long. As both buffers are padded, a short element takes one move of a fixed size, with
// no test of how much room is left.

namespace winnow {
namespace {

using Stride = std::array<uint8_t, 16>;
constexpr size_t kStride = sizeof(Stride);

/// The two lowest bits of an element's first byte.
enum ElementKind : uint8_t { kLiteral, kNearCopy, kCopy, kFarCopy };

/// The decoded first byte of a copy. Looking it up in a table spares a branch on its kind, which no CPU predicts.
struct CopyTag {
  uint32_t min_fast_offset;  ///< From this offset on, a single stride makes the whole copy.
  uint16_t offset_mask;      ///< Selects the offset's bits from the two bytes that follow.
  uint8_t offset_high;
  uint8_t length;
};

constexpr auto kCopyTags = [] {
  std::array<CopyTag, 256> tags{};
  for (unsigned byte = 0; byte < tags.size(); ++byte) {
    CopyTag& tag = tags[byte];
    const bool is_near = (byte & 3) == kNearCopy;
    tag.length = is_near ? (byte >> 2 & 7) + 4 : (byte >> 2) + 1;
    tag.offset_mask = is_near ? 0xFF : 0xFFFF;
    tag.offset_high = is_near ? byte >> 5 : 0;
    const bool is_never_fast = (byte & 3) == kFarCopy || tag.length > kStride;
    tag.min_fast_offset = is_never_fast ? std::numeric_limits<uint32_t>::max() : tag.length;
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

/// The input and output positions may overshoot their ends, by less than the padding. The block is then corrupt.
class SnappyDecoder {
 public:
  SnappyDecoder(std::string_view in, std::span<uint8_t> out)
      : in_(reinterpret_cast<const uint8_t*>(in.data())),
        in_end_(in_ + in.size()),
        out_start_(out.data()),
        out_(out_start_),
        out_end_(out_start_ + out.size()) {}

  bool Decode() {
    if (PlainSize() != room()) {
      return false;
    }
    while (in_ < in_end_ && out_ < out_end_) {
      const size_t byte = *in_;
      if ((byte & 3) == kLiteral ? !Literal((byte >> 2) + 1) : !Copy(byte)) {
        return false;
      }
    }
    return in_ == in_end_ && out_ == out_end_;
  }

 private:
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

  bool Literal(size_t length) {
    ++in_;
    if (length > kStride) [[unlikely]] {
      return LongLiteral(length);
    }
    Store(Load<Stride>(in_), out_);
    in_ += length;
    out_ += length;
    return true;
  }

  bool LongLiteral(size_t length) {
    constexpr size_t kLongestInTag = 60;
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

  bool Copy(size_t byte) {
    const size_t kind = byte & 3;
    const CopyTag tag = kCopyTags[byte];
    const size_t offset = (Load<uint16_t>(in_ + 1) & tag.offset_mask) | size_t{tag.offset_high} << 8;
    in_ += 1 + kind;
    if (offset < tag.min_fast_offset || offset > written()) [[unlikely]] {
      return CopySlowly(kind == kFarCopy ? FarOffset() : offset, tag.length);
    }
    Store(Load<Stride>(out_ - offset), out_);
    out_ += tag.length;
    return true;
  }

  /// A far offset has four bytes, of which `Copy` has stepped over only three.
  size_t FarOffset() { return Load<uint32_t>(++in_ - sizeof(uint32_t)); }

  bool CopySlowly(size_t offset, size_t length) {
    if (offset == 0 || offset > written() || length > room()) {
      return false;
    }
    if (offset >= kStride) {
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
};

}  // namespace

bool DecompressSnappy(std::string_view in, std::span<uint8_t> out) { return SnappyDecoder(in, out).Decode(); }

}  // namespace winnow
