#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "io/object_store.hpp"
#include "lake/metadata_cache.hpp"

namespace winnow::jni {

/// Holds the caches and the allocator that the tasks of one JVM share. It is thread-safe.
class Process final : public Allocator {
 public:
  /// The object is never destroyed, as a task may still be running when the JVM exits.
  static Process& Get() {
    static Process& process = *new Process();
    return process;
  }

  uint8_t* Allocate(size_t size) override {
    uint8_t* data = System().Allocate(size);
    live_bytes += static_cast<int64_t>(size);
    bytes_of_thread += static_cast<int64_t>(size);
    return data;
  }
  void Free(uint8_t* data, size_t size) noexcept override {
    System().Free(data, size);
    live_bytes -= static_cast<int64_t>(size);
    bytes_of_thread -= static_cast<int64_t>(size);
  }

  const std::shared_ptr<CacheMemory> cache_memory = std::make_shared<CacheMemory>(kCacheBytes);
  MetadataCache metadata{cache_memory};
  ManifestCache manifests{cache_memory};
  std::atomic<int64_t> live_bytes = 0;  ///< Counts pages, batches and groups, but not the caches.
  /// What this thread has allocated, less what it has freed. Its change across a call is what that call has kept.
  static inline thread_local int64_t bytes_of_thread = 0;

 private:
  /// A larger cache spares more reads of footers and manifests, but each JVM needs room for it outside its heap.
  static constexpr size_t kCacheBytes = size_t{256} << 20;
};

}  // namespace winnow::jni
