#include "parquet/reader/data_page.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "encoding/deflate.hpp"
#include "filter/kernels/kernels.hpp"
#include "parquet/metadata/page_header.hpp"
#include "parquet/reader/codec.hpp"
#include "parquet/reader/encodings.hpp"
#include "parquet/reader/hybrid.hpp"

namespace winnow::parquet {
namespace {

/// Returns the bits of a mask's last word that `count` values use.
uint64_t LastWordOf(size_t count) { return ~uint64_t{0} >> (-count % 64); }

bool HasByteArrays(const Leaf& leaf) { return leaf.physical == PhysicalType::kByteArray; }

/// Parses the header, and leaves the page's body in `page`.
PageHeader TakeHeader(Bytes& page) {
  PageHeader header = PageHeader::Read(page.view());
  page = page.Slice(header.header_size, header.compressed_size);
  Require(!header.checksum || header.checksum == Crc32(page.view()), "a page doesn't match its checksum");
  return header;
}

/// Returns a mask of the levels that equal `level`. It compares eight at a time within a word.
Buffer MarkEqual(const Buffer& levels, size_t count, uint8_t level, Allocator& allocator) {
  constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
  Buffer mask(allocator, MaskWords(count) * sizeof(uint64_t));
  for (size_t byte = 0; byte < MaskWords(count) * sizeof(uint64_t); ++byte) {
    const uint64_t differences = Load<uint64_t>(levels.data() + 8 * byte) ^ (level * kOnes);
    const uint64_t are_zero = ~(((differences & (0x7F * kOnes)) + 0x7F * kOnes) | differences) & (0x80 * kOnes);
    mask.data()[byte] = static_cast<uint8_t>((are_zero * 0x0002'0408'1020'4081) >> 56);
  }
  mask.As<uint64_t>()[(count - 1) / 64] &= LastWordOf(count);
  return mask;
}

class PageDecoder {
 public:
  PageDecoder(const PageHeader& header, const ColumnChunk& chunk, Allocator& allocator)
      : header_(header), chunk_(chunk), leaf_(chunk.leaf), allocator_(allocator) {
    page_.entries = header.value_count;
    page_.max_definition = leaf_.max_definition;
  }

  DataPage Decode(const Bytes& body, const DictionarySource& dictionary) {
    const Bytes encoded = header_.type == PageType::kData ? DecodeLevelsV1(body) : DecodeLevelsV2(body);
    const size_t count = leaf_.type.id == TypeId::kNull ? DropValues() : CountValues();
    page_.is_dictionary_encoded = UsesDictionary(header_.encoding) && count > 0;
    if (page_.is_dictionary_encoded) {
      page_.values = dictionary();
      DecodeCodes(encoded, count);
    } else {
      page_.values = std::make_shared<PlainValues>(DecodeValues(leaf_, header_.encoding, encoded, count, allocator_));
      NumberValues();
    }
    if (page_.repetitions) {
      FindRowStarts();
    }
    return std::move(page_);
  }

 private:
  // Both return the bytes of the values.
  Bytes DecodeLevelsV1(const Bytes& body) {
    Bytes rest = Decompress(chunk_.codec, body, header_.uncompressed_size, allocator_, HasByteArrays(leaf_));
    if (leaf_.max_repetition > 0) {
      page_.repetitions = header_.repetition_encoding == Encoding::kBitPacked
                              ? DecodeBitPackedLevels(rest, leaf_.max_repetition, page_.entries, allocator_)
                              : Repetitions(TakeSized(rest));
    }
    if (leaf_.max_definition > 0 && header_.definition_encoding == Encoding::kBitPacked) {
      SetDefinitions(DecodeBitPackedLevels(rest, leaf_.max_definition, page_.entries, allocator_));
    } else if (leaf_.max_definition > 0) {
      DecodeDefinitions(TakeSized(rest));
    }
    return rest;
  }

  Bytes DecodeLevelsV2(Bytes body) {
    const size_t level_bytes = size_t{header_.repetition_bytes} + header_.definition_bytes;
    Require(level_bytes <= header_.uncompressed_size, "a page's levels are larger than the page");
    const Bytes repetitions = body.Take(header_.repetition_bytes);
    const Bytes definitions = body.Take(header_.definition_bytes);
    if (leaf_.max_repetition > 0) {
      page_.repetitions = Repetitions(repetitions);
    }
    if (leaf_.max_definition > 0) {
      DecodeDefinitions(definitions);
    }
    const Codec codec = header_.is_compressed ? chunk_.codec : Codec::kNone;
    return Decompress(codec, body, header_.uncompressed_size - level_bytes, allocator_, HasByteArrays(leaf_));
  }

  Buffer Repetitions(const Bytes& encoded) {
    return DecodeSmallHybrid(encoded, leaf_.max_repetition, page_.entries, allocator_);
  }

  void DecodeDefinitions(const Bytes& encoded) {
    if (IsOneRun(encoded, leaf_.max_definition, page_.entries)) {
      return;
    }
    if (leaf_.max_definition == 1 && leaf_.max_repetition == 0) {
      page_.validity = DecodeHybridBits(encoded, page_.entries, allocator_);
    } else {
      SetDefinitions(DecodeSmallHybrid(encoded, leaf_.max_definition, page_.entries, allocator_));
    }
  }

  void SetDefinitions(Buffer levels) {
    page_.validity = MarkEqual(levels, page_.entries, leaf_.max_definition, allocator_);
    page_.definitions = std::move(levels);
  }

  /// A column of the NULL type may have values all the same, as parquet-java gives that type to an INTERVAL. The
  /// levels stay, for the structs and lists around it. Returns how many values are left.
  size_t DropValues() {
    Buffer levels(allocator_, page_.entries);
    for (size_t entry = 0; entry < page_.entries; ++entry) {
      levels.data()[entry] = page_.Definition(entry);
    }
    page_.definitions = std::move(levels);
    page_.validity = Buffer(allocator_, MaskWords(page_.entries) * sizeof(uint64_t));
    std::fill_n(page_.validity.data(), page_.validity.size(), 0);
    return 0;
  }

  size_t CountValues() {
    if (!page_.validity) {
      return page_.entries;
    }
    size_t count = 0;
    for (const uint64_t word : std::span(page_.validity.As<uint64_t>(), MaskWords(page_.entries))) {
      count += std::popcount(word);
    }
    if (count == page_.entries) {
      page_.validity = {};
      page_.definitions = {};
    }
    return count;
  }

  void DecodeCodes(Bytes encoded, size_t count) {
    const unsigned width = *encoded.Take(1).data();
    page_.slots = Buffer(allocator_, page_.entries * sizeof(uint32_t));
    // The codes are decoded at the buffer's end, so that they can be spread over the NULLs in place.
    uint32_t* codes = page_.slots.As<uint32_t>() + (page_.entries - count);
    Require(DecodeHybrid(encoded, width, count, codes) < page_.values->count, "a dictionary code is out of range");
    if (page_.validity) {
      ActiveKernels().expand(page_.validity.As<uint64_t>(), page_.entries, codes, page_.slots.As<uint32_t>());
    }
  }

  void NumberValues() {
    if (page_.validity) {
      page_.slots = Buffer(allocator_, page_.entries * sizeof(uint32_t));
      ActiveKernels().expand(page_.validity.As<uint64_t>(), page_.entries, nullptr, page_.slots.As<uint32_t>());
    }
  }

  void FindRowStarts() {
    const uint8_t* levels = page_.repetitions.data();
    const size_t rows = std::count(levels, levels + page_.entries, uint8_t{0});
    Require(rows <= chunk_.rows, "a page has more rows than its row group");
    page_.row_starts = Buffer(allocator_, rows * sizeof(uint32_t));
    auto* next = page_.row_starts.As<uint32_t>();
    for (uint32_t entry = 0, entries = page_.entries; entry < entries; ++entry) {
      *next = entry;  // After the last row, this store lands in the padding.
      next += static_cast<size_t>(levels[entry] == 0);
    }
  }

  const PageHeader& header_;
  const ColumnChunk& chunk_;
  const Leaf& leaf_;
  Allocator& allocator_;
  DataPage page_;
};

}  // namespace

RowSet DataPage::Slots(RowSet of_entries, PositionBatch& scratch) const {
  if (!slots) {
    return of_entries;
  }
  if (of_entries.is_run()) {
    return RowSet::List(slots.As<uint32_t>() + of_entries.front(), of_entries.size());
  }
  ActiveKernels().gather32(slots.data(), of_entries.list(), of_entries.size(),
                           reinterpret_cast<uint8_t*>(scratch.data()));
  return RowSet::List(scratch.data(), of_entries.size());
}

BatchMask DataPage::Nulls(RowSet of_entries) const {
  const std::span<const uint64_t> all(validity.As<uint64_t>(), MaskWords(entries));
  BatchMask mask{};
  if (!of_entries.is_run()) {
    ActiveKernels().look_up(all, of_entries.list(), of_entries.size(), mask.data());
  }
  for (size_t word = 0; word < MaskWords(of_entries.size()); ++word) {
    if (of_entries.is_run()) {
      const size_t first = of_entries.front() + word * 64;
      mask[word] = static_cast<uint64_t>(Load<UInt128>(validity.data() + first / 64 * 8) >> (first % 64));
    }
    mask[word] = ~mask[word] & ((word + 1) * 64 < of_entries.size() ? ~uint64_t{0} : LastWordOf(of_entries.size()));
  }
  return mask;
}

DataPage DecodeDataPage(Bytes page, const ColumnChunk& chunk, std::optional<uint32_t> entries,
                        const DictionarySource& dictionary, Allocator& allocator) {
  const PageHeader header = TakeHeader(page);
  Require(HoldsRows(header.type), "the page index points at a page that holds no rows");
  Require(header.value_count > 0 && std::cmp_less_equal(header.value_count, chunk.value_count) &&
              header.value_count == entries.value_or(header.value_count),
          "a page's count of values doesn't match its chunk");
  return PageDecoder(header, chunk, allocator).Decode(page, dictionary);
}

PlainValues DecodeDictionaryPage(Bytes page, const ColumnChunk& chunk, Allocator& allocator) {
  const PageHeader header = TakeHeader(page);
  Require(header.type == PageType::kDictionary, "a dictionary-encoded column has no dictionary");
  Require(header.encoding == Encoding::kPlain || UsesDictionary(header.encoding), "a dictionary is not plain-encoded");
  const Bytes values = Decompress(chunk.codec, page, header.uncompressed_size, allocator, HasByteArrays(chunk.leaf));
  return DecodeValues(chunk.leaf, Encoding::kPlain, values, header.value_count, allocator);
}

}  // namespace winnow::parquet
