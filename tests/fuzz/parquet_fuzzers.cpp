#include <snappy.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "core/memory_scan.hpp"
#include "fuzzers.hpp"
#include "parquet/metadata/bloom_filter.hpp"
#include "parquet/metadata/page_index.hpp"
#include "parquet/reader/chunk_reader.hpp"
#include "parquet/reader/codec.hpp"
#include "parquet/reader/column_matcher.hpp"
#include "parquet/reader/conversion.hpp"
#include "parquet/reader/encodings.hpp"
#include "parquet/reader/hybrid.hpp"
#include "prune/condition.hpp"

namespace winnow::fuzz {
namespace {

using namespace parquet;

/// Small, as filling memory is slow and reaches no more code.
constexpr size_t kMemoryLimit = size_t{1} << 20;

Leaf TakeLeaf(Input& in) {
  ThriftReader thrift(in.rest());
  Leaf leaf{.element = SchemaElement::Read(thrift), .type = {}};
  in.Skip(reinterpret_cast<const char*>(thrift.position()) - in.rest().data());
  leaf.type = leaf.element.LeafType();
  Require(leaf.type.id != TypeId::kOther, "no scan reads such a leaf");
  leaf.physical = leaf.element.physical.value_or(leaf.physical);
  leaf.max_definition = in.Take<uint8_t>();
  leaf.max_repetition = std::min(in.Take<uint8_t>(), leaf.max_definition);
  return leaf;
}

/// A column chunk without a footer. Its description comes first in the input, and its file is the rest.
struct LoneChunk {
  explicit LoneChunk(Input& in)
      : leaf(TakeLeaf(in)),
        chunk({"\0", 1}, {.leaf = leaf, .rows = 0, .has_known_order = true, .writer = {}, .memory_used = memory_used}) {
    chunk.trust.is_trusted = true;
    chunk.lists_dictionary = true;
    chunk.codec = static_cast<Codec>(in.Take<uint8_t>());
    chunk.rows = 1 + in.Take<uint32_t>() % ((1U << 31) - 1);
    chunk.value_count = int64_t{chunk.rows} + in.Take<uint32_t>();
    file = test::MemoryFile(in.rest());
    chunk.range = {.size = file.size()};
  }

