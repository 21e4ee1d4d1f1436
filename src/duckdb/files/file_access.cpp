#include "duckdb/files/file_access.hpp"

#include <algorithm>
#include <functional>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "duckdb/database_state.hpp"
#include "duckdb/errors.hpp"
#include "duckdb/files/cached_file.hpp"
#include "duckdb/files/file_list.hpp"
#include "duckdb/files/fsspec_store.hpp"
#include "duckdb/files/httpfs_store.hpp"
#include "io/local_file.hpp"
#include "io/paths.hpp"

namespace winnow::host {
namespace {

using Handle = db::unique_ptr<db::FileHandle>;

Handle OpenHandle(db::ClientContext& context, const db::OpenFileInfo& file) {
  // Without this flag, httpfs and azure fetch at least a megabyte for each read.
  const db::FileOpenFlags unbuffered =
      IsUrl(WithoutFileScheme(file.path)) ? db::FileFlags::FILE_FLAGS_DIRECT_IO : db::FileOpenFlags();
  return db::FileSystem::GetFileSystem(context).OpenFile(file, db::FileFlags::FILE_FLAGS_READ | unbuffered);
}

/// Keeps, for one query, a digest of the secrets and settings from which httpfs and azure take their keys. It is part
/// of a file's version, so that what was cached under one set of keys isn't served under another. Thread-safe.
class Credentials final : public db::ClientContextState {
 public:
  static uint64_t DigestOf(db::ClientContext& context) {
    Credentials& known = *context.registered_state->GetOrCreate<Credentials>("winnow_credentials");
    const std::scoped_lock lock(known.mutex_);
    known.digest_ = known.digest_ ? known.digest_ : std::hash<std::string>()(AsText(context));
    return known.digest_.value_or(0);
  }

  void QueryBegin(db::ClientContext& /*context*/) override { QueryEnd(); }
  using db::ClientContextState::QueryEnd;
  void QueryEnd() override {
    const std::scoped_lock lock(mutex_);
    digest_.reset();
  }

 private:
  static std::string AsText(db::ClientContext& context) {
    std::string text;
    if (!context.db->ExtensionIsLoaded("httpfs") && !context.db->ExtensionIsLoaded("azure")) {
      return text;  // An fsspec file system has keys of its own, and its adapter puts them in the tag.
    }
    for (const char* name : {"s3_access_key_id", "s3_secret_access_key", "s3_session_token", "s3_endpoint",
                             "azure_storage_connection_string", "azure_account_name"}) {
      db::Value value;
      context.TryGetCurrentSetting(name, value);
      text += value.ToString() + '\0';
    }
    const auto transaction = db::CatalogTransaction::GetSystemCatalogTransaction(context);
    for (const db::SecretEntry& entry : db::SecretManager::Get(context).AllSecrets(transaction)) {
      text += entry.secret->ToString(db::SecretDisplayType::UNREDACTED) + '\0';
    }
    return text;
  }

  std::mutex mutex_;
  std::optional<uint64_t> digest_;
};

FileVersion VersionOfHandle(db::FileHandle& handle) {
  FileVersion version{.size = handle.GetFileSize(), .tag = handle.file_system.GetVersionTag(handle)};
  // A file on disk has a tag too, but made from a time too coarse to show a quick rewrite.
  version.is_cacheable = !version.tag.empty() && !handle.OnDiskFile();
  version.store_tag = version.tag.starts_with("W/") ? "" : version.tag;
  std::erase(version.store_tag, '"');
  return version;
}

/// A file that is read through DuckDB's file system. For some of those a read is a seek and then a read, so each
/// concurrent read has a handle of its own.
class DuckDbFile final : public InputFile {
 public:
  DuckDbFile(db::ClientContext& context, db::OpenFileInfo file, FileVersion version)
      : context_(context), file_(std::move(file)), version_(std::move(version)) {}

  uint64_t size() const override { return version_.size; }
  uint64_t request_cost() const override { return kRemoteRequestCost; }

  void Read(ByteRange range, uint8_t* out) override {
    context_.InterruptCheck();
    NamingUnreadable(file_.path, [&] {
      Handle handle = TakeIdle();
      handle = handle ? std::move(handle) : Open();
      handle->Read(out, range.size, range.offset);
      const std::scoped_lock lock(mutex_);
      idle_.push_back(std::move(handle));
    });
  }

 private:
  Handle TakeIdle() {
    const std::scoped_lock lock(mutex_);
    Handle handle;
    if (!idle_.empty()) {
      handle = std::move(idle_.back());
      idle_.pop_back();
    }
    return handle;
  }

  Handle Open() const {
    if (const auto store = version_.tag.empty() ? std::nullopt : FsspecStore::Of(context_, file_.path)) {
      return OpenHandle(context_, store->PathToRead(file_.path, version_));
    }
    Handle handle = OpenHandle(context_, httpfs::Described(context_, file_, version_));
    if (const FileVersion opened = VersionOfHandle(*handle);
        opened.size != version_.size || (!version_.is_assumed && opened.tag != version_.tag)) {
      if (opened.size > 0 && httpfs::Serves(context_, file_.path)) {
        char byte = 0;
        handle->Read(&byte, 1, 0);  // If its cache of metadata is stale, httpfs finds that out only by a read.
      }
      throw FileChanged(file_.path);
    }
    return handle;
  }

  db::ClientContext& context_;
  db::OpenFileInfo file_;
  FileVersion version_;
  std::mutex mutex_;
  std::vector<Handle> idle_;
};

}  // namespace

FileVersion VersionOf(db::ClientContext& context, const db::OpenFileInfo& file) {
  if (MayReadDirectly(context, file.path)) {
    return LocalFileVersion(file.path);
  }
  return NamingUnreadable(file.path, [&] {
    auto version = IsUrl(file.path) ? ListedVersion(file) : std::nullopt;
    if (const auto store = version ? std::nullopt : FsspecStore::Of(context, file.path)) {
      version = store->Version(file.path);
    }
    FileVersion found = version ? *version : VersionOfHandle(*OpenHandle(context, file));
    found.credentials = found.is_cacheable ? Credentials::DigestOf(context) : 0;
    return found;
  });
}

FileVersion AssumedVersionOf(db::ClientContext& context, const std::string& path, uint64_t size,
                             const std::string& table_id) {
  const auto store = FsspecStore::Of(context, path);
  if (table_id.empty() || !(store || httpfs::Serves(context, path))) {
    return VersionOf(context, db::OpenFileInfo(path));
  }
  const std::string tag = '=' + std::to_string(size) + '-' + std::to_string(std::hash<std::string>()(table_id));
  FileVersion version{
      .size = size, .tag = store ? tag + '@' + store->Login() : tag, .is_cacheable = true, .is_assumed = true};
  version.credentials = Credentials::DigestOf(context);
  return version;
}

std::unique_ptr<InputFile> OpenFile(db::ClientContext& context, const db::OpenFileInfo& file,
                                    const FileVersion& version) {
  if (MayReadDirectly(context, file.path)) {
    return OpenLocalFile(file.path, version);
  }
  return WithFileCache(context, file.path, version, std::make_unique<DuckDbFile>(context, file, version));
}

}  // namespace winnow::host
