#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "lake/file_version.hpp"
#include "lake/lru_cache.hpp"
#include "parquet/footer.hpp"

namespace winnow {

/// Footers by path, each good for one version of its file. Thread-safe.
class FooterCache {
 public:
  explicit FooterCache(size_t budget) : entries_(budget) {}

  void SetBudget(size_t budget) { entries_.SetBudget(budget); }

  /// Calls `open`, which returns a pointer to the file, only if the footer of this version is not at hand.
  template <class Open>
  std::shared_ptr<const parquet::Footer> Get(const std::string& path, const FileVersion& version, const Open& open) {
    if (const auto known = entries_.Find(path); known && known->version.SameAs(version)) {
      return known->footer;
    }
    auto footer = parquet::Footer::Read(*open(), schemas_);
    if (version.is_settled) {
      entries_.Put(path, std::make_shared<const Entry>(Entry{.version = version, .footer = footer}));
    }
    return footer;
  }

 private:
  struct Entry {
    FileVersion version;
    std::shared_ptr<const parquet::Footer> footer;

    size_t memory_used() const { return sizeof(Entry) + footer->memory_used(); }
  };

  parquet::SchemaPool schemas_;
  LruCache<Entry> entries_;
};

}  // namespace winnow