  Leaf leaf;
  std::atomic<size_t> memory_used = 0;
  ColumnChunk chunk;
  test::MemoryFile file{{}};
  test::CappedAllocator allocator{kMemoryLimit};
  ReadContext context{.file = file, .allocator = allocator};
};

void CheckBounds(const ColumnBounds& bounds) {
  Promised(!bounds.lower || !bounds.upper || bounds.lower <= bounds.upper, "bounds are in order");
}

void CheckDirectory(const PageDirectory& directory, const ColumnChunk& chunk) {
  const std::vector<uint32_t>& rows = directory.first_rows;
  Promised(rows.empty() || (rows.size() == directory.pages.size() + 1 && rows.front() == 0 &&
                            rows.back() == chunk.rows && std::ranges::is_sorted(rows, std::less_equal())),
           "each row is in one page");
  std::ranges::for_each(directory.header_bounds, CheckBounds);
}

uint64_t EndOfLastPage(std::string_view offset_index) {
  uint64_t end = 0;
  ThriftReader in(offset_index);
  in.Struct([&](int list) {
    if (list == 1) {
      in.List([&] {
        end = 0;
        in.Struct([&](int id) { end += id <= 2 ? static_cast<uint32_t>(in.Integer()) : 0; });
      });
    }
  });
  return end;
}

/// Lets the sanitizer see whether strings point at live memory.
void TouchStrings(const uint8_t* values, size_t count) {
  [[maybe_unused]] volatile char touched = 0;
  for (size_t i = 0; i < count; ++i) {
    if (const std::string_view text = StringRef::View(values + i * sizeof(StringRef)); !text.empty()) {
      touched = text.front();
      touched = text.back();
    }
  }
}

void ConvertValues(const Leaf& leaf, const PlainValues& values, RowSet positions) {
  if (values.count == 0 || leaf.type.id == TypeId::kNull) {
    return;
  }
  for (const TypeId other : {TypeId::kOther, TypeId::kInt64, TypeId::kDouble, TypeId::kTimestampNanos}) {
    if (const auto conversion =
            Conversion::AsDeclared(leaf, other == TypeId::kOther ? leaf.type : ColumnType{.id = other})) {
      const Buffer out(Allocator::System(), positions.size() * conversion->width());
      conversion->Apply(values, positions, out.data());
      TouchStrings(out.data(), conversion->storage() == Storage::kString ? positions.size() : 0);
    }
  }
}

/// The last values are those nearest to the end of their buffer.
RowSet LastOf(size_t count) { return RowSet::Run(0, count).Slice(count - std::min<size_t>(count, 100), 100); }

void DecodePages(LoneChunk& lone) {
  ChunkReader reader(lone.chunk, lone.context);
  for (uint32_t row = 0; row < lone.chunk.rows;) {
    const auto [page, index, rows] = reader.PageOf(row);
    PositionBatch scratch;
    ConvertValues(lone.leaf, *page->values, page->Slots(LastOf(page->entries), scratch));
    row = rows.end;
    reader.KeepOnly({.first = row, .end = row});
  }
}

Bytes PaddedCopy(std::string_view bytes) {
  Buffer buffer(Allocator::System(), bytes.size());
  bytes.copy(buffer.As<char>(), bytes.size());
  return Bytes(std::move(buffer));
}

void CheckCodec(Codec codec, const Bytes& compressed, size_t size, Allocator& allocator) {
  const Bytes plain = Decompress(codec, compressed, size, allocator, /*holds_text=*/size % 2 == 1);
  Promised(plain.size() == size, "the size is exact");
  if (codec == Codec::kSnappy && size > 0) {
    std::string truth;
    const std::string_view block = compressed.view();
    Promised(duckdb_snappy::Uncompress(block.data(), block.size(), &truth) && truth == plain.view(),
             "Snappy's library reads the same");
  }
}

void CheckLevels(const Buffer& levels, uint8_t largest) {
  const RowSet last = LastOf(levels.size());
  last.ForEach([&](size_t /*i*/, size_t at) { Promised(levels.data()[at] <= largest, "levels are in range"); });
}

void CheckBits(const Bytes& encoded, size_t count, Allocator& allocator) {
  const Buffer mask = DecodeHybridBits(encoded, count, allocator);
  const Buffer levels = DecodeSmallHybrid(encoded, 1, count, allocator);
  LastOf(count).ForEach([&](size_t /*i*/, size_t at) {
    Promised(levels.data()[at] == static_cast<uint8_t>(GetBit(mask.As<uint64_t>(), at)), "bits and bytes agree");
  });
}

Scalar SomeValueOf(const ColumnType& type, uint8_t choice) {
  return StorageOf(type) == Storage::kString ? Scalar("text " + std::to_string(choice % 8)) : Int128{choice % 8};
}

ScanRequest TakeDemands(ScanRequest request, Input& in) {
  const size_t filtered = in.Take<uint8_t>();
  const auto comparison = static_cast<Comparison>(in.Take<uint8_t>() % 6);
  const auto constant = in.Take<uint8_t>();
  if (filtered < request.columns.size() && request.columns[filtered].type.is_ordered()) {
    const Scalar value = SomeValueOf(request.columns[filtered].type, constant);
    request.filters.push_back(
        {.predicate = Condition::Compare(filtered, comparison, value).is_true, .columns = {filtered}});
  }
  const size_t key = in.Take<uint8_t>();
  const auto flags = in.Take<uint8_t>();
  if (key < request.columns.size() && request.columns[key].type.is_ordered()) {
    request.top_n = {.order = SortOrder({{.storage = StorageOf(request.columns[key].type),
                                          .descending = (flags & 1) != 0,
                                          .nulls_first = (flags & 2) != 0}}),
                     .columns = {key},
                     .count = 1U + flags / 16,
                     .keeps_ties = (flags & 4) != 0,
                     .is_sorted = (flags & 8) != 0};
  }
  return request;
}

/// Follows what a host would, without a check of its own.
void CheckColumn(const ColumnType& type, test::HeapColumn& column, size_t count) {
  Promised(count <= column.size(), "a column has a value for each row");
  if (type.id == TypeId::kStruct) {
    for (size_t i = 0; i < type.children.size(); ++i) {
      CheckColumn(type.children[i], column.Child(i), count);
    }
  } else if (type.is_nested()) {
    size_t elements = 0;
    for (size_t row = 0; row < count; ++row) {
      const auto list = Load<ListEntry>(column.Values() + row * sizeof(ListEntry));
      elements = std::max<size_t>(elements, list.offset + list.length);
    }
    CheckColumn(type.children[0], column.Child(0), elements);
  } else if (StorageOf(type) == Storage::kString) {
    TouchStrings(column.Values(), count);
  }
}

}  // namespace

void FuzzFooter(std::string_view input) {
  const auto size = static_cast<uint32_t>(input.size());
  const std::string bytes =
      "PAR1" + std::string(input) + std::string(reinterpret_cast<const char*>(&size), sizeof(size)) + "PAR1";
  test::MemoryFile file(bytes);
  SchemaPool schemas;
  const auto footer = Footer::Read(file, schemas);
  const Schema& schema = *footer->schema();
  const std::string trimmed_bytes = footer->FileWithoutRowGroups();
  test::MemoryFile trimmed(trimmed_bytes);
  Promised(Footer::Read(trimmed, schemas)->schema()->leaves().size() == schema.leaves().size(), "the schema is kept");
  for (const Field& field : schema.fields()) {
    Promised(schema.Find(field.name) == &field, "names are distinct");
    MatchByName(schema, field.name, {}, test::TypeOf(schema, field), /*binary_as_text=*/false);
  }
  for (size_t row_group = 0; row_group < footer->row_groups().size(); ++row_group) {
    for (size_t leaf = 0; leaf < schema.leaves().size(); ++leaf) {
      CheckBounds(footer->Chunk(row_group, leaf).stated.bounds);
    }
  }
}

void FuzzPageHeader(std::string_view input) {
  Input in(input);
  LoneChunk lone(in);
  const PageHeader header = PageHeader::Read(in.rest());
  Promised(header.header_size <= in.rest().size(), "a header lies within its bytes");
  CheckBounds(header.statistics.ToPageBounds(lone.leaf, header.value_count, lone.chunk.trust));
  CheckDirectory(PageLayout(lone.chunk, lone.context).Directory(), lone.chunk);
}

void FuzzPageIndex(std::string_view input) {
  Input in(input);
  const bool is_bloom_filter = in.Take<uint8_t>() % 2 == 1;
  const size_t first_size = in.Take<uint16_t>();
  LoneChunk lone(in);
  ColumnChunk& chunk = lone.chunk;
  if (is_bloom_filter) {
    chunk.bloom_filter = {.size = first_size};
    if (lone.leaf.type.is_ordered()) {
      BloomFilterMayMatch(chunk, ValueSet::Of({SomeValueOf(lone.leaf.type, 0), SomeValueOf(lone.leaf.type, 7)}),
                          lone.context);
    }
    return;
  }
  chunk.range.offset = 4;
  chunk.offset_index = {.size = first_size};
  chunk.column_index = {.offset = first_size, .size = lone.file.size() - first_size};
  // An index counts only if its last page ends the chunk.
  chunk.range.size = std::max<uint64_t>(EndOfLastPage(in.rest().substr(0, first_size)), 4) - 4;
  PageLayout layout(chunk, lone.context);
  const PageZones zones = layout.ZonesFromIndex();
  Promised(zones.empty() || zones.bounds.size() + 1 == zones.first_rows.size(), "each page has bounds");
  std::ranges::for_each(zones.bounds, CheckBounds);
  if (!zones.first_rows.empty()) {
    CheckDirectory(layout.Directory(), chunk);
  }
}

void FuzzDecoders(std::string_view input) {
  enum class Part : uint8_t { kPages, kValues, kCodes, kLevels, kBitPackedLevels, kCodec, kCount };
  Input in(input);
  const auto part = static_cast<Part>(in.Take<uint8_t>() % static_cast<int>(Part::kCount));
  const auto parameter = in.Take<uint8_t>();
  LoneChunk lone(in);
  const size_t count = lone.chunk.rows;
  const uint8_t largest = std::max<uint8_t>(parameter, 1);
  Bytes bytes = PaddedCopy(in.rest());
  switch (part) {
    case Part::kPages:
      return DecodePages(lone);
    case Part::kValues:
      return ConvertValues(lone.leaf,
                           DecodeValues(lone.leaf, static_cast<Encoding>(parameter), bytes, count, lone.allocator),
                           LastOf(count));
    case Part::kCodes:
      DecodeHybrid(bytes, parameter, count, Buffer(lone.allocator, count * sizeof(uint32_t)).As<uint32_t>());
      return;
    case Part::kLevels:
      return largest == 1 ? CheckBits(bytes, count, lone.allocator)
                          : CheckLevels(DecodeSmallHybrid(bytes, largest, count, lone.allocator), largest);
    case Part::kBitPackedLevels:
      return CheckLevels(DecodeBitPackedLevels(bytes, largest, count, lone.allocator), largest);
    default:
      return CheckCodec(lone.chunk.codec, bytes, count, lone.allocator);
  }
}

void FuzzWholeFile(std::string_view input) {
  constexpr size_t kDemandBytes = 5;
  constexpr int kMaxSteps = 32;  // A few bytes can hold billions of rows.
  Input demands(input);
  Input in(input);
  in.Skip(kDemandBytes);
  test::MemoryFile file(in.rest());
  SchemaPool schemas;
  const ScanRequest request = TakeDemands(test::EverythingIn(*Footer::Read(file, schemas)->schema()), demands);

  test::World world(std::string(in.rest()), kMemoryLimit);
  Scan scan(request, world.environment());
  Scan::Worker worker(scan);
  for (int steps = 0; steps < kMaxSteps; ++steps) {
    test::HeapColumn sink;
    const Scan::Step step = worker.Next(sink);
    if (step.kind == Scan::Step::Kind::kDone) {
      return;
    }
    for (size_t i = 0; step.rows > 0 && i < request.output.size(); ++i) {
      CheckColumn(request.columns[i].type, sink.Child(i), step.rows);
    }
  }
}

}  // namespace winnow::fuzz
