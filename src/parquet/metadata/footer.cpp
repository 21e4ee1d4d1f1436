#include "parquet/metadata/footer.hpp"

#include <common/xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <string_view>
#include <utility>

#include "parquet/metadata/thrift.hpp"
#include "parquet/read_context.hpp"

namespace winnow::parquet {
namespace {

constexpr uint64_t kMagicSize = 4;
constexpr uint64_t kTrailerSize = 8;  // The footer's size, and the magic number.
/// The size of the first read of a local file. It is small, as a second read is cheap if the footer is larger.
constexpr uint64_t kUsualFooterSize = 4096;
constexpr uint64_t kMaxFooterSize = uint64_t{1} << 30;

/// The known orders are the type's own, and IEEE 754's total order, which agrees with it on all but NaN.
bool IsKnownOrder(int member) { return member == 1 || member == 2; }

Footer::SortingColumn ReadSortingColumn(ThriftReader& in) {
  Footer::SortingColumn column;
  in.Struct([&](int id) {
    if (id == 1) {
      column.leaf = static_cast<size_t>(in.Integer());
    } else if (id == 2) {
      column.descending = in.Boolean();
    }
  });
  return column;
}

}  // namespace

std::shared_ptr<const Footer> Footer::Read(InputFile& file, SchemaPool& schemas, uint64_t likely_size) {
  const uint64_t size = file.size();
  Require(size >= kMagicSize + kTrailerSize, "it is too small to be a Parquet file");
  const ReadContext context{.file = file, .allocator = Allocator::System()};
  ByteWindow window(context);

  // On an object store a second request costs more than spare bytes do. So the guess grows with the file and with the
  // last footer, up to the cost of four requests.
  const uint64_t generous =
      std::clamp(std::max(size / 256, likely_size + likely_size / 4), kRemoteRequestCost / 32, 4 * kRemoteRequestCost);
  const uint64_t guess = std::min(size, file.is_remote() ? generous : kUsualFooterSize);
  const Bytes trailer =
      window.Read({.offset = size - kTrailerSize, .size = kTrailerSize}, {.offset = size - guess, .size = guess});
  if (trailer.view().ends_with("PARE")) {
    throw Unsupported("it is encrypted");
  }
  Require(trailer.view().ends_with("PAR1"),
          "it does not end in Parquet's magic bytes: it is cut short, or not Parquet");
  const uint64_t footer_size = Load<uint32_t>(trailer.data());
  Require(footer_size <= size - kMagicSize - kTrailerSize, "its footer claims to be larger than the file");
  Require(footer_size <= kMaxFooterSize, "its footer is larger than 1 GiB");
  const Bytes bytes = window.Read({.offset = size - kTrailerSize - footer_size, .size = footer_size});
  try {
    return std::make_shared<const Footer>(std::string(bytes.view()), schemas);
  } catch (const FormatError& error) {
    throw FormatError(std::string("its footer is corrupt: ") + error.what());
  }
}

Footer::Footer(std::string bytes, SchemaPool& schemas) : bytes_(std::move(bytes)) {
  std::vector<size_t> chunk_counts;
  ThriftReader in(bytes_);
  in.Struct([&](int id) {
    switch (id) {
      case 2:
        listed_schema_ = in.BytesOf([&] { schema_ = schemas.Read(in); });
        break;
      case 4:
        listed_row_groups_ = in.BytesOf([&] { in.List([&] { ReadRowGroup(in, chunk_counts); }); });
        break;
      case 5:
        properties_ = in.Skip();
        break;
      case 6:
        created_by_ = in.Binary();
        writer_ = Writer(created_by_);
        break;
      case 7:
        in.List([&] { has_unknown_order_.push_back(!IsKnownOrder(in.Union())); });
        break;
      case 8:
        throw Unsupported("it is encrypted");
      default:
        break;
    }
  });
  Require(schema_ != nullptr && !listed_row_groups_.empty(), "the schema or the list of row groups is missing");
  const size_t leaves = schema_->leaves().size();
  Require(std::ranges::all_of(chunk_counts, [&](size_t count) { return count == leaves; }),
          "a row group's columns don't match the schema");
  has_unknown_order_.resize(leaves);
  chunks_ = std::vector<Lazy<ColumnChunk>>(chunk_offsets_.size());
  // A schema that files share is charged to the first of them.
  const size_t of_schema = schema_.use_count() == 1 ? leaves * 2 * (sizeof(Leaf) + sizeof(Field)) : 0;
  memory_used_ = sizeof(Footer) + bytes_.size() + of_schema + row_groups_.capacity() * sizeof(RowGroup) +
                 chunk_offsets_.capacity() * sizeof(uint32_t) + chunks_.size() * sizeof(Lazy<ColumnChunk>);
}

void Footer::ReadRowGroup(ThriftReader& in, std::vector<size_t>& chunk_counts) {
  const size_t chunks_before = chunk_offsets_.size();
  int64_t rows = -1;
  std::vector<SortingColumn> sorted_by;
  in.Struct([&](int id) {
    if (id == 1) {
      in.List([&] { chunk_offsets_.push_back(static_cast<uint32_t>(in.Skip().data() - bytes_.data())); });
    } else if (id == 3) {
      rows = in.Integer();
    } else if (id == 4) {
      in.List([&] { sorted_by.push_back(ReadSortingColumn(in)); });
    }
  });
  Require(rows >= 0, "a row group has no valid row count");
  if (rows > std::numeric_limits<int32_t>::max() || row_groups_.size() == kMaxRowGroups) {
    throw Unsupported("it has over 2^20 row groups, or one of 2^31 rows");
  }
  chunk_counts.push_back(chunk_offsets_.size() - chunks_before);
  row_groups_.push_back({.first_row = rows_, .rows = static_cast<uint32_t>(rows), .sorted_by = std::move(sorted_by)});
  rows_ += rows;
}

std::optional<std::string_view> Footer::Property(std::string_view key) const {
  std::optional<std::string_view> found;
  if (!properties_.empty()) {
    ThriftReader in = ThriftReader::OfList(properties_);
    in.List([&] {
      std::array<std::string_view, 2> pair;
      in.Struct([&](int id) {
        if (id == 1 || id == 2) {
          pair.at(id - 1) = in.Binary();
        }
      });
      found = pair[0] == key ? pair[1] : found;
    });
  }
  return found;
}

uint64_t Footer::LayoutDigest() const {
  uint64_t digest = 0;
  for (const std::string_view part : {listed_schema_, created_by_, properties_}) {
    digest = XXH64(part.data(), part.size(), digest);
  }
  return digest;
}

std::string Footer::FileWithoutRowGroups() const {
  const size_t start = listed_row_groups_.data() - bytes_.data();
  const std::string footer =
      bytes_.substr(0, start) + ThriftReader::kEmptyListOfStructs + bytes_.substr(start + listed_row_groups_.size());
  const auto size = std::bit_cast<std::array<char, 4>>(static_cast<uint32_t>(footer.size()));
  return "PAR1" + footer + std::string(size.data(), size.size()) + "PAR1";
}

const ColumnChunk& Footer::Chunk(size_t row_group, size_t leaf) const {
  const size_t index = row_group * schema_->leaves().size() + leaf;
  return chunks_[index].Get([&] {
    return ColumnChunk(std::string_view(bytes_).substr(chunk_offsets_[index]),
                       {.leaf = schema_->leaves()[leaf],
                        .rows = row_groups_[row_group].rows,
                        .has_known_order = !has_unknown_order_[leaf],
                        .writer = writer_,
                        .memory_used = memory_used_});
  });
}

}  // namespace winnow::parquet
