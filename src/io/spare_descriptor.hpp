#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cstddef>

namespace winnow {

/// A permit to keep a file open between reads. All scans together get a quarter of the process's descriptors, which
/// leaves the rest to the host and to the files being read.
class SpareDescriptor {
 public:
  SpareDescriptor() : is_granted_(IsWithinShare(++taken)) {}
  SpareDescriptor(const SpareDescriptor&) = delete;
  SpareDescriptor& operator=(const SpareDescriptor&) = delete;
  ~SpareDescriptor() { --taken; }

  bool is_granted() const { return is_granted_; }

 private:
  static bool IsWithinShare(size_t count) {
    // The first few permits skip the system call. The cap holds where the process's limit is huge or infinite.
    constexpr size_t kAlwaysGranted = 8;
    constexpr size_t kMax = 4096;
    rlimit limit{};
    return count <= kAlwaysGranted ||
           (getrlimit(RLIMIT_NOFILE, &limit) == 0 && count <= std::min<size_t>(limit.rlim_cur / 4, kMax));
  }

  static inline std::atomic<size_t> taken = 0;
  bool is_granted_;
};

}  // namespace winnow
