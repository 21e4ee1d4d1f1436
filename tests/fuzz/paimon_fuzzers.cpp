#include <bit>
#include <string>
#include <vector>

#include "encoding/avro.hpp"
#include "encoding/deflate.hpp"
#include "formats/paimon/metadata/binary_row.hpp"
#include "formats/paimon/metadata/manifest.hpp"
#include "formats/roaring_vector.hpp"
#include "fuzzers.hpp"

namespace winnow::fuzz {
namespace {

const std::vector<paimon::DataType>& PaimonTypes() {
  static const std::vector<paimon::DataType> types = {
      {.id = TypeId::kBoolean},
      {.id = TypeId::kInt8},
      {.id = TypeId::kInt16},
      {.id = TypeId::kInt32},
      {.id = TypeId::kInt64},
      {.id = TypeId::kFloat},
      {.id = TypeId::kDouble},
      {.id = TypeId::kDate},
      {.id = TypeId::kTime},
      {.id = TypeId::kText},
      {.id = TypeId::kBinary},
      {.id = TypeId::kList},
      {.id = TypeId::kDecimal, .precision = 18, .scale = 2},
      {.id = TypeId::kDecimal, .precision = 38, .scale = 2},
      {.id = TypeId::kTimestamp, .precision = 3},
      {.id = TypeId::kTimestampTz, .precision = 6},
      {.id = TypeId::kTimestampNanos, .precision = 9},
  };
  return types;
}

std::vector<paimon::DataField> TakeFields(Input& in) {
  std::vector<paimon::DataField> fields(in.Take<uint8_t>());
  for (paimon::DataField& field : fields) {
    field.type = PaimonTypes()[in.Take<uint8_t>() % PaimonTypes().size()];
  }
  return fields;
}

void AppendBigEndian(uint32_t number, std::string& to) {
  number = __builtin_bswap32(number);
  to.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

void MarkRows(std::string_view entry, uint64_t rows) {
  RowMask deleted;
  uint64_t count = MarkDeletedRows(entry, rows, deleted);
  for (const uint64_t word : deleted) {
    count -= std::popcount(word);
  }
  Promised(count == 0, "the count is that of the rows marked");
}

}  // namespace

void FuzzAvro(std::string_view input) {
  Input in(input);
  const auto kind = in.Take<uint8_t>() % 4;
  const paimon::ManifestInfo info{.name = {},
                                  .added_files = in.Take<uint8_t>(),
                                  .partitions = {},
                                  .buckets = {},
                                  .levels = {},
                                  .min_row_id = {},
                                  .max_row_id = {}};
  const std::vector<paimon::DataField> partition_keys = TakeFields(in);
  if (kind == 0) {
    ReadAvro(in.rest(), [](const AvroValue& /*record*/) {});
  } else if (kind == 1) {
    paimon::ManifestList::Parse(in.rest());
  } else if (kind == 2) {
    paimon::Manifest::Parse(in.rest(), info, partition_keys);
  } else {
    paimon::IndexManifest::Parse(in.rest());
  }
}

void FuzzBinaryRow(std::string_view input) {
  Input in(input);
  const std::vector<paimon::DataField> fields = TakeFields(in);
  const paimon::BinaryRow row(in.rest());
  const paimon::Stats stats{.min = std::string(in.rest()), .max = std::string(in.rest()), .null_counts = {0, 1}};
  for (size_t i = 0; i < fields.size(); ++i) {
    const paimon::DataType& type = fields[i].type;
    const Cell cell = paimon::ToCell(row.At(i, type));
    Promised(paimon::ToCell(paimon::ToDatum(type, cell)) == cell, "a value survives as a cell");
    stats.Bounds(i, fields.size(), type, 1);
  }
  row.All(fields);
}

void FuzzDeletionVector(std::string_view input) {
  Input in(input);
  const uint64_t rows = in.Take<uint32_t>() % (1U << 18);
  Accepts([&] { MarkRows(in.rest(), rows); });

  std::string framed;  // Mutations would seldom get past the checksum.
  AppendBigEndian(static_cast<uint32_t>(in.rest().size()), framed);
  AppendBigEndian(Crc32(in.rest()), framed.append(in.rest()));
  MarkRows(framed, rows);
}

}  // namespace winnow::fuzz
