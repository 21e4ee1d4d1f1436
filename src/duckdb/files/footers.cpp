#include "duckdb/files/footers.hpp"

#include <algorithm>
#include <ranges>

#include "duckdb/files/file_access.hpp"
#include "duckdb/files/file_list.hpp"
#include "duckdb/files/io_pool.hpp"

namespace winnow::host {

FooterReader::FooterReader(db::ClientContext& context, const index::Index* index) : context_(context), store_(context) {
  if (index != nullptr) {
    catalog_.emplace(*index, store_, index::IndexReader::Observer());
  }
}

std::optional<VersionedFooter> FooterReader::TryRead(const db::OpenFileInfo& file) {
  MetadataCache& metadata = DatabaseState::Of(context_).metadata;
  try {
    return RetryingIfChanged([&] {
      const FileVersion version = VersionOf(context_, file);
      const auto open = [&] { return OpenFile(context_, file, version); };
      const auto recall = [&] {
        const auto entry = catalog_ ? catalog_->Find(file.path, version, /*is_immutable=*/false) : std::nullopt;
        return catalog_ && entry ? catalog_->Footer(*entry) : std::string_view();
      };
      const auto read = [&] { return metadata.Footer(file.path, version, open, recall); };
      return VersionedFooter{.version = version, .footer = NamingFile(file.path, read)};
    });
  } catch (const Unsupported&) {
    return std::nullopt;
  }
}

std::vector<std::shared_ptr<const parquet::Schema>> ReadSchemas(db::ClientContext& context,
                                                                const std::vector<db::OpenFileInfo>& files,
                                                                const index::Index* index) {
  // Enough to keep the pool's threads busy, without queueing a task for every file of a large table.
  constexpr size_t kFilesAtOnce = 256;
  std::vector<std::shared_ptr<const parquet::Schema>> schemas(files.size());
  FooterReader footers(context, index);
  DuckDbIoPool pool(context);
  for (size_t first = 0; first < files.size(); first += kFilesAtOnce) {
    const size_t count = std::min(kFilesAtOnce, files.size() - first);
    const auto read = [&](size_t i) {
      context.InterruptCheck();
      const auto file = footers.TryRead(files[first + i]);
      schemas[first + i] = file ? file->footer->schema() : nullptr;
    };
    if (IsUrl(files[first].path)) {
      RunTogether(&pool, count, read);
    } else {
      std::ranges::for_each(std::views::iota(size_t{0}, count), read);
    }
  }
  return schemas;
}

}  // namespace winnow::host
