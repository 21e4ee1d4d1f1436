#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "duckdb/file_table.hpp"
#include "duckdb/vector_writer.hpp"
#include "scan/host.hpp"

namespace winnow::host {

/// Receives some of a scan's columns into DuckDB chunks, one chunk after another.
class ChunkSink final : public RowSink {
 public:
  ChunkSink(FileTable& table, std::vector<size_t> columns)
      : table_(table), columns_(std::move(columns)), writers_(columns_.size()), constants_(columns_.size()) {}

  /// The chunk has been reset.
  void Attach(db::DataChunk& chunk) {
    chunk_ = &chunk;
    for (size_t i = 0; i < writers_.size(); ++i) {
      writers_[i].Attach(chunk.data[i]);
    }
  }

  ColumnWriter* Writer(size_t position) override {
    return table_.IsConstant(columns_[position]) ? nullptr : &writers_[position];
  }

  /// Adds the file's constants, once the core has written `count` rows of the other columns.
  void Finish(size_t file, size_t count, uint32_t weight = 1) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (!table_.IsConstant(columns_[i])) {
        NamingFile(table_.files().Path(file), [&] { RequireValidJson(chunk_->data[i]); });
        continue;
      }
      if (file_of_constants_ != file) {
        constants_[i] = table_.ConstantValue(file, columns_[i]);
      }
      if (table_.IsWeight(columns_[i])) {
        constants_[i] = db::Value::BIGINT(weight);
      }
      chunk_->data[i].Reference(constants_[i], db::count_t(count));
    }
    file_of_constants_ = file;
    chunk_->SetChildCardinality(count);
  }

 private:
  FileTable& table_;
  std::vector<size_t> columns_;
  std::vector<VectorWriter> writers_;
  db::DataChunk* chunk_ = nullptr;
  std::vector<db::Value> constants_;
  std::optional<size_t> file_of_constants_;
};

}  // namespace winnow::host
