#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "scan/aggregate/group_totals.hpp"
#include "scan/backoff.hpp"
#include "scan/read/row_group_reader.hpp"

namespace winnow {

/// The rule `scan_aggregates`. Adds up the rows of one row group by group, and delivers a few synthetic rows for each
/// group. For one thread.
///
/// Rows are grouped by the dictionary codes of their keys' columns, which are the *coded* columns. Of each other
/// column it keeps totals, so those are *totalled*. A key on such a column, as `date_trunc` of a time is, is *ranged*:
/// it serves for each batch whose range of values gives the key a single one.
class Summarizer {
 public:
  /// Returns null unless the scan has an `Aggregation` whose columns allow this in the reader's row group.
  static std::unique_ptr<Summarizer> Try(RowGroupReader& reader, uint32_t first_row);

  /// Takes rows that have passed the filters. Returns those that have to be delivered as they are.
  RowSet Add(RowSet rows);
  /// Makes the synthetic rows for all that it has taken.
  void Flush();
  size_t rows_ready() const { return weights_.size(); }
  /// Writes up to a batch of the rows that are ready, and returns how many.
  size_t Deliver(RowSink& sink);

 private:
  struct CodedColumn {
    size_t column = 0;
    // These bits of a group's number hold the column's code.
    uint32_t shift = 0;
    uint32_t bits = 0;
  };
  struct TotalledColumn {
    size_t column = 0;
    GroupTotals totals;
    bool tries_codes = false;  ///< Adding from the dictionary saves copying the values into `batch`.
    ColumnBatch batch = {};
    std::vector<ValueRun> ready = {};
  };

  explicit Summarizer(RowGroupReader& reader) : reader_(reader), request_(reader.context().request()) {}
  /// Each group has this many sets of totals, which neighbouring rows take in turn so that none waits for another.
  uint32_t lanes() const { return 1U << lane_bits_; }
  bool TryCoding(size_t column, const parquet::DataPage& first_page, uint64_t most_groups);
  bool ChooseColumns(const Aggregation& aggregation, uint32_t first_row);
  void ChooseLanes();
  void FindRangedKeys(const Aggregation& aggregation);
  bool TryAdding(RowSet rows);
  bool Load(RowSet rows);
  bool LoadValues(TotalledColumn& totalled, RowSet rows);
  /// Whether each key that isn't coded has one value in the loaded batch. Flushes if that is a new one.
  bool FollowRangedKeys();
  void FlushGroup(uint32_t group, uint32_t rows);
  void WriteCoded(const CodedColumn& coded, std::span<const uint32_t> groups, ColumnWriter& out);

  RowGroupReader& reader_;
  const ScanRequest& request_;
  std::vector<CodedColumn> coded_;
  std::vector<TotalledColumn> totalled_;
  std::vector<size_t> ranged_keys_;
  std::vector<Cell> ranged_values_;  ///< Those of all rows since the last flush.
  bool has_key_of_several_ranges_ = false;
  uint32_t groups_ = 1;
  uint32_t lane_bits_ = 0;
  PositionBatch lane_of_row_{};
  PositionBatch slots_{};  ///< The group and lane of each loaded row.
  std::vector<uint32_t> counts_;
  uint32_t rows_added_ = 0;
  Backoff backoff_;
  std::vector<GroupTotals::Runs> runs_;

  // These have an entry for each row that is ready.
  std::vector<uint32_t> weights_;
  std::vector<uint32_t> ready_groups_;
};

}  // namespace winnow
