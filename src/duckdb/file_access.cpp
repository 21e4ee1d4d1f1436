#include "duckdb/file_access.hpp"

#include <mutex>

#include "duckdb/database_state.hpp"
#include "duckdb/file_list.hpp"
#include "lake/local_file.hpp"

namespace winnow::host {
namespace {

class DuckDbFile final : public parquet::InputFile {
 public:
  DuckDbFile(db::ClientContext& context, const db::OpenFileInfo& file)
      : handle_(db::FileSystem::GetFileSystem(context).OpenFile(file, db::FileFlags::FILE_FLAGS_READ)),
        version_{.size = handle_->GetFileSize(), .tag = handle_->file_system.GetVersionTag(*handle_)} {
    // A file on disk has a tag too, but made from a time too coarse to show a quick rewrite.
    version_.is_settled = !version_.tag.empty() && !handle_->OnDiskFile();
  }

  const FileVersion& version() const { return version_; }
  uint64_t size() const override { return version_.size; }
  uint64_t request_cost() const override { return uint64_t{1} << 20; }

  void Read(parquet::ByteRange range, uint8_t* out) override {
    const std::scoped_lock lock(mutex_);  // For some file systems a read is a seek and then a read.
    handle_->Read(out, range.size, range.offset);
  }

 private:
  db::unique_ptr<db::FileHandle> handle_;
  FileVersion version_;
  std::mutex mutex_;
};

}  // namespace

FileVersion VersionOf(db::ClientContext& context, const db::OpenFileInfo& file) {
  return MayReadDirectly(context, file.path) ? LocalFileVersion(file.path) : DuckDbFile(context, file).version();
}

std::unique_ptr<parquet::InputFile> OpenFile(db::ClientContext& context, const db::OpenFileInfo& file,
                                             const FileVersion& version) {
  if (MayReadDirectly(context, file.path)) {
    return OpenLocalFile(file.path, version);
  }
  auto opened = std::make_unique<DuckDbFile>(context, file);
  if (!opened->version().SameAs(version)) {
    throw FileError(FileError::Kind::kUnreadable, file.path, "it changed while the query was reading it");
  }
  return opened;
}

std::optional<VersionedFooter> TryReadFooter(db::ClientContext& context, const db::OpenFileInfo& file) {
  const FileVersion version = VersionOf(context, file);
  MetadataCache& metadata = DatabaseState::Of(context).metadata;
  try {
    return NamingFile(file.path, [&] {
      return VersionedFooter{.version = version, .footer = metadata.Footer(file.path, version, [&] {
                               return OpenFile(context, file, version);
                             })};
    });
  } catch (const Unsupported&) {
    return std::nullopt;
  }
}

}  // namespace winnow::host
