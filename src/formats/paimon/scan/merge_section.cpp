#include "formats/paimon/scan/merge_section.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include "filter/keys/packed_keys.hpp"
#include "formats/inner_scan.hpp"
#include "formats/paimon/scan/stored_columns.hpp"
#include "formats/paimon/values/cast.hpp"

namespace winnow::paimon {
namespace {

/// Returns an integer that sorts as Java sorts floats: -0.0 is below 0.0, and all NaNs are one value above the rest.
template <class Float>
auto JavaOrderOf(Float value) {
  using Bits = std::conditional_t<std::is_same_v<Float, float>, int32_t, int64_t>;
  constexpr Bits kMax = std::numeric_limits<Bits>::max();
  if (std::isnan(value)) {
    return kMax;
  }
  const auto bits = std::bit_cast<Bits>(value);
  return bits < 0 ? bits ^ kMax : bits;
}

template <class Float>
void ToJavaOrder(ColumnBatch& column) {
  for (size_t row = 0; row < column.size(); ++row) {
    uint8_t* at = column.Values() + row * sizeof(Float);
    Store(JavaOrderOf(Load<Float>(at)), at);
  }
}

/// How the versions of a key are told apart, and the scan that reads what is needed for it.
struct MergePlan {
  ScanRequest request;  ///< It delivers the keys, the sequence, the row's kind and its number.
  SortOrder keys;
  SortOrder sequence;  ///< The version that counts comes first.
  bool ignores_retractions = false;
};

MergePlan PlanMerge(const PinnedTable& table, const std::vector<ColumnTest>& key_tests) {
  const Schema& schema = table.schema;
  MergePlan plan;
  std::vector<ScanColumn>& columns = plan.request.columns;
  const auto add = [&](std::string_view prefix, const DataField& field, bool descending = false) {
    columns.push_back({.name = std::string(prefix) + field.name, .type = field.type.ToColumnType()});
    if (!columns.back().type.is_ordered()) {
      Refuse(table.folder.path(), "a key or sequence field of type " + field.type.text);
    }
    return SortKey{.storage = StorageOfBits(columns.back().type), .descending = descending};
  };
  std::vector<SortKey> keys(schema.keys.size());
  std::ranges::transform(schema.keys, keys.begin(), [&](const DataField& key) { return add(kKeyPrefix, key); });
  std::ranges::for_each(keys, [](SortKey& key) { key.nulls_first = true; });

  const bool is_rising = FoldName(schema.Option("sequence.field.sort-order")) != "descending";
  std::vector<SortKey> sequence;
  for (const DataField& field : NamingFile(table.folder.path(), [&] { return schema.FieldsOf("sequence.field"); })) {
    sequence.push_back(add("", field, is_rising));  // NULL loses in either order.
  }
  sequence.push_back(add("", SequenceNumberField(), !schema.keeps_first_row()));
  add("", ValueKindField());
  columns.push_back({.name = {}, .type = {.id = TypeId::kInt64}, .source = ScanColumn::Source::kRowNumber});

  for (size_t column = 0; column < columns.size(); ++column) {
    plan.request.output.push_back(column);
  }
  for (const ColumnTest& test : key_tests) {
    plan.request.filters.push_back({.predicate = Predicate(test), .columns = {test.column}});
  }
  plan.keys = SortOrder(std::move(keys));
  plan.sequence = SortOrder(std::move(sequence));
  plan.ignores_retractions = schema.ignores_retractions();
  return plan;
}

/// Goes through the rows of one run, in the order of their keys.
class RunReader {
 public:
  RunReader(const TableScan& scan, const MergePlan& plan, std::vector<DataFile> files)
      : plan_(plan),
        files_(scan, plan.request.columns, std::move(files)),
        scan_(scan, plan.request, files_),
        keys_(plan.keys, plan.sequence, scan.host.allocator()) {}

