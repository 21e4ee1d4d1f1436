#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "filter/learned_bloom_filter.hpp"
#include "io/file_version.hpp"
#include "io/lru_cache.hpp"
#include "parquet/metadata/footer.hpp"

namespace winnow {

struct VersionedFooter {
  FileVersion version;
  std::shared_ptr<const parquet::Footer> footer;

  size_t memory_used() const { return sizeof(VersionedFooter) + footer->memory_used(); }
};

/// What is known of files from one query to the next. It describes their rows, whatever the query, and holds none of
/// them. Thread-safe.
class MetadataCache {
 public:
  explicit MetadataCache(const std::shared_ptr<CacheMemory>& memory) : footers_(memory), bloom_filters_(memory) {}

  /// Calls `open`, which returns a pointer to the file, only if the footer of this version is not at hand.
  template <class Open>
  std::shared_ptr<const parquet::Footer> Footer(const std::string& path, const FileVersion& version, const Open& open) {
    if (const auto known = footers_.Find(path); known && known->version.SameAs(version)) {
      return {known, known->footer.get()};  // So that it is weighed again once the caller is done with it.
    }
    auto footer = parquet::Footer::Read(*open(), schemas_, last_footer_size_);
    last_footer_size_ = footer->size();
    if (!version.is_cacheable) {
      return footer;
    }
    return {footers_.Put(
                path, std::make_shared<const VersionedFooter>(VersionedFooter{.version = version, .footer = footer})),
            footer.get()};
  }

  /// The sketch of all of a chunk's values, or null. A file that changes gets a new footer, and so new chunks.
  std::shared_ptr<const LearnedBloomFilter> FindBloomFilter(const parquet::ColumnChunk& chunk) {
    return bloom_filters_.Find(std::to_string(chunk.serial_number));
  }

  void AddBloomFilter(const parquet::ColumnChunk& chunk, LearnedBloomFilter bloom_filter) {
    bloom_filters_.Put(std::to_string(chunk.serial_number),
                       std::make_shared<const LearnedBloomFilter>(std::move(bloom_filter)));
  }

 private:
  parquet::SchemaPool schemas_;
  std::atomic<size_t> last_footer_size_ = 0;  ///< The files of a table tend to be alike.
  LruCache<VersionedFooter> footers_;
  LruCache<LearnedBloomFilter> bloom_filters_;
};

}  // namespace winnow
