#include "index/totals.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

#include "index/record.hpp"
#include "parquet/reader/leaf_reader.hpp"

namespace winnow::index {
namespace {

// With more groups, the totals would be nearly as large as the columns.
constexpr uint32_t kMinGroupsAllowed = 256;
constexpr uint32_t kRowsForEachGroup = 64;
constexpr unsigned kRecentBits = 12;
using GroupNumber = uint16_t;

/// The hosts differ on what an INT96 means, so none is totalled.
bool IsFlat(const parquet::Leaf& leaf) {
  return leaf.max_repetition == 0 && leaf.type.is_ordered() && leaf.physical != parquet::PhysicalType::kInt96;
}

bool IsMeasure(const parquet::Leaf& leaf) {
  return IsFlat(leaf) && (StorageOf(leaf.type) <= Storage::kInt64 || StorageOf(leaf.type) == Storage::kDouble);
}

/// Synthetic rows share a sum of floats in units down to 2^-20, which must be counted in 63 bits.
template <class T>
bool IsSummable(const Total<T>& total, uint32_t rows) {
  const T largest = static_cast<T>(std::is_integral_v<T> ? (int64_t{1} << 62) / rows : int64_t{1} << 40);
  return total.min >= -largest && total.max <= largest;
}

/// Calls `visit(reader, rows)` for each batch of a chunk.
template <class Visit>
bool AllBatches(const parquet::ColumnChunk& chunk, const parquet::ReadContext& context, const Visit& visit) {
  parquet::LeafReader reader(chunk, parquet::Conversion(chunk.leaf), context);
  reader.pages().ExpectUpTo(chunk.rows);
  for (uint32_t first = 0; first < chunk.rows; first += kBatchRows) {
    reader.pages().KeepOnly({.first = first, .end = first});
    if (!visit(reader, RowSet::Run(0, chunk.rows).Slice(first, kBatchRows))) {
      return false;
    }
  }
  return true;
}

/// Numbers the distinct values of one column.
class ValueCoder {
 public:
  explicit ValueCoder(Storage storage) : storage_(storage) {}

  const std::vector<Cell>& values() const { return values_; }

  void Code(parquet::LeafReader& reader, RowSet rows, PositionBatch& codes) {
    if (!reader.pages().PageOf(rows.front()).page->is_dictionary_encoded ||
        !reader.ReadCodes(rows, codes.data()).has_all_codes) {
      reader.Read(rows, batch_);
      for (size_t i = 0; i < rows.size(); ++i) {
        codes[i] = CodeOf(batch_.At(storage_, i));
      }
      return;
    }
    const DecodedDictionary& dictionary = *reader.Decoded();
    by_entry_.resize(dictionary.size + 1, kUnseen);
    for (size_t i = 0; i < rows.size(); ++i) {
      const uint32_t entry = codes[i];
      if (by_entry_[entry] == kUnseen) {
        const uint8_t* value = dictionary.values.data() + entry * WidthOf(storage_);
        by_entry_[entry] = CodeOf(entry == dictionary.size ? Cell() : LoadScalar(storage_, value));
      }
      codes[i] = by_entry_[entry];
    }
  }

 private:
  static constexpr uint32_t kUnseen = ~uint32_t{0};

  uint32_t CodeOf(const Cell& value) {
    const auto [found, is_new] = by_value_.try_emplace(value, values_.size());
    if (is_new) {
      values_.push_back(value);
    }
    return found->second;
  }

  Storage storage_;
  ColumnBatch batch_;
  std::vector<Cell> values_;
  std::map<Cell, uint32_t> by_value_;
  std::vector<uint32_t> by_entry_;  ///< Has the code of each entry of the chunk's dictionary, and then of NULL.
};

class TotalsMaker {
 public:
  TotalsMaker(uint32_t rows, const parquet::ReadContext& context)
      : context_(context),
        most_groups_(std::clamp<uint32_t>(rows / kRowsForEachGroup, kMinGroupsAllowed, UINT16_MAX)),
        group_of_(rows),
        rows_{rows} {}

