#include <snappy.h>

#include <catch.hpp>
#include <optional>
#include <set>
#include <string>

#include "encoding/snappy_block.hpp"
#include "support.hpp"

namespace winnow::test {
namespace {

std::string LittleEndian(size_t value, size_t bytes) { return {reinterpret_cast<const char*>(&value), bytes}; }

/// A block with every form of element, also those that compressors don't write.
class RandomSnappyBlock {
 public:
  explicit RandomSnappyBlock(Random& random) : random_(random) {
    AddLiteral(1 + random.Below(20));
    for (size_t left = random.Below(random.OneIn(20) ? 2000 : 40); left > 0; --left) {
      if (const size_t literal = 1 + random.Below(7); random.OneIn(3)) {  // As in a column of 64-bit numbers.
        AddLiteral(literal);
        AddCopy(8 - literal);
      } else if (random.OneIn(3)) {
        AddLiteral(1 + random.Below(random.OneIn(4) ? 256 : 20));
      } else {
        AddCopy(1 + random.Below(random.OneIn(2) ? 64 : 18));
      }
    }
  }

  const std::string& plain() const { return plain_; }

  std::string Compressed() const {
    std::string size;
    size_t left = plain_.size();
    for (; left >= 0x80; left >>= 7) {
      size += LittleEndian(left | 0x80, 1);
    }
    return size + LittleEndian(left, 1) + elements_;
  }

 private:
  void AddLiteral(size_t length) {
    const size_t length_bytes = length > 60 || random_.OneIn(8) ? 1 + random_.Below(4) : 0;
    elements_ += LittleEndian((length_bytes == 0 ? length - 1 : 59 + length_bytes) << 2, 1);
    elements_ += LittleEndian(length - 1, length_bytes);
    for (size_t i = 0; i < length; ++i) {
      plain_ += static_cast<char>(random_.Bits());
      elements_ += plain_.back();
    }
  }

  void AddCopy(size_t length) {
    const size_t offset = 1 + random_.Below(std::min<size_t>(plain_.size(), random_.OneIn(2) ? 20 : 2047));
    if (length >= 4 && length < 12 && random_.OneIn(2)) {
      elements_ += LittleEndian(1 | (length - 4) << 2 | offset >> 8 << 5, 1) + LittleEndian(offset, 1);
    } else {
      const bool is_far = random_.OneIn(4);
      elements_ += LittleEndian((is_far ? 3 : 2) | (length - 1) << 2, 1) + LittleEndian(offset, is_far ? 4 : 2);
    }
    for (size_t i = 0; i < length; ++i) {
      plain_ += plain_[plain_.size() - offset];
    }
  }

  Random& random_;
  std::string plain_;
  std::string elements_;
};

/// All the decoders must agree.
std::optional<std::string> ByWinnow(const std::string& block, size_t size) {
  std::set<std::optional<std::string>> results;
  for (const auto decompress : {DecompressSnappy, DecompressSnappyPortably}) {
    for (const bool holds_text : {false, true}) {
      const Buffer out(Allocator::System(), size);
      const bool is_valid = decompress(BytesOf(block).view(), {out.data(), size}, holds_text);
      results.insert(is_valid ? std::optional(std::string(out.As<char>(), size)) : std::nullopt);
    }
  }
  REQUIRE(results.size() == 1);
  return *results.begin();
}

std::optional<std::string> ByLibrary(const std::string& block, size_t size) {
  std::string out(size, '\0');
  size_t stated = 0;
  const bool is_valid = duckdb_snappy::GetUncompressedLength(block.data(), block.size(), &stated) && stated == size &&
                        duckdb_snappy::RawUncompress(block.data(), block.size(), out.data());
  return is_valid ? std::optional(out) : std::nullopt;
}

TEST_CASE("Snappy blocks, whole or damaged, are read as the library reads them") {
  constexpr int kRounds = 3000;
  Random random(5);
  int refused = 0;
  for (int round = 0; round < kRounds; ++round) {
    const RandomSnappyBlock block(random);
    const size_t size = block.plain().size();
    std::string bytes = block.Compressed();
    REQUIRE(ByWinnow(bytes, size) == block.plain());
    REQUIRE_FALSE(ByWinnow(bytes, size - 1));
    REQUIRE_FALSE(ByWinnow(bytes + '\0', size));
    REQUIRE_FALSE(ByWinnow(bytes.substr(0, random.Below(bytes.size())), size));

    bytes[random.Below(bytes.size())] = static_cast<char>(random.OneIn(4) ? 0 : random.Bits());
    const auto damaged = ByWinnow(bytes, size);
    REQUIRE(damaged == ByLibrary(bytes, size));
    refused += damaged ? 0 : 1;
  }
  CHECK(refused > kRounds / 20);
}

}  // namespace
}  // namespace winnow::test
