#include "index/postings.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "index/record.hpp"

namespace winnow::index {
namespace {

/// A block then takes about 1 KB. With fewer postings, its place in the directory and its checksum would weigh more,
/// and with more it would take longer to decode than to read.
constexpr uint64_t kPostingsInBlock = 512;

uint64_t LowBits(uint64_t number, unsigned bits) { return number & ((uint64_t{1} << bits) - 1); }

/// Returns the best Rice parameter for the gaps between `count` random numbers below `range`.
unsigned RiceBitsFor(uint64_t range, uint64_t count) {
  return static_cast<unsigned>(std::bit_width(range / count | 1)) - 1;
}

unsigned BitsOfZone(uint32_t zones) { return static_cast<unsigned>(std::bit_width(std::max(zones, 1U) - 1)); }

/// It stores a whole word for each write, as a branch on whether the word is full could not be predicted.
class BitWriter {
 public:
  /// Writes up to 56 bits.
  [[gnu::always_inline]] void Bits(uint64_t value, unsigned count) {
    if (size_ + sizeof(pending_) > bytes_.size()) [[unlikely]] {
      bytes_.resize(2 * bytes_.size());
    }
    pending_ |= value << held_;
    held_ += count;
    std::memcpy(bytes_.data() + size_, &pending_, sizeof(pending_));
    size_ += held_ / 8;
    pending_ >>= held_ / 8 * 8;
    held_ %= 8;
  }

  void Unary(uint64_t zeros) { Rice(zeros, 0); }

  [[gnu::always_inline]] void Rice(uint64_t value, unsigned bits) {
    constexpr unsigned kZerosAtOnce = 24;
    uint64_t zeros = value >> bits;
    for (; zeros >= kZerosAtOnce; zeros -= kZerosAtOnce) {
      Bits(0, kZerosAtOnce);
    }
    Bits((LowBits(value, bits) << 1 | 1) << zeros, static_cast<unsigned>(zeros) + 1 + bits);
  }

  std::string Finish() const { return {bytes_.data(), size_ + (held_ + 7) / 8}; }

 private:
  std::vector<char> bytes_ = std::vector<char>(4 * kPostingsInBlock);
  size_t size_ = 0;
  uint64_t pending_ = 0;
  unsigned held_ = 0;
};

class BitReader {
 public:
  explicit BitReader(std::string_view bytes)
      : data_(reinterpret_cast<const uint8_t*>(bytes.data())), end_(8 * bytes.size()) {}

  uint64_t Bits(unsigned count) {
    const uint64_t value = LowBits(Peek(), count);
    next_ += count;
    return value;
  }

  uint64_t Unary() {
    uint64_t zeros = 0;
    for (; static_cast<uint32_t>(Peek()) == 0; zeros += 32) {
      next_ += 32;
    }
    const auto more = static_cast<unsigned>(std::countr_zero(Peek()));
    next_ += more + 1;
    return zeros + more;
  }

  [[gnu::always_inline]] uint64_t Rice(unsigned bits) {
    const uint64_t high = Unary();
    Require(high >> (32 - bits) == 0, "a gap between postings is too large");
    return high << bits | Bits(bits);
  }

 private:
  uint64_t Peek() const {
    Require(next_ <= end_, "a block of postings is cut short");
    return Load<uint64_t>(data_ + next_ / 8) >> next_ % 8;
  }

  const uint8_t* data_;
  uint64_t end_;
  uint64_t next_ = 0;
};

}  // namespace

std::vector<uint32_t> FirstZonesOf(const parquet::Footer& footer) {
  std::vector<uint32_t> zones{0};
  for (const parquet::Footer::RowGroup& row_group : footer.row_groups()) {
    zones.push_back(zones.back() + CountZones(row_group.rows));
  }
  return zones;
}

PostingBlocks PostingBlocks::For(uint64_t postings, uint32_t zones) {
  return {.bits = std::min(kMaxBits, static_cast<unsigned>(std::bit_width(postings / kPostingsInBlock))),
          .zones = zones};
}

std::string PostingBlocks::Encode(uint64_t block, std::span<const Posting> postings) const {
  uint32_t terms = 0;
  for (size_t i = 0; i < postings.size(); ++i) {
    terms += static_cast<uint32_t>(i == 0 || TermOf(postings[i]) != TermOf(postings[i - 1]));
  }
  BitWriter out;
  out.Bits(terms, 32);
  const unsigned bits_of_zone = BitsOfZone(zones);
  const unsigned term_bits = RiceBitsFor(FirstTermOf(1), terms + 1);
  uint64_t next_term = FirstTermOf(block);
  for (size_t first = 0, end = 0; first < postings.size(); first = end) {
    const Term term = TermOf(postings[first]);
    while (end < postings.size() && TermOf(postings[end]) == term) {
      ++end;
    }
    out.Rice(term - std::exchange(next_term, uint64_t{term} + 1), term_bits);
    const size_t count = end - first;
    if (count == 1) {
      out.Rice(ZoneOf(postings[first]), bits_of_zone);  // Its unary part is that of the count.
      continue;
    }
    const unsigned count_bits = RiceBitsFor(count, 1);
    out.Unary(count_bits);
    out.Bits(LowBits(count, count_bits), count_bits);
    const unsigned zone_bits = RiceBitsFor(zones, count);
    uint32_t next_zone = 0;
    for (const Posting posting : postings.subspan(first, count)) {
      out.Rice(ZoneOf(posting) - std::exchange(next_zone, ZoneOf(posting) + 1), zone_bits);
    }
  }
  return out.Finish();
}

void PostingBlocks::Decode(uint64_t block, std::string_view bytes, TermRange wanted, std::vector<Posting>& out) const {
  const uint64_t terms = RecordReader(bytes).Fixed<uint32_t>();
  BitReader in(bytes.substr(sizeof(uint32_t)));
  const unsigned term_bits = RiceBitsFor(FirstTermOf(1), terms + 1);
  uint64_t term = FirstTermOf(block);
  for (uint64_t i = 0; i < terms; ++i, ++term) {
    term += in.Rice(term_bits);
    Require(term < FirstTermOf(block + 1), "a term lies outside its block");
    if (term >= wanted.end) {
      return;
    }
    const uint64_t count_bits = in.Unary();
    Require(count_bits < 32, "a term has too many zones");
    const uint64_t count = uint64_t{1} << count_bits | in.Bits(static_cast<unsigned>(count_bits));
    const unsigned zone_bits = count == 1 ? BitsOfZone(zones) : RiceBitsFor(zones, count);
    for (uint64_t done = 0, zone = 0; done < count; ++done, ++zone) {
      zone += count == 1 ? in.Bits(zone_bits) : in.Rice(zone_bits);
      Require(zone < zones, "a posting names a zone that doesn't exist");
      if (term >= wanted.first) {
        out.push_back(MakePosting(static_cast<Term>(term), static_cast<uint32_t>(zone)));
      }
    }
  }
}

}  // namespace winnow::index
