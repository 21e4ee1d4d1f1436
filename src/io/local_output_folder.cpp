#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <filesystem>

#include "io/local_folder.hpp"
#include "io/output_folder.hpp"
#include "types/error.hpp"
#include "types/platform.hpp"

namespace winnow {
namespace {

constexpr std::string_view kDraftSuffix = ".segment.draft";

void RequireWritten(bool has_worked, const std::string& path) {
  if (!has_worked) {
    throw WriteError(path, std::generic_category().message(errno));
  }
}

/// `is_in_group` says whether the file could be given to the readers' group.
mode_t ModeFor(const Readers& readers, bool is_in_group) {
  return S_IRUSR | S_IWUSR | (readers.is_everyone ? S_IRGRP | S_IROTH : 0) | (is_in_group ? S_IRGRP : 0);
}

bool SetReaders(int descriptor, const Readers& readers, bool is_folder) {
  platform::RemoveAccessList(descriptor);  // It may have been handed down by the folder above.
  const mode_t mode = ModeFor(readers, readers.group && fchown(descriptor, -1, *readers.group) == 0);
  return fchmod(descriptor, is_folder ? mode | (mode & (S_IRUSR | S_IRGRP | S_IROTH)) >> 2 : mode) == 0;
}

bool SetReaders(const std::string& path, const Readers& readers, bool is_folder) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
  const bool is_set = descriptor >= 0 && SetReaders(descriptor, readers, is_folder);
  close(descriptor);
  return is_set;
}

/// Writes a draft that only the user can read, and renames it.
class LocalOutputFile final : public OutputFile {
 public:
  LocalOutputFile(std::string path, const Readers& readers)
      : path_(std::move(path)),
        draft_(path_.substr(0, path_.rfind('.')).append(kDraftSuffix)),
        readers_(readers),
        descriptor_(open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
    RequireWritten(descriptor_ >= 0, path_);
  }
  LocalOutputFile(const LocalOutputFile&) = delete;
  LocalOutputFile& operator=(const LocalOutputFile&) = delete;
  ~LocalOutputFile() override {
    close(descriptor_);
    unlink(draft_.c_str());
  }

  void Append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
      RequireWritten(written >= 0 || errno == EINTR, path_);
      bytes.remove_prefix(std::max<ssize_t>(written, 0));
    }
  }

  void Publish() override {
    SetReaders(descriptor_, readers_, /*is_folder=*/false);  // If that fails, the file stays private.
    // The segments that this one replaces are removed next, so its bytes must be on the disk.
    RequireWritten(fsync(descriptor_) == 0 && rename(draft_.c_str(), path_.c_str()) == 0, path_);
  }

 private:
  std::string path_;
  std::string draft_;
  Readers readers_;
  int descriptor_;
};

class LocalOutputFolder final : public OutputFolder {
 public:
  explicit LocalOutputFolder(std::string path) : path_(std::move(path)) {}

  std::unique_ptr<OutputFile> Create(const std::string& name, const Readers& readers) override {
    std::error_code error;
    if (std::filesystem::create_directories(path_, error)) {
      SetReaders(path_, readers, /*is_folder=*/true);
    } else if (error) {
      throw WriteError(path_, error.message());
    }
    return std::make_unique<LocalOutputFile>(path_ + '/' + name, readers);
  }

  void Remove(const std::string& name) override {
    const std::string path = path_ + '/' + name;
    RequireWritten(unlink(path.c_str()) == 0 || errno == ENOENT, path);
  }

  void Restrict(const std::string& name, const Readers& readers) override {
    const std::string path = path_ + '/' + name;
    const Readers now = ReadersFinder().Of(path);
    Readers narrowed = now;
    narrowed.Narrow(readers);
    RequireWritten(narrowed == now || SetReaders(path, narrowed, /*is_folder=*/false) || !StatLocal(path), path);
  }

  void Sweep(bool is_dropped) override {
    constexpr std::chrono::hours kAgeOfAbandoned{1};  // A live writer touches its draft all the time.
    const std::chrono::nanoseconds cut_off = (std::chrono::system_clock::now() - kAgeOfAbandoned).time_since_epoch();
    for (const std::string& name : ListLocalFolder(path_)) {
      const auto draft = name.ends_with(kDraftSuffix) ? StatLocal(path_ + '/' + name) : std::nullopt;
      if (draft && (is_dropped || draft->version.modified_nanos < cut_off.count())) {
        Remove(name);
      }
    }
    if (is_dropped) {
      rmdir(path_.c_str());
    }
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<OutputFolder> OpenLocalOutputFolder(std::string path) {
  return std::make_unique<LocalOutputFolder>(std::move(path));
}

}  // namespace winnow
