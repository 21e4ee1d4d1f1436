#include "duckdb/index/index_folder.hpp"

#include "duckdb/errors.hpp"
#include "duckdb/files/file_list.hpp"
#include "duckdb/files/fsspec_store.hpp"

namespace winnow::host {
namespace {

template <class Call>
decltype(auto) NamingUnwritable(const std::string& path, const Call& call) {
  try {
    return NamingUnreadable(path, call);
  } catch (const FileError& error) {
    throw WriteError(path, error.cause());
  }
}

/// An object appears whole once it is closed, and its name is no other writer's.
class RemoteOutputFile final : public OutputFile {
 public:
  RemoteOutputFile(db::FileSystem& files, std::string path) : files_(files), path_(std::move(path)) {
    handle_ = NamingUnwritable(path_, [&] {
      return files_.OpenFile(path_, db::FileFlags::FILE_FLAGS_WRITE | db::FileFlags::FILE_FLAGS_FILE_CREATE_NEW);
    });
  }
  RemoteOutputFile(const RemoteOutputFile&) = delete;
  RemoteOutputFile& operator=(const RemoteOutputFile&) = delete;
  ~RemoteOutputFile() override {
    if (!handle_) {
      return;
    }
    try {  // DuckDB has no way to abandon a file but to close it.
      handle_.reset();
      files_.RemoveFile(path_);
    } catch (const std::exception&) {
      return;  // It has no trailer, so readers pass it over and the next build removes it.
    }
  }

  void Append(std::string_view bytes) override {
    NamingUnwritable(path_, [&] { handle_->Write(const_cast<char*>(bytes.data()), bytes.size()); });
  }
  void Publish() override {
    NamingUnwritable(path_, [&] { handle_->Close(); });
    handle_.reset();
  }

 private:
  db::FileSystem& files_;
  std::string path_;
  db::unique_ptr<db::FileHandle> handle_;
};

class RemoteOutputFolder final : public OutputFolder {
 public:
  RemoteOutputFolder(db::ClientContext& context, std::string path)
      : files_(db::FileSystem::GetFileSystem(context)), path_(std::move(path)) {}

  std::unique_ptr<OutputFile> Create(const std::string& name, const Readers& /*readers*/) override {
    return std::make_unique<RemoteOutputFile>(files_, path_ + '/' + name);
  }
  void Remove(const std::string& name) override {
    const std::string path = path_ + '/' + name;
    NamingUnwritable(path, [&] { files_.TryRemoveFile(path); });
  }

 private:
  db::FileSystem& files_;
  std::string path_;
};

}  // namespace

bool MayUseIndexAt(db::ClientContext& context, const std::string& folder) {
  const std::string within = folder + "/segment";
  if (!IsUrl(folder)) {
    return MayReadDirectly(context, within);
  }
  // A web server has no listings, and asking for a file system that isn't there would have DuckDB install one.
  if (folder.starts_with("http") || folder.starts_with("hf:") || !MayAccess(context, within)) {
    return false;
  }
  return FsspecStore::Of(context, folder) || context.db->ExtensionIsLoaded("httpfs") ||
         context.db->ExtensionIsLoaded("azure");
}

std::unique_ptr<OutputFolder> OpenOutputFolder(db::ClientContext& context, const std::string& folder) {
  if (!MayUseIndexAt(context, folder)) {
    throw db::PermissionException(
        "Cannot keep an index in \"%s\": the settings forbid it, or no file system that is loaded can list it. SET "
        "winnow_index_directory to another folder",
        AsValidText(folder));
  }
  return IsUrl(folder) ? std::make_unique<RemoteOutputFolder>(context, folder) : OpenLocalOutputFolder(folder);
}

}  // namespace winnow::host
