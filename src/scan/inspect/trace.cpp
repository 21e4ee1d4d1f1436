#include "scan/inspect/trace.hpp"

#include <algorithm>
#include <ranges>

#include "encoding/json_builder.hpp"
#include "scan/scan_context.hpp"

namespace winnow {

class ScanTrace::Writer {
 public:
  explicit Writer(const ScanTrace& trace) : trace_(trace), query_(trace.query_) {}

  std::string Write() {
    const auto write_stop = [&](const RuleStop& stop) {
      return json_.Object(
          {{"rule", WriteRule(stop.rule)}, {"subject", json_.Text(stop.subject)}, {"reason", json_.Text(stop.reason)}});
    };
    return JsonBuilder::Write(json_.Object({
        {"keys", json_.List(query_.keys, [&](const TracedKey& key) { return WriteKey(key); })},
        {"columns", json_.Texts(query_.columns)},
        {"filters_without_range", json_.Texts(query_.filters_without_range)},
        {"stops", json_.List(query_.stops, write_stop)},
        {"has_limit", json_.Flag(query_.has_limit)},
        {"has_aggregation", json_.Flag(query_.has_aggregation)},
        {"call", json_.Text(query_.call)},
        {"enclosing_tables",
         json_.List(query_.enclosing_tables,
                    [&](const EnclosingTable& table) { return json_.Texts({table.format, table.call}); })},
        {"patterns", json_.Texts(query_.patterns)},
        {"index_wishes",
         json_.List(query_.index_wishes, [&](const auto& wish) { return json_.Texts({wish.first, wish.second}); })},
        {"best_rows", json_.Count(query_.best_rows)},
        {"files", ListUpTo(trace_.files_.size(), [&](size_t file) { return WriteFile(file); })},
    }));
  }

 private:
  using Value = JsonBuilder::Value;

  template <class Make>
  Value ListUpTo(size_t count, const Make& make) {
    return json_.List(std::views::iota(size_t{0}, count), make);
  }

  Fate FindFate(size_t file, size_t row_group) const {
    auto found = trace_.fates_.find({file, row_group});
    found = found == trace_.fates_.end() ? trace_.fates_.find({file, kWholeFile}) : found;
    return found == trace_.fates_.end() ? Fate() : found->second;
  }

  Value WriteRule(std::optional<Rule> rule) {
    return rule ? json_.Text(kRules[static_cast<size_t>(*rule)].name) : json_.Null();
  }

  Value WriteBound(const Cell& bound, const TracedKey& key) {
    const auto shown = bound ? key.show(*bound) : std::nullopt;
    if (!shown) {
      return json_.Null();
    }
    return shown->place ? json_.Array({json_.Text(shown->text), json_.Real(*shown->place)})
                        : json_.Array({json_.Text(shown->text)});
  }

  Value WriteRange(const Cell& lower, const Cell& upper, const TracedKey& key) {
    return json_.Array({WriteBound(lower, key), WriteBound(upper, key)});
  }

  /// Writes the wanted values as closed ranges. If there are more than a person could take in, it writes one range that
  /// covers them all.
  Value WriteWanted(const TracedKey& key) {
    constexpr size_t kMaxRanges = 1000;
    std::vector<Cell> ends(key.wanted.values.starts_inside() ? 1 : 0);
    for (const Scalar& flip : key.wanted.values.flips()) {
      const Int128* number = std::get_if<Int128>(&flip);
      ends.emplace_back(number != nullptr && ends.size() % 2 == 1 ? Scalar(*number - 1) : flip);
    }
    ends.resize((ends.size() + 1) / 2 * 2);
    if (ends.size() > 2 * kMaxRanges) {
      ends.erase(ends.begin() + 1, ends.end() - 1);
    }
    return ListUpTo(ends.size() / 2, [&](size_t i) { return WriteRange(ends[2 * i], ends[2 * i + 1], key); });
  }

  Value WriteKey(const TracedKey& key) {
    const auto boundary = trace_.boundary_ && key.role == "order" ? trace_.boundary_->Current() : nullptr;
    return json_.Object({
        {"role", json_.Text(key.role)},
        {"sql", json_.Text(key.sql)},
        {"columns", json_.Texts(key.inputs)},
        {"type", json_.Text(key.type)},
        {"has_range", json_.Flag(key.has_range)},
        {"is_partition", json_.Flag(key.is_partition)},
        {"wanted", WriteWanted(key)},
        {"null_passes", json_.Flag(key.wanted.null_passes)},
        {"descending", json_.Flag(key.descending)},
        {"boundary", WriteBound(boundary && !boundary->key.empty() ? boundary->key[0] : Cell(), key)},
    });
  }

  Value WriteChunk(const KeyInventory& chunk, const TracedKey& key) {
    const ColumnBounds& bounds = chunk.bounds;
    return json_.Object({
        {"range", WriteRange(bounds.lower, bounds.upper, key)},
        {"has_statistics", json_.Flag(bounds.lower || bounds.upper || !bounds.may_have_values)},
        {"pages", json_.Count(chunk.pages)},
        {"has_page_index", json_.Flag(chunk.has_page_index)},
        {"has_bloom_filter", json_.Flag(chunk.has_bloom_filter)},
    });
  }

  Value WriteRowGroup(const RowGroupInventory& row_group, const Fate& fate) {
    const auto write_skip = [&](const auto& skip) {
      return json_.Array({WriteRule(skip.first), json_.Count(skip.second)});
    };
    return json_.Object({
        {"rows", json_.Count(row_group.rows)},
        {"bytes", json_.Count(row_group.bytes)},
        {"pages", json_.Count(row_group.pages)},
        {"keys", ListUpTo(query_.keys.size(), [&](size_t i) { return WriteChunk(row_group.keys[i], query_.keys[i]); })},
        {"skipped_by", WriteRule(fate.skipped_by)},
        {"bytes_read", json_.Count(fate.bytes_read)},
        {"pages_read", json_.Count(fate.pages_read)},
        {"rows_in_skipped_pages", json_.List(fate.rows_in_skipped_pages, write_skip)},
    });
  }

  Value WriteFile(size_t file) {
    const FileInventory& inventory = trace_.files_[file];
    const auto write_row_group = [&](size_t i) { return WriteRowGroup(inventory.row_groups[i], FindFate(file, i)); };
    return json_.Object({
        {"path", json_.Text(inventory.path)},
        {"bytes", json_.Count(inventory.bytes)},
        {"footer_bytes", json_.Count(inventory.footer_bytes)},
        {"is_indexed", json_.Flag(inventory.is_indexed)},
        {"obstacle", json_.Text(inventory.obstacle)},
        {"skipped_by", WriteRule(FindFate(file, kWholeFile).skipped_by)},
        {"row_groups", ListUpTo(inventory.row_groups.size(), write_row_group)},
    });
  }

  const ScanTrace& trace_;
  const TracedQuery& query_;
  JsonBuilder json_;
};

void ScanTrace::AddNewFiles(const ScanRequest& request, const ScanEnvironment& environment) {
  std::vector<size_t> columns(query_.keys.size());
  std::ranges::transform(query_.keys, columns.begin(), &TracedKey::column);
  const std::scoped_lock lock(mutex_);
  const FileRange added{.first = files_.size(), .end = environment.table.file_count()};
  if (added.first < added.end) {
    std::ranges::move(TakeInventory(request, environment, added, columns), std::back_inserter(files_));
  }
}

std::string ScanTrace::ToJson() const {
  const std::scoped_lock lock(mutex_);
  return Writer(*this).Write();
}

}  // namespace winnow
