#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "parquet/metadata/footer.hpp"
#include "parquet/reader/column_plan.hpp"
#include "parquet/reader/leaf_reader.hpp"

namespace winnow::parquet {

/// Decodes chosen rows of one column of a row group, and puts structs, lists and maps together from their leaves.
/// Not thread-safe.
class ColumnReader {
 public:
  ColumnReader(const ColumnPlan& plan, const Footer& footer, size_t row_group, const ReadContext& context);

  /// Returns the leaf's reader if this is a flat column that the file stores, and otherwise null.
  LeafReader* flat() { return plan_.is_leaf() ? leaf_.get() : nullptr; }

  /// Returns the reader of the node that these children lead to, or null if the file doesn't store it as a flat leaf.
  ColumnReader* FindLeaf(std::span<const size_t> children);
  /// Lists the rows in which some value of this leaf passes and isn't NULL, and returns how many.
  size_t SelectByElements(RowSet rows, const ValueTest& filter, uint32_t* out);

  /// Writes a batch of rows, which must not be empty.
  void Read(RowSet rows, ColumnWriter& out);

  /// Calls `visit(page, entries)` for all the entries that these rows have in this leaf.
  template <class Visit>
  void ForEachEntryRun(RowRange rows, const Visit& visit) {
    FindEntryRuns(RowSet::Run(rows));
    for (const EntryRun& run : entry_runs_) {
      visit(*run.page, run.entries);
    }
  }

  template <class Visit>
  void ForEachChunk(const Visit& visit) {
    if (leaf_) {
      visit(leaf_->pages());
    }
    for (ColumnReader& child : children_) {
      child.ForEachChunk(visit);
    }
  }

 private:
  /// Neighbouring entries of one page.
  struct EntryRun {
    const DataPage* page = nullptr;
    RowRange entries;
    RowRange rows;  ///< Those that start in the run, numbered within the page.
  };

  /// Tells which entries start a value of a node, NULL or not. They are those that reach the list around the node, and
  /// are not a further element of a list inside it.
  struct Level {
    uint8_t definition = 0;
    uint8_t repetition = 0;

    bool Starts(uint8_t entry_definition, uint8_t entry_repetition) const {
      return (static_cast<int>(entry_definition >= definition) & static_cast<int>(entry_repetition <= repetition)) != 0;
    }
  };

  /// Calls `fill` with the writer that takes the values as the file has them.
  template <class Fill>
  void Decoding(size_t count, ColumnWriter& out, const Fill& fill);
  void ReadAsStored(RowSet rows, ColumnWriter& out);
  void ReadStruct(RowSet rows, ColumnWriter& out);
  /// Whether some leaf has only values in the pages of these rows, so that nothing above it is NULL.
  bool HasFullLeaf(RowSet rows);
  /// Whether this struct may be NULL in any of the entries that were found last.
  bool MayHaveNulls(Level level);
  void WriteDefault(size_t count, ColumnWriter& out);
  /// Makes a struct's fields that the file lacks NULL where the struct is, as the levels do for the others.
  void ClearDefaults(size_t count, ColumnWriter& out);
  ColumnReader& FirstLeaf();
  Level ElementLevel() const;
  void FindEntryRuns(RowSet rows);
  void AddEntryRuns(RowRange rows);
  /// Keeps a page for as long as `entry_runs_` may point to it.
  void Hold(const ChunkReader::LocatedPage& page);
  void Write(Level level, size_t count, ColumnWriter& out);
  void WriteLeaf(Level level, size_t count, ColumnWriter& out);
  /// Writes a struct's or list's NULLs, and a list's entries. Returns the number of its elements.
  size_t WriteOwnLevel(Level level, size_t count, ColumnWriter& out);
  /// Does the same for the only list above its first leaf. It takes a step for each row, not for each entry.
  size_t WriteListForEachRow(size_t count, ColumnWriter& out);

  std::unique_ptr<const ColumnPlan> typed_variant_;  ///< If it is set, `plan_` refers to it.
  const ColumnPlan& plan_;
  std::unique_ptr<LeafReader> leaf_;
  std::vector<ColumnReader> children_;
  std::vector<EntryRun> entry_runs_;  ///< In a leaf's reader, these are the entries of the batch being read.
  std::vector<ChunkReader::LocatedPage> held_pages_;
};

}  // namespace winnow::parquet
