#include "duckdb/files/cached_file.hpp"

#include <exception>
#include <mutex>
#include <string>
#include <utility>

#include "duckdb/errors.hpp"

namespace winnow::host {
namespace {

/// Presents one file as a file system, from which DuckDB's cache fetches what it lacks, on several threads.
class CacheSource final : public db::FileSystem {
 public:
  explicit CacheSource(InputFile& file) : file_(file) {}

  std::string GetName() const override { return "Winnow"; }
  bool CanSeek() override { return true; }
  bool OnDiskFile(db::FileHandle& /*handle*/) override { return false; }

  using FileSystem::OpenFile;
  db::unique_ptr<db::FileHandle> OpenFile(const std::string& path, db::FileOpenFlags flags,
                                          db::optional_ptr<db::FileOpener> /*opener*/) override {
    return db::make_uniq<Handle>(*this, path, flags);
  }

  db::FileMetadata Stats(db::FileHandle& handle) override {
    db::FileMetadata metadata;
    metadata.file_size = static_cast<int64_t>(file_.size());
    metadata.version_tag = handle.path;
    return metadata;
  }

  using FileSystem::Read;
  void Read(db::FileHandle& /*handle*/, void* out, int64_t size, db::idx_t offset) override {
    try {
      file_.Read({.offset = offset, .size = static_cast<uint64_t>(size)}, static_cast<uint8_t*>(out));
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
      throw;
    }
  }

  /// Returns the exception of a read that failed. The cache itself passes on only its text.
  std::exception_ptr failure() const { return failure_; }

 private:
  struct Handle final : db::FileHandle {
    using FileHandle::FileHandle;
    void Close() override {}
  };

  InputFile& file_;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

class CachedFile final : public InputFile {
 public:
  CachedFile(db::ClientContext& context, const std::string& path, const FileVersion& version,
             std::unique_ptr<InputFile> file)
      : context_(context),
        path_(path),
        key_(path + '#' + version.tag + '#' + std::to_string(version.credentials)),
        fetches_whole_(version.is_assumed && version.size <= kRemoteRequestCost),
        file_(std::move(file)) {}

  uint64_t size() const override { return file_->size(); }
  uint64_t request_cost() const override { return file_->request_cost(); }

  void Read(ByteRange range, uint8_t* out) override {
    // The cache would fetch all of a small file, of which the footer may be all that is needed. But a table that
    // knows its files' sizes knows their bounds too, and so opens few in vain.
    if (!fetches_whole_ && range.end() == size() &&
        size() <= db::ExternalFileCache::Get(context_).GetCacheMaxBlockSize(key_)) {
      file_->Read(range, out);
      return;
    }
    CacheSource source(*file_);
    db::CachingFileSystem cache(source, *context_.db);
    db::FileOpenFlags flags = db::FileFlags::FILE_FLAGS_READ;
    flags.SetRequestSizing(db::RequestSizing::BY_READER);
    try {
      NamingUnreadable(path_, [&] {
        cache.OpenFile(db::OpenFileInfo(key_), flags)->Read(range.size, range.offset).CopyTo(out, range.size);
      });
    } catch (...) {
      std::rethrow_exception(source.failure() ? source.failure() : std::current_exception());
    }
  }

 private:
  db::ClientContext& context_;
  std::string path_;
  std::string key_;
  bool fetches_whole_;
  std::unique_ptr<InputFile> file_;
};

}  // namespace

std::unique_ptr<InputFile> WithFileCache(db::ClientContext& context, const std::string& path,
                                         const FileVersion& version, std::unique_ptr<InputFile> file) {
  const db::ExternalFileCache& cache = db::ExternalFileCache::Get(context);
  if (!version.is_cacheable || !cache.IsEnabled() || !cache.ShouldCacheFile(path)) {
    return file;
  }
  return std::make_unique<CachedFile>(context, path, version, std::move(file));
}

}  // namespace winnow::host
