#include "scan/index/scan_index.hpp"

#include <algorithm>

#include "index/catalog.hpp"
#include "index/record.hpp"
#include "index/totals.hpp"
#include "scan/aggregate/synthetic_rows.hpp"
#include "scan/index/totalled_rows.hpp"
#include "scan/skip/scan_file.hpp"

namespace winnow {
namespace {

void AddLeavesOf(const parquet::ColumnPlan& plan, std::vector<size_t>& leaves) {
  if (plan.is_leaf()) {
    leaves.push_back(plan.field->leaf);
  }
  for (const parquet::ColumnPlan& child : plan.children) {
    AddLeavesOf(child, leaves);
  }
}

}  // namespace

ScanIndex::ScanIndex(ScanContext& context)
    : context_(context),
      reader_(*context.index, *context.index_store,
              {.on_problem =
                   [&context](const std::string& problem) {
                     context.counters.NoteIndex(context.index->location.folder, problem);
                   },
               .on_read = [&context](uint64_t bytes) { context.counters.bytes_read += bytes; }}),
      search_(context, reader_) {
  context.counters.NoteIndex(context.index->location.folder, context.index->problem);
}

std::shared_ptr<const parquet::Footer> ScanIndex::FooterLike(index::Entry entry) {
  entry.file = context_.index->segments[entry.segment].segment->FirstAlike(entry.file);
  const std::pair wanted(entry.segment, entry.file);
  return last_samples_.WithOwn([&](Sample& last) {
    if (!last.footer || last.of != wanted) {
      last = {.of = wanted, .footer = nullptr};
      if (const std::string_view bytes = reader_.Footer(entry); !bytes.empty()) {
        reader_.Try(entry.segment, index::SectionKind::kCatalog, [&] { last.footer = context_.metadata.Parse(bytes); });
      }
    }
    return last.footer;
  });
}

std::optional<Rule> ScanIndex::RuleOutUnopened(size_t file, const SatisfiedFilters& satisfied) try {
  const index::Index& index = *context_.index;
  // Finding a file's version takes a system call or a request, so it waits until there is something to skip.
  const auto any = [](index::Entry /*entry*/) { return true; };
  const auto newest = search_.is_empty() ? std::nullopt : index.FindEntry(index.NameOf(context_.table.Path(file)), any);
  const auto footer = newest ? FooterLike(*newest) : nullptr;
  if (!newest || !footer) {
    return std::nullopt;
  }
  context_.table.RowGroupsOf(file, *footer);  // It throws for a file whose values the host would read otherwise.
  const SchemaMatch& match = context_.Match(file, *footer);
  const auto bound = match.obstacle.empty() ? search_.Bind(*newest, match, *footer) : std::nullopt;
  const auto rule = bound ? search_.RuleOut(*bound, {.end = index[*newest].zones}, satisfied) : std::nullopt;
  if (!rule) {
    return std::nullopt;
  }
  const FileInfo info = context_.table.Info(file);
  const bool goes_by_size = info.size && index::GoesBySize(context_.table.Path(file), info.is_immutable);
  const auto current = Find(file, goes_by_size ? FileVersion{.size = *info.size} : context_.table.Version(file));
  return current && current->segment == newest->segment ? rule : std::nullopt;
} catch (const Unsupported&) {
  return std::nullopt;
} catch (const FormatError&) {
  return std::nullopt;  // Opening the file reports it, with the file's name.
}

std::optional<index::Entry> ScanIndex::Find(size_t file, const FileVersion& version) const {
  return reader_.Find(context_.table.Path(file), version, context_.table.Info(file).is_immutable);
}

std::string_view ScanIndex::FooterOf(index::Entry entry) {
  const std::string_view bytes = context_.Uses(Rule::kIndexCatalog) ? reader_.Footer(entry) : "";
  context_.counters.footers_from_index += static_cast<uint64_t>(!bytes.empty());
  return bytes;
}

std::optional<IndexedFile> ScanIndex::Recall(std::optional<index::Entry> entry, const SchemaMatch& match,
                                             const parquet::Footer& footer) {
  if (!entry) {
    ++context_.counters.files_not_indexed;
    return std::nullopt;
  }
  if (context_.Uses(Rule::kIndexCatalog)) {
    std::vector<size_t> leaves;
    for (const StoredColumn& column : match.columns) {
      AddLeavesOf(column.plan, leaves);
    }
    std::ranges::sort(leaves);
    if (const std::string_view record = reader_.Record(index::SectionKind::kCatalog, *entry); !record.empty()) {
      reader_.Try(entry->segment, index::SectionKind::kCatalog, [&] { index::RecallFacts(record, footer, leaves); });
    }
  }
  IndexedFile file{.entry = *entry, .searched = search_.Bind(*entry, match, footer)};
  if (file.searched) {
    file.first_zones = index::FirstZonesOf(footer);
    if (file.first_zones.back() != (*context_.index)[*entry].zones) {
      file.searched.reset();
    }
  }
  return file;
}

std::optional<Rule> ScanIndex::RuleOut(const RowGroupTask& task) {
  const auto unwanted = FindUnwantedRows(task);
  return unwanted.size() == index::CountZones(task.rows()) ? std::optional(unwanted[0].second) : std::nullopt;
}

std::vector<std::pair<RowRange, Rule>> ScanIndex::FindUnwantedRows(const RowGroupTask& task) {
  const std::optional<IndexedFile>& file = task.file->indexed();
  std::vector<std::pair<RowRange, Rule>> unwanted;
  for (uint32_t zone = 0; file && file->searched && zone < index::CountZones(task.rows()); ++zone) {
    const uint32_t in_file = file->first_zones[task.row_group] + zone;
    if (const auto rule = search_.RuleOut(*file->searched, {.first = in_file, .end = in_file + 1}, task.satisfied)) {
      unwanted.emplace_back(index::RowsOfZone(task.rows(), zone), *rule);
    }
  }
  return unwanted;
}

std::vector<std::string_view> ScanIndex::TotalsOf(const ScanFile& file, index::Entry entry) {
  std::vector<std::string_view> totals(file.footer().row_groups().size());
  if (const std::string_view record = reader_.Record(index::SectionKind::kTotals, entry); !record.empty()) {
    reader_.Try(entry.segment, index::SectionKind::kTotals, [&] {
      std::ranges::generate(totals, [in = index::RecordReader(record)]() mutable { return in.View(); });
    });
  }
  return totals;
}

void ScanIndex::AnswerFromTotals(std::span<RowGroupTask> tasks) {
  const std::optional<Aggregation>& aggregation = context_.request().aggregation;
  std::vector<std::string_view> stored;
  for (RowGroupTask& task : tasks) {
    const std::optional<IndexedFile>& file = task.file->indexed();
    if (!aggregation || !file || !context_.Uses(Rule::kIndexTotals) || task.shows_only_groups ||
        context_.index->HeadOf(file->entry).totals.empty() || HasSyntheticRows(task)) {
      continue;
    }
    if (stored.empty()) {
      stored = TotalsOf(*task.file, file->entry);
    }
    if (!stored[task.row_group].empty()) {
      reader_.Try(file->entry.segment, index::SectionKind::kTotals, [&] {
        const index::Totals totals(stored[task.row_group], task.file->footer(), task.row_group);
        task.totalled = MakeTotalledRows(task, *aggregation, totals);
      });
    }
  }
}

bool ScanIndex::HasTrueTotals(const RowGroupTask& task) {
  const ScanFile& file = *task.file;
  const std::string_view stored = TotalsOf(file, file.indexed().value_or(IndexedFile()).entry)[task.row_group];
  const index::Totals totals(stored, file.footer(), task.row_group);
  std::vector<size_t> keys(totals.keys().size());
  std::ranges::transform(totals.keys(), keys.begin(), &index::Totals::Key::leaf);
  CountedFile input(context_, file.index(), file.version());
  return stored == index::ComputeTotals(file.footer(), task.row_group, keys,
                                        {.file = input, .allocator = context_.host.allocator()});
}

}  // namespace winnow
