#include "types/platform.hpp"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "types/arithmetic.hpp"

namespace winnow::platform {
namespace {

constexpr const char* kAccessList = "system.posix_acl_access";

int64_t Nanos(const timespec& time) { return time.tv_sec * kNanosPerSecond + time.tv_nsec; }

}  // namespace

Stamps StampsOfFileSystem(const std::string& path) {
  constexpr uint32_t kZfs = 0x2FC1'2FC1;
  constexpr uint32_t kBcachefs = 0xCA45'1A4E;
  constexpr uint32_t kSmb2 = 0xFE53'4D42;
  constexpr uint32_t kCeph = 0x00C3'6400;
  constexpr uint32_t kLustre = 0x0BD0'0BD0;
  constexpr uint32_t kGpfs = 0x4750'4653;
  constexpr uint32_t kXfs = 0x5846'5342;
  constexpr auto kLocal = std::to_array<uint32_t>({EXT4_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC, TMPFS_MAGIC,
                                                   RAMFS_MAGIC, OVERLAYFS_SUPER_MAGIC, kXfs, kZfs, kBcachefs});
  constexpr auto kShared = std::to_array<uint32_t>({NFS_SUPER_MAGIC, V9FS_MAGIC, kSmb2, kCeph, kLustre, kGpfs});
  struct statfs status{};
  if (statfs(path.c_str(), &status) != 0) {
    return Stamps::kUnknown;
  }
  const auto type = static_cast<uint32_t>(status.f_type);
  if (std::ranges::count(kLocal, type) > 0) {
    return Stamps::kAll;
  }
  return std::ranges::count(kShared, type) > 0 ? Stamps::kOpenFiles : Stamps::kUnknown;
}

int64_t ModifiedNanos(const struct stat& status) { return Nanos(status.st_mtim); }
int64_t ChangedNanos(const struct stat& status) { return Nanos(status.st_ctim); }

int64_t FileClockNanos() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return Nanos(now);
}

bool HasAccessList(const std::string& path) { return getxattr(path.c_str(), kAccessList, nullptr, 0) >= 0; }
void RemoveAccessList(int descriptor) { fremovexattr(descriptor, kAccessList); }

int CreateMemoryFile() { return memfd_create("winnow", MFD_CLOEXEC); }
std::string PathOfDescriptor(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

void AdviseHugePages(void* start, size_t size) { madvise(start, size, MADV_HUGEPAGE); }

void AdviseWriting(void* start, size_t size) {
  constexpr int kPopulateWrite = 23;  // Older C libraries lack the name MADV_POPULATE_WRITE.
  madvise(start, size, kPopulateWrite);
}

}  // namespace winnow::platform
