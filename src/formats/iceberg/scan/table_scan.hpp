#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/iceberg/metadata/pinned_table.hpp"

namespace winnow::iceberg {

/// What the files of one scan have in common.
struct TableScan : ScanServices {
  const PinnedTable& table;
  RuleSet rules;
  Reliance reliance = Reliance::kAsEarned;

  /// Returns what a file's metrics say of a field, as far as they can be trusted.
  ColumnBounds BoundsOf(const ContentFile& file, const FieldPath& field) const {
    ColumnBounds bounds = file.Bounds(field);
    // A name mapping shows that files were imported, with the statistics of whichever writer had made them.
    bounds.is_doubtful = table.metadata->name_mapping() != nullptr;
    return bounds;
  }
};

/// A live data file, with the delete files that may apply to it. The scan keeps those alive.
struct DataFile {
  std::shared_ptr<const ContentFile> entry;
  std::vector<const ContentFile*> deletes = {};
};

/// The columns of a file of position deletes.
const Field& DeletedPathField();
const Field& DeletedPositionField();

/// Whether a position delete's path is that of a data file. A writer that lists a file without a scheme may still name
/// it with one in a delete.
bool IsSameFile(std::string_view deleted, std::string_view data);
/// Returns a set that has all such paths.
ValueSet SpellingsOf(const std::string& data);

/// Returns a column of a file of equality deletes, which may since have been dropped.
FieldPath FindEqualityField(const PinnedTable& table, const ContentFile& deletes, int64_t id);

}  // namespace winnow::iceberg
