#include "lake/local_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <system_error>
#include <utility>

namespace winnow {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;
constexpr const char* kChanged = "it changed while the query was reading it";

int64_t Nanos(const timespec& time) { return time.tv_sec * kNanosPerSecond + time.tv_nsec; }

/// The clock that stamps files, which moves in ticks of some milliseconds.
int64_t FileClockNanos() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return Nanos(now);
}

FileVersion VersionOf(const struct stat& status, int64_t clock_before) {
  // A second change within the tick of the first gets the same stamp. Some file systems tick in whole seconds.
  const int64_t tick = status.st_ctim.tv_nsec == 0 ? 2 * kNanosPerSecond : 0;
  return {.size = static_cast<uint64_t>(status.st_size),
          .modified_nanos = Nanos(status.st_mtim),
          .changed_nanos = Nanos(status.st_ctim),
          .device = status.st_dev,
          .inode = status.st_ino,
          .is_settled = Nanos(status.st_ctim) + tick < clock_before};
}

[[noreturn]] void FailToRead(const std::string& path, const std::string& cause) {
  throw FileError(FileError::Kind::kUnreadable, path, cause);
}

[[noreturn]] void FailWithErrno(const std::string& path) { FailToRead(path, std::generic_category().message(errno)); }

class LocalFile final : public parquet::InputFile {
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
    return VersionOf(status, 0);
  }

  uint64_t size() const override { return size_; }
  uint64_t request_cost() const override { return 4096; }

  void Read(parquet::ByteRange range, uint8_t* out) override {
    for (uint64_t done = 0; done < range.size;) {
      const ssize_t got = pread(descriptor_, out + done, range.size - done, static_cast<off_t>(range.offset + done));
      if (got > 0) {
        done += static_cast<uint64_t>(got);
      } else if (got == 0) {
        FailToRead(path_, kChanged);
      } else if (errno != EINTR) {
        FailWithErrno(path_);
      }
    }
    // An open file stays whole if another takes its name, but not if it is written over.
    if (CurrentVersion().modified_nanos != modified_nanos_) {
      FailToRead(path_, kChanged);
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
  const int64_t clock_before = FileClockNanos();
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    return std::nullopt;
  }
  const auto unless_file = S_ISDIR(status.st_mode) ? LocalEntry::Kind::kFolder : LocalEntry::Kind::kOther;
  return LocalEntry{.kind = S_ISREG(status.st_mode) ? LocalEntry::Kind::kFile : unless_file,
                    .version = VersionOf(status, clock_before),
                    .seems_to_lack_folders = status.st_nlink == 2};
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

std::unique_ptr<parquet::InputFile> OpenLocalFile(const std::string& path, const FileVersion& version) {
  auto file = std::make_unique<LocalFile>(path, version);
  if (!file->CurrentVersion().SameAs(version)) {
    FailToRead(path, kChanged);
  }
  return file;
}

}  // namespace winnow