  /// Moves on to the next row, or the first. Returns false at the end.
  bool Next() {
    if (++position_ < scan_.rows()) {
      return true;
    }
    position_ = 0;
    if (!scan_.Next()) {
      return false;
    }
    keys_.Read(RowSet::Run(0, scan_.rows()), [&](size_t i, RowSet /*all*/, ColumnBatch& out) { TakeKeys(i, out); });
    return true;
  }

  PackedKey key() const { return keys_.group(position_); }
  PackedKey sequence() const { return keys_.key(position_); }
  /// The kinds are +I, -U, +U and -D, from 0 to 3.
  bool retracts() const { return scan_.columns().end()[-2].values()[position_ * sizeof(int32_t)] % 2 == 1; }
  size_t file() const { return scan_.file(); }
  const std::string& path() const { return files_.Path(scan_.file()); }
  uint64_t row() const { return Load<uint64_t>(scan_.columns().back().values() + position_ * sizeof(uint64_t)); }

 private:
  void TakeKeys(size_t column, ColumnBatch& out) {
    std::swap(out, scan_.columns()[column]);
    if (const TypeId type = plan_.request.columns[column].type.id; type == TypeId::kFloat) {
      ToJavaOrder<float>(out);
    } else if (type == TypeId::kDouble) {
      ToJavaOrder<double>(out);
    }
  }

  const MergePlan& plan_;
  DataFiles files_;
  InnerScan scan_;
  GroupedKeys keys_;
  size_t position_ = 0;
};

/// A row that is known by its place, once its reader has moved on.
struct RowPlace {
  RowMask* mask = nullptr;
  uint64_t row = 0;

