#include "duckdb/bind/schema_file.hpp"

#include <algorithm>
#include <utility>

namespace winnow::host {
namespace {

constexpr const char* kSchemaFileSystem = "winnow-schema";
constexpr const char* kSchemaScheme = "winnow-schema://";
constexpr const char* kBytesOption = "winnow_bytes";

struct BytesHandle final : db::FileHandle {
  BytesHandle(db::FileSystem& system, const std::string& name, db::FileOpenFlags open_flags, std::string content)
      : db::FileHandle(system, name, std::move(open_flags)), bytes(std::move(content)) {}

  void Close() override {}

  std::string bytes;
};

/// Serves the files that `SchemaFile` makes. It has no state, as a file's bytes come in its `OpenFileInfo`.
class SchemaFileSystem final : public db::FileSystem {
 public:
  std::string GetName() const override { return kSchemaFileSystem; }
  bool CanHandleFile(const std::string& path) override { return path.starts_with(kSchemaScheme); }
  bool CanSeek() override { return true; }
  bool OnDiskFile(db::FileHandle& /*handle*/) override { return true; }
  int64_t GetFileSize(db::FileHandle& handle) override { return std::ssize(handle.Cast<BytesHandle>().bytes); }
  /// With neither a time nor a tag, DuckDB's caches never take one version for another.
  db::timestamp_t GetLastModifiedTime(db::FileHandle& /*handle*/) override { return db::timestamp_t::ninfinity(); }

  using db::FileSystem::Read;
  void Read(db::FileHandle& handle, void* out, int64_t size, db::idx_t offset) override {
    const std::string& bytes = handle.Cast<BytesHandle>().bytes;
    if (offset > bytes.size() || std::cmp_greater(size, bytes.size() - offset)) {
      throw db::IOException("A read goes past the end of " + handle.path);
    }
    bytes.copy(static_cast<char*>(out), size, offset);
  }

 protected:
  bool SupportsOpenFileExtended() const override { return true; }

  db::unique_ptr<db::FileHandle> OpenFileExtended(const db::OpenFileInfo& file, db::FileOpenFlags flags,
                                                  db::optional_ptr<db::FileOpener> /*opener*/) override {
    std::string bytes;
    if (!file.extended_info || !file.extended_info->TryGetOption(kBytesOption, bytes)) {
      throw db::IOException("There is no file " + file.path);
    }
    return db::make_uniq<BytesHandle>(*this, file.path, std::move(flags), std::move(bytes));
  }
};

}  // namespace

db::OpenFileInfo SchemaFile(const std::string& path, const parquet::Footer& footer) {
  db::OpenFileInfo file(kSchemaScheme + path);
  file.extended_info = db::make_shared_ptr<db::ExtendedOpenFileInfo>();
  file.extended_info->options = {{kBytesOption, db::Value::BLOB_RAW(footer.FileWithoutRowGroups())},
                                 {"validate_external_file_cache", db::Value::BOOLEAN(true)}};
  return file;
}

void RegisterSchemaFiles(db::DatabaseInstance& database) {
  db::FileSystem& system = database.GetFileSystem();
  if (std::ranges::count(system.ListSubSystems(), kSchemaFileSystem) == 0) {
    system.RegisterSubSystem(db::make_uniq<SchemaFileSystem>());
  }
}

}  // namespace winnow::host
