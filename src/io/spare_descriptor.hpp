#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cstddef>

namespace winnow {

/// Leave to keep a file open while nobody reads it. All scans together get a quarter of the process's descriptors.
class SpareDescriptor {
 public:
  SpareDescriptor() : is_granted_(IsWithinShare(++taken_)) {}
  SpareDescriptor(const SpareDescriptor&) = delete;
  SpareDescriptor& operator=(const SpareDescriptor&) = delete;
  ~SpareDescriptor() { --taken_; }

  bool is_granted() const { return is_granted_; }

 private:
  static bool IsWithinShare(size_t count) {
    constexpr size_t kInAnyCase = 8;
    constexpr size_t kMax = 4096;
    rlimit limit{};
    return count <= kInAnyCase ||
           (getrlimit(RLIMIT_NOFILE, &limit) == 0 && count <= std::min<size_t>(limit.rlim_cur / 4, kMax));
  }

  static inline std::atomic<size_t> taken_ = 0;
  bool is_granted_;
};

}  // namespace winnow