  void MarkDeleted() const { OrBit(mask->data(), row, true); }
};

struct KeyRange {
  DataFile* file = nullptr;
  Key first;
  Key last;
};

Key KeyOf(const TableScan& scan, const DataFile& file, const std::string& row) {
  const std::vector<DataField>& own = file.schema->keys;
  return NamingFile(file.path, [&] {
    Require(own.size() == scan.table.schema.keys.size(), "it has another primary key than its table");
    Key key;
    for (const Datum& value : BinaryRow(row).All(own)) {
      if (const DataType& now = scan.table.schema.keys[key.size()].type; !KeepsValues(own[key.size()].type, now)) {
        Refuse(scan.table.folder.path(), "a primary key whose type changed to " + now.text);
      }
      const auto* real = std::get_if<double>(&value);
      key.push_back(real == nullptr ? ToCell(value) : Int128{JavaOrderOf(*real)});
    }
    return key;
  });
}

}  // namespace

std::vector<ColumnTest> FindKeyTests(const Schema& schema, const ScanRequest& request) {
  std::vector<ColumnTest> tests;
  for (const Filter& filter : request.filters) {
    const ColumnTest* test = filter.is_hint ? nullptr : request.KernelTest(filter);
    const bool is_top_level = test != nullptr && request.columns[test->column].fields.empty();
    if (const DataField* key = is_top_level ? FindByName(schema.keys, request.columns[test->column].name) : nullptr) {
      tests.emplace_back(*test).column = key - schema.keys.data();
    }
  }
  return tests;
}

void MergeSection::Assign(const TableScan& scan, std::vector<DataFile>& files,
                          const std::vector<ColumnTest>& key_tests) {
  std::vector<KeyRange> ranges(files.size());
  std::ranges::transform(files, ranges.begin(), [&](DataFile& file) {
    return KeyRange{
        .file = &file, .first = KeyOf(scan, file, file.entry->min_key), .last = KeyOf(scan, file, file.entry->max_key)};
  });
  const auto bucket_of = [](const KeyRange& range) {
    return std::tie(range.file->partition->row, range.file->entry->bucket);
  };
  std::ranges::sort(ranges, {},
                    [&](const KeyRange& range) { return std::tuple_cat(bucket_of(range), std::tie(range.first)); });

  const bool keeps_one_version = scan.table.schema.keeps_one_version();
  for (auto first = ranges.begin(), end = first; first != ranges.end(); first = end) {
    const Key* last = &first->last;
    // Key ranges are closed, so a file that starts at the last key so far may hold another version of that row.
    for (++end; end != ranges.end() && bucket_of(*end) == bucket_of(*first) && end->first <= *last; ++end) {
      last = end->last > *last ? &end->last : last;
    }
    const auto stands_alone = [&, is_only = end - first == 1](const KeyRange& range) {
      const FileEntry& entry = *range.file->entry;
      return entry.retracting_rows == 0 && (is_only || (keeps_one_version && entry.level > 0));
    };
    if (std::all_of(first, end, stands_alone)) {
      continue;
    }
    const auto section = std::make_shared<MergeSection>(scan, key_tests);
    for (auto range = first; range != end; ++range) {
      const auto run = std::ranges::find_if(section->runs_, [&](const std::vector<size_t>& earlier) {
        return first[static_cast<ptrdiff_t>(earlier.back())].last < range->first;
      });
      (run == section->runs_.end() ? section->runs_.emplace_back() : *run).push_back(range - first);
      section->files_.push_back(*range->file);
      range->file->section = section;
      range->file->place_in_section = range - first;
    }
  }
}

std::shared_ptr<const RowMask> MergeSection::DeletedRows(size_t place) {
  const std::scoped_lock lock(mutex_);
  if (!is_merged_) {
    deleted_.assign(files_.size(), nullptr);
    Merge();
    is_merged_ = true;
  }
  return MaskOf(place);
}

const std::shared_ptr<RowMask>& MergeSection::MaskOf(size_t place) {
  if (!deleted_[place]) {
    DataFiles file(scan_, {}, {files_[place]});
    deleted_[place] = std::make_shared<RowMask>(
        file.may_have_deleted_rows() ? *file.DeletedRows(0) : RowMask(MaskWords(files_[place].entry->rows)));
  }
  return deleted_[place];
}

void MergeSection::Merge() {
  const MergePlan plan = PlanMerge(scan_.table, key_tests_);
  std::deque<RunReader> readers;
  std::vector<size_t> heap;
  for (const std::vector<size_t>& run : runs_) {
    std::vector<DataFile> files(run.size());
    std::ranges::transform(run, files.begin(), [&](size_t place) { return files_[place]; });
    if (readers.emplace_back(scan_, plan, std::move(files)).Next()) {
      heap.push_back(readers.size() - 1);
    }
  }
  const auto comes_later = [&](size_t a, size_t b) { return std::is_gt(Compare(readers[a].key(), readers[b].key())); };
  std::ranges::make_heap(heap, comes_later);

  std::vector<uint64_t> key;
  std::vector<uint64_t> best_sequence;
  RowPlace best;  // Of the versions of `key` so far.
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, comes_later);
    RunReader& reader = readers[heap.back()];
    const auto step = key.empty() ? std::strong_ordering::greater : Compare(reader.key(), key);
    if (std::is_lt(step)) {
      throw FileError(FileError::Kind::kMalformed, reader.path(), "its rows are not in the order of their keys");
    }
    if (std::is_gt(step)) {
      key.assign(reader.key().begin(), reader.key().end());
      best = {};
    }
    const RowPlace row{.mask = MaskOf(runs_[heap.back()][reader.file()]).get(), .row = reader.row()};
    const bool counts = !(reader.retracts() && plan.ignores_retractions);
    const bool wins = counts && (best.mask == nullptr || std::is_lt(Compare(reader.sequence(), best_sequence)));
    if (!wins || reader.retracts()) {
      row.MarkDeleted();
    }
    if (wins) {
      if (const RowPlace beaten = std::exchange(best, row); beaten.mask != nullptr) {
        beaten.MarkDeleted();
      }
      best_sequence.assign(reader.sequence().begin(), reader.sequence().end());
    }
    if (reader.Next()) {
      std::ranges::push_heap(heap, comes_later);
    } else {
      heap.pop_back();
    }
  }
}

}  // namespace winnow::paimon
