#include <common/xxhash.h>

#include <memory>
#include <string>
#include <vector>

#include "filter/runtime/runtime_probe.hpp"
#include "fuzzers.hpp"

namespace winnow::fuzz {
namespace {

/// Which of a few keys pass.
std::vector<uint32_t> Probe(const RuntimeFilter& filter) {
  std::vector<ColumnType> types;
  std::vector<ColumnBatch> keys(filter.columns.size());
  for (const RuntimeFilter::Column& column : filter.columns) {
    const Storage storage = StorageOf(column.type);
    const auto cells = storage == Storage::kString
                           ? std::vector<Cell>{std::nullopt, "", "a", "longer than twelve bytes"}
                           : std::vector<Cell>{std::nullopt, Int128{0}, Int128{1}, Int128{100}};
    WriteCells(storage, cells, keys[types.size()]);
    types.push_back(column.type);
  }
  PositionBatch passing;
  const RuntimeProbe probe(std::make_shared<const RuntimeFilter>(filter), types);
  return {passing.begin(), passing.begin() + probe.Select(keys, RowSet::Run(0, keys[0].size()), passing.data())};
}

}  // namespace

void FuzzRuntimeFilter(std::string_view input) {
  Accepts([&] { RuntimeFilter::FromBytes(input); });

  const uint64_t checksum = XXH64(input.data(), input.size(), 0);  // Mutations would seldom get past it.
  const std::string bytes = std::string(input).append(reinterpret_cast<const char*>(&checksum), sizeof(checksum));
  const RuntimeFilter filter = RuntimeFilter::FromBytes(bytes);
  Promised(filter.ToBytes() == bytes, "a filter has one form in bytes");
  Promised(Probe(RuntimeFilter::Merge(filter, filter)) == Probe(filter), "a merge with itself changes nothing");
}

}  // namespace winnow::fuzz
