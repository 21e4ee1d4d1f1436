#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "duckdb/tables/file_table.hpp"
#include "duckdb/vectors/vector_writer.hpp"
#include "scan/host.hpp"

namespace winnow::host {

/// Receives some of a scan's columns into DuckDB chunks, one chunk after another.
class ChunkSink final : public RowSink {
 public:
  ChunkSink(FileTable& table, std::vector<size_t> columns)
      : table_(table), columns_(std::move(columns)), writers_(columns_.size()), constants_(columns_.size()) {}

  /// Directs the next rows into `chunk`, which must have been reset.
  void Attach(db::DataChunk& chunk) {
    chunk_ = &chunk;
    has_weights_ = false;
    for (size_t i = 0; i < writers_.size(); ++i) {
      writers_[i].Attach(chunk.data[i]);
    }
  }

  ColumnWriter* Writer(size_t position) override {
    return table_.IsConstant(columns_[position]) ? nullptr : &writers_[position];
  }

  ColumnWriter* Weights() override;

  /// Adds the file's constants, once the core has written `count` rows of the other columns.
  void Finish(size_t file, size_t count);

 private:
  FileTable& table_;
  std::vector<size_t> columns_;
  std::vector<VectorWriter> writers_;
  db::DataChunk* chunk_ = nullptr;
  bool has_weights_ = false;  ///< If false, the weight column is the constant 1.
  std::vector<db::Value> constants_;
  std::optional<size_t> file_of_constants_;
};

}  // namespace winnow::host
