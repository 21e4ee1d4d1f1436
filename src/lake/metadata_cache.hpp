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

/// Keeps what is known of files from one query to the next: footers and learned Bloom filters. It holds no rows, and
/// nothing that depends on a query. Thread-safe.
class MetadataCache {
 public:
  explicit MetadataCache(const std::shared_ptr<CacheMemory>& memory) : footers_(memory), bloom_filters_(memory) {}

  /// Returns the footer of this version of a file. Only on a miss does it call `recall`, which may return the footer's
  /// bytes, and then if need be `open`, which returns a pointer to the file.
  template <class Open, class Recall>
  std::shared_ptr<const parquet::Footer> Footer(const std::string& path, const FileVersion& version, const Open& open,
                                                const Recall& recall) {
    if (const auto known = footers_.Find(path); known && known->version.SameAs(version)) {
      return {known, known->footer.get()};  // Sharing the entry's owner has it weighed again after use.
    }
    const std::string_view recalled = recall();
    auto footer = recalled.empty() ? parquet::Footer::Read(*open(), schemas_, last_footer_size_) : Parse(recalled);
    last_footer_size_ = footer->size();
    if (!version.is_cacheable) {
      return footer;
    }
    return {footers_.Put(
                path, std::make_shared<const VersionedFooter>(VersionedFooter{.version = version, .footer = footer})),
            footer.get()};
  }

  template <class Open>
  std::shared_ptr<const parquet::Footer> Footer(const std::string& path, const FileVersion& version, const Open& open) {
    return Footer(path, version, open, [] { return std::string_view(); });
  }

  /// Returns a footer that isn't kept, but shares its schema with those that are.
  std::shared_ptr<const parquet::Footer> Parse(std::string_view bytes) {
    return std::make_shared<const parquet::Footer>(std::string(bytes), schemas_);
  }

  /// Returns the learned Bloom filter of all of a chunk's values, or null. It can't be stale, as a file that changes
  /// gets a new footer, whose chunks have new serial numbers.
  std::shared_ptr<const LearnedBloomFilter> FindBloomFilter(const parquet::ColumnChunk& chunk) {
    return bloom_filters_.Find(std::to_string(chunk.serial_number));
  }

  void AddBloomFilter(const parquet::ColumnChunk& chunk, LearnedBloomFilter bloom_filter) {
    bloom_filters_.Put(std::to_string(chunk.serial_number),
                       std::make_shared<const LearnedBloomFilter>(std::move(bloom_filter)));
  }

 private:
  parquet::SchemaPool schemas_;
  std::atomic<size_t> last_footer_size_ = 0;  ///< Predicts the next footer's size, as a table's files tend to be alike.
  LruCache<VersionedFooter> footers_;
  LruCache<LearnedBloomFilter> bloom_filters_;
};

}  // namespace winnow
