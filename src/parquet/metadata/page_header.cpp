#include "parquet/metadata/page_header.hpp"

#include "parquet/metadata/thrift.hpp"

namespace winnow::parquet {
namespace {

/// A few run-length-encoded bytes can claim any count, so this limits what one page can make the reader allocate.
constexpr uint32_t kMaxValuesPerPage = uint32_t{1} << 28;

// clang-format off
void ReadDataHeader(ThriftReader& in, PageHeader& header) {
  in.Struct([&](int id) {
    switch (id) {
      case 1: header.value_count = in.Count(); break;
      case 2: header.encoding = in.Enumeration<Encoding>(); break;
      case 3: header.definition_encoding = in.Enumeration<Encoding>(); break;
      case 4: header.repetition_encoding = in.Enumeration<Encoding>(); break;
      case 5: header.statistics = Statistics::Read(in); break;
      default: break;
    }
  });
}

void ReadDataHeaderV2(ThriftReader& in, PageHeader& header) {
  in.Struct([&](int id) {
    switch (id) {
      case 1: header.value_count = in.Count(); break;
      case 4: header.encoding = in.Enumeration<Encoding>(); break;
      case 5: header.definition_bytes = in.Count(); break;
      case 6: header.repetition_bytes = in.Count(); break;
      case 7: header.is_compressed = in.Boolean(); break;
      case 8: header.statistics = Statistics::Read(in); break;
      default: break;
    }
  });
}

void ReadDictionaryHeader(ThriftReader& in, PageHeader& header) {
  in.Struct([&](int id) {
    switch (id) {
      case 1: header.value_count = in.Count(); break;
      case 2: header.encoding = in.Enumeration<Encoding>(); break;
      default: break;
    }
  });
}
// clang-format on

}  // namespace

PageHeader PageHeader::Read(std::string_view bytes) {
  PageHeader header;
  int required_fields = 0;
  PageType described = PageType::kIndex;
  ThriftReader in(bytes);
  in.Struct([&](int id) {
    // clang-format off
    switch (id) {
      case 1: ++required_fields; header.type = in.Enumeration<PageType>(); break;
      case 2: ++required_fields; header.uncompressed_size = in.Count(); break;
      case 3: ++required_fields; header.compressed_size = in.Count(); break;
      case 4: header.checksum = static_cast<uint32_t>(in.Integer()); break;
      case 5: described = PageType::kData; ReadDataHeader(in, header); break;
      case 7: described = PageType::kDictionary; ReadDictionaryHeader(in, header); break;
      case 8: described = PageType::kDataV2; ReadDataHeaderV2(in, header); break;
      default: break;
    }
    // clang-format on
  });
  Require(required_fields == 3 && described == header.type, "a page header is corrupt");
  Require(header.value_count <= kMaxValuesPerPage, "a page has over 2^28 values");
  header.header_size = in.position() - reinterpret_cast<const uint8_t*>(bytes.data());
  return header;
}

}  // namespace winnow::parquet
