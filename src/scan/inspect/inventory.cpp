#include "scan/inspect/inventory.hpp"

#include <exception>
#include <map>
#include <memory>
#include <utility>

#include "parquet/metadata/page_layout.hpp"
#include "scan/skip/scan_file.hpp"

namespace winnow {
namespace {

/// Walking over the page headers of a remote file would cost about as much as reading it, so the count is then a guess.
uint64_t CountPages(const parquet::ColumnChunk& chunk, const parquet::ReadContext& reading, bool is_remote) {
  if (chunk.page_count > 0 || chunk.rows == 0) {
    return chunk.page_count;
  }
  if (is_remote && !chunk.offset_index) {
    return chunk.lists_dictionary ? 2 : 1;
  }
  parquet::PageLayout layout(chunk, reading);
  return layout.Directory().pages.size() + (layout.Directory().dictionary ? 1 : 0);
}

template <class Visit>
void ForEachLeaf(const parquet::ColumnPlan& plan, const Visit& visit) {
  if (plan.is_leaf()) {
    visit(plan.field->leaf);
  }
  for (const parquet::ColumnPlan& child : plan.children) {
    ForEachLeaf(child, visit);
  }
}

RowGroupInventory DescribeRowGroup(const RowGroupTask& task, const parquet::ReadContext& reading,
                                   const std::vector<size_t>& keys) {
  const ScanContext& context = task.file->context();
  RowGroupInventory inventory;
  inventory.rows = task.rows();
  std::map<const parquet::ColumnChunk*, uint64_t> pages;
  for (size_t column = 0; column < context.request().columns.size(); ++column) {
    ForEachLeaf(task.file->plan(column), [&](size_t leaf) {
      const parquet::ColumnChunk& chunk = task.file->footer().Chunk(task.row_group, leaf);
      if (!pages.contains(&chunk)) {  // A struct's field may be a column of its own too.
        inventory.pages += pages[&chunk] = CountPages(chunk, reading, context.read_ahead() != nullptr);
        inventory.bytes += chunk.range.size;
      }
    });
  }
  for (const size_t key : keys) {
    const parquet::ColumnChunk* chunk = task.Chunk(key);
    inventory.keys.push_back({.bounds = context.WithComputed(RowGroupZone(task)).Bounds(key),
                              .pages = pages[chunk],
                              .has_page_index = chunk != nullptr && chunk->column_index,
                              .has_bloom_filter = chunk != nullptr && chunk->bloom_filter});
  }
  return inventory;
}

FileInventory DescribeFile(ScanContext& context, size_t index, const std::vector<size_t>& keys) {
  FileInventory inventory;
  inventory.path = context.table.Path(index);
  try {
    inventory.bytes = context.table.Version(index).size;
    const auto file = std::make_shared<ScanFile>(context, index);
    CountedFile input(context, index, file->version());
    const parquet::ReadContext reading{.file = input, .allocator = context.host.allocator()};
    inventory.footer_bytes = file->footer().size();
    inventory.is_indexed = file->indexed().has_value();
    for (size_t i = 0; file->footer().rows() > 0 && i < file->footer().row_groups().size(); ++i) {
      inventory.row_groups.push_back(DescribeRowGroup({.file = file, .row_group = i, .satisfied = {}}, reading, keys));
    }
  } catch (const std::exception& error) {  // The scan may well skip this file, and then it must not fail.
    inventory.row_groups.clear();
    inventory.obstacle = error.what();
  }
  context.host.CheckInterrupt();
  return inventory;
}

}  // namespace

std::vector<FileInventory> TakeInventory(ScanRequest request, const ScanEnvironment& environment, FileRange files,
                                         const std::vector<size_t>& keys) {
  MetadataCache uncached(std::make_shared<CacheMemory>(0));
  ScanCounters unreported;
  ScanContext context(std::move(request), {.table = environment.table,
                                           .host = environment.host,
                                           .metadata = uncached,
                                           .counters = unreported,
                                           .index = environment.index,
                                           .index_store = environment.index_store});
  std::vector<FileInventory> described(files.end - files.first);
  RunTogether(context.io_pool(), described.size(),
              [&](size_t i) { described[i] = DescribeFile(context, files.first + i, keys); });
  return described;
}

}  // namespace winnow
