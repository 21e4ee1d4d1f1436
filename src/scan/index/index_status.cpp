#include "scan/index/index_status.hpp"

#include <algorithm>

#include "index/index_reader.hpp"

namespace winnow {

std::vector<IndexPartStatus> DescribeIndex(const index::Index& index, ObjectStore& store, Table& table) {
  std::vector<std::vector<uint32_t>> current(index.segments.size());
  const index::IndexReader reader(index, store, {});
  for (size_t file = 0; file < table.file_count(); ++file) {
    store.CheckInterrupt();
    if (const auto entry = reader.Find(table.Path(file), table.Version(file), table.Info(file).is_immutable)) {
      current[entry->segment].push_back(entry->file);
    }
  }
  std::vector<IndexPartStatus> parts;
  const auto add = [&](const IndexPartStatus& more) {
    const auto known = std::ranges::find_if(parts, [&](const IndexPartStatus& each) {
      return each.part == more.part && each.expression == more.expression;
    });
    if (known == parts.end()) {
      parts.push_back(more);
    } else {
      known->bytes += more.bytes;
      known->files += more.files;
    }
  };
  for (size_t segment = 0; segment < current.size(); ++segment) {
    const index::Head& head = index.segments[segment].segment->head();
    const std::vector<uint32_t>& files = current[segment];
    add({.part = "catalog",
         .expression = {},
         .bytes = index.segments[segment].segment->version.size,
         .files = files.size()});
    for (const index::PostingSection& section : head.postings) {
      const auto covered = std::ranges::count_if(files, [&](uint32_t file) { return section.leaves[file] > 0; });
      add({.part = section.kind == index::SectionKind::kKeys ? "keys" : "words",
           .expression = section.text,
           .bytes = section.range.size,
           .files = static_cast<uint64_t>(covered)});
      parts[0].bytes -= section.range.size;
    }
    if (!head.totals.empty()) {
      std::string keys;
      for (const std::string& key : head.definition.totals) {
        keys += (keys.empty() ? "" : ", ") + key;
      }
      const uint64_t bytes = head.totals.back().range.end() - head.totals.front().range.offset;
      add({.part = "totals", .expression = keys, .bytes = bytes, .files = files.size()});
      parts[0].bytes -= bytes;
    }
  }
  return parts;
}

}  // namespace winnow