  /// Splits each group by the values of a column. Returns false if that makes too many.
  bool AddKey(size_t leaf, const parquet::ColumnChunk& chunk) {
    ValueCoder coder(StorageOf(chunk.leaf.type));
    std::unordered_map<uint64_t, uint32_t> numbers;
    std::vector<uint32_t> recent(size_t{1} << kRecentBits);  // A guess at a group's number spares most look-ups.
    std::vector<uint64_t> groups;  // Each has the number of the group that it was split from, and then its code.
    rows_.clear();
    const bool are_few = AllBatches(chunk, context_, [&](parquet::LeafReader& reader, RowSet rows) {
      PositionBatch codes;
      coder.Code(reader, rows, codes);
      rows.ForEach([&](size_t i, size_t row) {
        const uint64_t group = uint64_t{group_of_[row]} << 32 | codes[i];
        uint32_t& number = recent[group * 0x9E37'79B9'7F4A'7C15 >> (64 - kRecentBits)];
        if (groups.empty() || groups[number] != group) {
          number = numbers.try_emplace(group, groups.size()).first->second;
        }
        if (number == groups.size()) {
          groups.push_back(group);
          rows_.push_back(0);
        }
        group_of_[row] = static_cast<GroupNumber>(number);
        ++rows_[number];
      });
      return groups.size() <= most_groups_;
    });
    keys_.push_back({.leaf = leaf, .values = coder.values(), .codes = {}});
    for (Totals::Key& key : keys_) {
      const std::vector<uint32_t> before = std::exchange(key.codes, {});
      for (const uint64_t group : groups) {
        key.codes.push_back(&key == &keys_.back() ? static_cast<uint32_t>(group) : before[group >> 32]);
      }
    }
    return are_few;
  }

  /// Leaves out a column that has a NaN or an infinity.
  template <class Stored>
  void AddMeasure(size_t leaf, const parquet::ColumnChunk& chunk) {
    using T = std::conditional_t<std::is_integral_v<Stored>, int64_t, double>;
    std::vector<Total<T>> totals(rows_.size());
    bool is_finite = true;
    AllBatches(chunk, context_, [&](parquet::LeafReader& reader, RowSet rows) {
      reader.Read(rows, batch_);
      rows.ForEach([&](size_t i, size_t row) {
        Total<T>& total = totals[group_of_[row]];
        if (batch_.IsNull(i)) {
          ++total.nulls;
          return;
        }
        const T value = Load<Stored>(batch_.values() + i * sizeof(Stored));  // NOLINT(bugprone-signed-char-misuse)
        total.min = std::min(total.min, value);
        total.max = std::max(total.max, value);
        if constexpr (std::is_integral_v<T>) {
          __builtin_add_overflow(total.sum, value, &total.sum);  // A sum that may have overflowed is not kept.
        } else {
          total.sum += value;
          is_finite &= std::isfinite(value);
        }
      });
      return is_finite;
    });
    if (is_finite) {
      WriteMeasure(leaf, totals);
    }
  }

  std::string Finish() const {
    RecordWriter out;
    out.List(rows_, [&](uint32_t rows) { out.Number(rows); });
    out.List(keys_, [&](const Totals::Key& key) {
      out.Number(key.leaf).List(key.values, [&](const Cell& value) { out.Value(value); });
      out.List(key.codes, [&](uint32_t code) { out.Number(code); });
    });
    return out.bytes() + measures_.bytes();
  }

 private:
  template <class T>
  void WriteMeasure(size_t leaf, const std::vector<Total<T>>& totals) {
    const auto rows = static_cast<uint32_t>(group_of_.size());
    const bool has_sums = std::ranges::all_of(totals, [&](const Total<T>& total) { return IsSummable(total, rows); });
    RecordWriter out;
    for (size_t group = 0; group < totals.size(); ++group) {
      const auto& [nulls, min, max, sum] = totals[group];
      out.Number(nulls);
      if (nulls == rows_[group]) {
        continue;
      }
      for (const T number : {min, max, has_sums ? sum : 0}) {
        std::is_integral_v<T> ? out.Signed(static_cast<int64_t>(number)) : out.Fixed(number);
      }
    }
    measures_.Number(leaf).Number(has_sums ? 1 : 0).Text(out.bytes());
  }

  const parquet::ReadContext& context_;
  uint32_t most_groups_;
  std::vector<GroupNumber> group_of_;
  std::vector<uint32_t> rows_;
  std::vector<Totals::Key> keys_;
  RecordWriter measures_;
  ColumnBatch batch_;
};

}  // namespace

bool CanBeKeyOfTotals(const parquet::Leaf& leaf) { return IsFlat(leaf) && !leaf.type.is_float(); }

std::string ComputeTotals(const parquet::Footer& footer, size_t row_group, std::span<const size_t> key_leaves,
                          const parquet::ReadContext& context) {
  const uint32_t rows = footer.row_groups()[row_group].rows;
  TotalsMaker maker(rows, context);
  const auto add_key = [&](size_t leaf) { return maker.AddKey(leaf, footer.Chunk(row_group, leaf)); };
  if (rows == 0 || !std::ranges::all_of(key_leaves, add_key)) {
    return {};
  }
  const std::vector<parquet::Leaf>& leaves = footer.schema()->leaves();
  for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    if (IsMeasure(leaves[leaf])) {
      VisitStorage(StorageOf(leaves[leaf].type), [&]<class Stored>(std::type_identity<Stored>) {
        if constexpr (std::is_signed_v<Stored> && sizeof(Stored) <= sizeof(int64_t)) {
          maker.AddMeasure<Stored>(leaf, footer.Chunk(row_group, leaf));
        }
      });
    }
  }
  return maker.Finish();
}

Totals::Totals(std::string_view bytes, const parquet::Footer& footer, size_t row_group) {
  constexpr const char* kBadTotals = "a row group's totals contradict its footer";
  const std::vector<parquet::Leaf>& leaves = footer.schema()->leaves();
  RecordReader in(bytes);
  rows_ = in.List([&] { return in.Count(); });
  Require(std::accumulate(rows_.begin(), rows_.end(), uint64_t{0}) == footer.row_groups()[row_group].rows, kBadTotals);
  keys_ = in.List([&] {
    const uint64_t leaf = in.Number();
    Require(leaf < leaves.size() && CanBeKeyOfTotals(leaves[leaf]), kBadTotals);
    const bool is_string = StorageOf(leaves[leaf].type) == Storage::kString;
    Key key{.leaf = leaf, .values = in.List([&] { return in.Value(is_string); }), .codes = in.List([&] {
              return in.Count();
            })};
    const auto is_value = [&](uint32_t code) { return code < key.values.size(); };
    Require(key.codes.size() == rows_.size() && std::ranges::all_of(key.codes, is_value), kBadTotals);
    return key;
  });
  while (!in.is_done()) {
    const uint64_t leaf = in.Number();
    Require(leaf < leaves.size() && IsMeasure(leaves[leaf]), kBadTotals);
    measures_.push_back(
        {.leaf = leaf, .is_float = leaves[leaf].type.is_float(), .has_sums = in.Number() != 0, .bytes = in.View()});
  }
}

const Totals::Key* Totals::FindKey(size_t leaf) const {
  const auto found = std::ranges::find(keys_, leaf, &Key::leaf);
  return found == keys_.end() ? nullptr : &*found;
}

const Totals::Measure* Totals::FindMeasure(size_t leaf) const {
  const auto found = std::ranges::find(measures_, leaf, &Measure::leaf);
  return found == measures_.end() ? nullptr : &*found;
}

template <class T>
std::vector<Total<T>> Totals::Read(const Measure& measure) const {
  const uint32_t all_rows = std::accumulate(rows_.begin(), rows_.end(), 0U);
  RecordReader in(measure.bytes);
  const auto read = [&] { return std::is_integral_v<T> ? static_cast<T>(in.Signed()) : in.Fixed<T>(); };
  std::vector<Total<T>> totals;
  totals.reserve(rows_.size());
  for (const uint32_t rows : rows_) {
    const uint32_t nulls = in.Count();
    const Total<T>& total =
        totals.emplace_back(nulls == rows ? Total<T>{.nulls = nulls}
                                          : Total<T>{.nulls = nulls, .min = read(), .max = read(), .sum = read()});
    // A sum of floats may be a little off by rounding. One that is far off could overflow what is computed from it.
    const auto is_plausible = [&] {
      return std::abs(static_cast<double>(total.sum)) <=
             1.01 * rows * std::max(-static_cast<double>(total.min), static_cast<double>(total.max));
    };
    Require(nulls == rows || (nulls < rows && total.min <= total.max &&
                              (measure.has_sums ? IsSummable(total, all_rows) && is_plausible() : total.sum == 0)),
            "a group's totals contradict each other");
  }
  return totals;
}

template std::vector<Total<int64_t>> Totals::Read(const Measure& measure) const;
template std::vector<Total<double>> Totals::Read(const Measure& measure) const;

}  // namespace winnow::index
