#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/iceberg/scan/table_scan.hpp"

namespace winnow::iceberg {

/// Finds the delete files that apply to data files. It reads a delete manifest only once it is given a data file that
/// the manifest can serve, so whatever skips a data file skips its deletes too, and nothing else does. For one thread.
class DeleteIndex {
 public:
  /// Both must outlive it.
  DeleteIndex(const TableScan& scan, const ManifestList& list);

  bool is_empty() const { return unread_.empty() && owned_.empty(); }

  /// Sets the `deletes` of each file. They last as long as the index.
  void Assign(std::span<DataFile> files, IoPool* pool);

 private:
  struct Deletes {
    const ContentFile* file = nullptr;
    // For equality deletes, their columns and the bounds that they have there.
    std::vector<FieldPath> fields = {};
    std::vector<ColumnBounds> bounds = {};
  };

  void ReadManifestsFor(std::span<const DataFile> files, IoPool* pool);
  bool MayServe(const ManifestInfo& manifest, const ContentFile& data) const;
  void Add(const ContentFile& file);
  std::vector<const ContentFile*> Find(const ContentFile& data) const;
  bool MayTouch(const Deletes& deletes, const ContentFile& data) const;

  const TableScan& scan_;
  bool uses_bounds_;
  std::vector<const ManifestInfo*> unread_;
  std::vector<std::shared_ptr<const Manifest>> owned_;
  // A delete file is in one of these three: it names one data file, serves one partition, or serves all.
  std::unordered_map<std::string_view, std::vector<Deletes>> by_path_;
  std::unordered_map<std::string_view, std::vector<Deletes>> by_partition_;
  std::vector<Deletes> global_;
};

}  // namespace winnow::iceberg
