#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/input_file.hpp"
#include "parquet/metadata/schema.hpp"
#include "parquet/reader/column_chunk.hpp"
#include "types/lazy.hpp"

namespace winnow::parquet {

/// A file's metadata. It keeps the footer's bytes, and parses a column chunk's entry when it is first asked for.
/// Thread-safe.
class Footer {
 public:
  /// A file with more row groups is left to the host's reader.
  static constexpr size_t kMaxRowGroups = size_t{1} << 20;

  struct SortingColumn {
    size_t leaf = 0;
    bool descending = false;
  };

  struct RowGroup {
    int64_t first_row = 0;
    uint32_t rows = 0;
    /// The order that the writer declares. Writers take the user's word for it, so it proves nothing.
    std::vector<SortingColumn> sorted_by;
  };

  /// Throws a `FormatError` for a malformed file, and `Unsupported` for one that is encrypted or past a limit. A remote
  /// file takes one request, unless its footer is far larger than both the usual size and `likely_size`.
  static std::shared_ptr<const Footer> Read(InputFile& file, SchemaPool& schemas, uint64_t likely_size = 0);

  Footer(std::string bytes, SchemaPool& schemas);

  const std::shared_ptr<const Schema>& schema() const { return schema_; }
  const std::vector<RowGroup>& row_groups() const { return row_groups_; }
  int64_t rows() const { return rows_; }
  std::string_view created_by() const { return created_by_; }
  size_t size() const { return bytes_.size(); }
  std::string_view bytes() const { return bytes_; }
  /// Returns a hash of the schema, the writer and the properties. Files that agree in it are read in the same way.
  uint64_t LayoutDigest() const;
  const ColumnChunk& Chunk(size_t row_group, size_t leaf) const;
  /// Looks up a key in the file's key-value metadata.
  std::optional<std::string_view> Property(std::string_view key) const;
  /// Returns the bytes of a Parquet file that has this footer, but with an empty list of row groups.
  std::string FileWithoutRowGroups() const;

  /// This is an estimate, which grows as chunks and page indexes are parsed.
  size_t memory_used() const { return memory_used_; }

 private:
  void ReadRowGroup(ThriftReader& in, std::vector<size_t>& chunk_counts);

  std::string bytes_;
  std::shared_ptr<const Schema> schema_;
  std::vector<RowGroup> row_groups_;
  int64_t rows_ = 0;
  std::vector<bool> has_unknown_order_;  ///< Has a flag for each leaf.
  Writer writer_;
  std::string_view created_by_;
  // These point to Thrift lists in `bytes_`.
  std::string_view listed_schema_;
  std::string_view properties_;
  std::string_view listed_row_groups_;

  // These are indexed by row group, and then by leaf.
  std::vector<uint32_t> chunk_offsets_;
  std::vector<Lazy<ColumnChunk>> chunks_;
  mutable std::atomic<size_t> memory_used_ = 0;
};

}  // namespace winnow::parquet
