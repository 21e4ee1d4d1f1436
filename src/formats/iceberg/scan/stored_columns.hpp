#pragma once

#include "formats/iceberg/metadata/manifest.hpp"
#include "lake/table.hpp"

namespace winnow::iceberg {

/// How the columns of one file are found.
struct FileLayout {
  const parquet::Schema& schema;
  const NameMapping* names;  ///< For a file that has no field ids. Null if the table has no mapping.
  /// The spec and partition of a data file, which may stand in for a column. A delete file has none, and must have all
  /// of its columns.
  const PartitionSpec* spec = nullptr;
  const Partition* partition = nullptr;
};

/// Finds a field in a file, to be read as `wanted`. That is the field's own type, but may have text or bytes in the
/// place of a UUID. Throws a `FormatError` if the file has it with another type.
StoredColumn LocateField(const FieldPath& field, const ColumnType& wanted, const FileLayout& file);

}  // namespace winnow::iceberg
