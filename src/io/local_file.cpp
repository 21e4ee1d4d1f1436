#include "io/local_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "types/arithmetic.hpp"
#include "types/platform.hpp"

namespace winnow {
namespace {

using platform::Stamps;

/// Caches its answer for only one tick of the clock, as a device's number may later go to another mount.
Stamps StampsAt(const std::string& path, uint64_t device, int64_t clock) {
  struct Known {
    uint64_t device = 0;
    int64_t clock = 0;
    Stamps stamps = Stamps::kUnknown;
  };
  thread_local Known last;
  if (last.device != device || last.clock != clock) {
    last = {.device = device, .clock = clock, .stamps = platform::StampsOfFileSystem(path)};
  }
  return last.stamps;
}

FileVersion VersionOf(const struct stat& status, Stamps stamps, int64_t clock_before) {
  // A second change within the tick of the first gets the same stamp. Some file systems tick in whole seconds, and a
  // server has a clock of its own.
  const int64_t changed = platform::ChangedNanos(status);
  const int64_t tick = changed % kNanosPerSecond == 0 || stamps != Stamps::kAll ? 2 * kNanosPerSecond : 0;
  const bool shows_changes = stamps == Stamps::kAll || (stamps == Stamps::kOpenFiles && S_ISREG(status.st_mode));
  return {.size = static_cast<uint64_t>(status.st_size),
          .modified_nanos = platform::ModifiedNanos(status),
          .changed_nanos = changed,
          .device = status.st_dev,
          .inode = status.st_ino,
          .is_cacheable = shows_changes && changed + tick < clock_before};
}

[[noreturn]] void FailToRead(const std::string& path, const std::string& cause) {
  throw FileError(FileError::Kind::kUnreadable, path, cause);
}

[[noreturn]] void FailWithErrno(const std::string& path) { FailToRead(path, std::generic_category().message(errno)); }

class LocalFile final : public InputFile {
 public:
  LocalFile(std::string path, const FileVersion& version)
      : path_(std::move(path)),
        size_(version.size),
        modified_nanos_(version.modified_nanos),
        descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) {
      FailWithErrno(path_);
    }
  }
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override { close(descriptor_); }

  FileVersion CurrentVersion() const {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0) {
      FailWithErrno(path_);
    }
    return VersionOf(status, Stamps::kUnknown, 0);
  }

  uint64_t size() const override { return size_; }
  /// A local request is only a system call, so it is worth no more than about one page of memory.
  uint64_t request_cost() const override { return 4096; }

  void Read(ByteRange range, uint8_t* out) override {
    for (uint64_t done = 0; done < range.size;) {
      const ssize_t got = pread(descriptor_, out + done, range.size - done, static_cast<off_t>(range.offset + done));
      if (got > 0) {
        done += static_cast<uint64_t>(got);
      } else if (got == 0) {
        throw FileChanged(path_);
      } else if (errno != EINTR) {
        FailWithErrno(path_);
      }
    }
    // An open file stays whole if another takes its name, but not if it is written over.
    if (CurrentVersion().modified_nanos != modified_nanos_) {
      throw FileChanged(path_);
    }
  }

 private:
  std::string path_;
  uint64_t size_;
  int64_t modified_nanos_;
  int descriptor_;
};

}  // namespace

std::optional<LocalEntry> StatLocal(const std::string& path) {
  const int64_t clock_before = platform::FileClockNanos();
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    return std::nullopt;
  }
  const Stamps stamps = StampsAt(path, status.st_dev, clock_before);
  if (stamps == Stamps::kOpenFiles && S_ISREG(status.st_mode)) {
    if (const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
      fstat(descriptor, &status);
      close(descriptor);
    }
  }
  const auto unless_file = S_ISDIR(status.st_mode) ? LocalEntry::Kind::kFolder : LocalEntry::Kind::kOther;
  return LocalEntry{.kind = S_ISREG(status.st_mode) ? LocalEntry::Kind::kFile : unless_file,
                    .version = VersionOf(status, stamps, clock_before),
                    .access = {.owner = status.st_uid, .group = status.st_gid, .mode = status.st_mode},
                    .seems_to_lack_folders = stamps == Stamps::kAll && status.st_nlink == 2};
}

FileVersion LocalFileVersion(const std::string& path) {
  auto entry = StatLocal(path);
  if (!entry) {
    FailWithErrno(path);
  }
  if (entry->kind != LocalEntry::Kind::kFile) {
    FailToRead(path, "it is not a regular file");
  }
  return std::move(entry->version);
}

std::unique_ptr<InputFile> OpenLocalFile(const std::string& path, const FileVersion& version) {
  auto file = std::make_unique<LocalFile>(path, version);
  FileVersion opened = file->CurrentVersion();
  opened.changed_nanos = version.changed_nanos;  // A chmod or a new link changes the ctime, but no byte.
  if (!opened.SameAs(version)) {
    throw FileChanged(path);
  }
  return file;
}

}  // namespace winnow
