#include "scan/skip/page_pruner.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "prune/judge.hpp"
#include "scan/skip/zone_sources.hpp"

namespace winnow {
namespace {

/// Rows that lie within one page of each judged column. The pages of different columns needn't line up, so it steps
/// from one page break to the next, whichever column that belongs to. Where pages are so tiny that judging each would
/// cost more than decoding it, a step takes several.
class PageZone final : public Zone {
 public:
  PageZone(RowGroupReader& reader, const std::set<size_t>& columns) : task_(reader.task()) {
    for (const size_t column : columns) {
      const auto [pages, rule] = reader.FindPageZones(column);
      columns_[column] = {.whole = task_.Bounds(column), .pages = pages};
      source_ = source_ ? source_ : rule;
      if (pages.bounds.size() > kMostZones) {
        least_rows_ = std::min<uint32_t>(task_.rows() / kMostZones, kBatchRows);
      }
    }
  }

  /// Moves on to the next rows, or the first. Returns false at the end of the row group.
  bool Next() {
    rows_ = {.first = rows_.end, .end = task_.rows()};
    if (rows_.size() == 0) {
      return false;
    }
    const uint32_t last_needed = std::min(rows_.first + least_rows_, rows_.end) - 1;
    const auto page_of = [](const Column& column, size_t from, uint32_t row) {
      while (column.pages.first_rows[from + 1] <= row) {
        ++from;
      }
      return from;
    };
    for (auto& [_, column] : columns_) {
      if (!column.pages.empty()) {
        column.first_page = page_of(column, column.last_page, rows_.first);
        column.last_page = page_of(column, column.first_page, last_needed);
        rows_.end = std::min(rows_.end, column.pages.first_rows[column.last_page + 1]);
      }
    }
    return true;
  }

  RowRange rows() const { return rows_; }
  /// Returns the rule that gave the pages' bounds, if there are any.
  std::optional<Rule> source() const { return source_; }

  ColumnBounds Bounds(size_t index) const override {
    const auto judged = columns_.find(index);
    if (judged == columns_.end()) {
      return task_.Bounds(index);
    }
    const Column& column = judged->second;
    const ScanRequest& request = task_.file->context().request();
    ColumnBounds bounds;
    if (!column.pages.empty()) {
      bounds = column.pages.bounds[column.first_page];
      for (size_t page = column.first_page; page < column.last_page; ++page) {
        bounds.Widen(column.pages.bounds[page + 1]);
      }
      bounds = task_.file->Translate(index, request.RelyOn(std::move(bounds)));
    }
    bounds.Narrow(column.whole);
    return bounds;
  }

 private:
  static constexpr uint32_t kMostZones = 128;

  struct Column {
    ColumnBounds whole;
    parquet::PageZones pages;
    size_t first_page = 0;
    size_t last_page = 0;
  };

  const RowGroupTask& task_;
  std::map<size_t, Column> columns_;
  std::optional<Rule> source_;
  RowRange rows_;
  uint32_t least_rows_ = 1;
};

class PagePruner {
 public:
  PagePruner(RowGroupReader& reader, const Ranking* ranking)
      : reader_(reader),
        context_(reader.context()),
        ranking_(ranking),
        hint_(context_.host.CurrentHint().value_or(Predicate())),
        satisfied_(reader.task().satisfied) {}

  std::vector<Span> Run() {
    std::optional<Rule> rule = RuleOut(RowGroupZone(reader_.task()), Rule::kRowGroupBounds, satisfied_);
    rule = rule ? rule : RuleOutBy(RowGroupSources(), reader_, context_, satisfied_);
    rule = rule ? rule : RuleOutOnceNansAreKnown();
    rule = rule ? rule : CutIntoSpans();
    rule = rule ? rule : LeaveOutByIndex();
    rule = rule ? rule : RuleOutByCostlySources();
    if (rule) {
      reader_.task().Skip(*rule);
      return {};
    }
    for (const auto& [rows, by] : skipped_pages_) {
      reader_.task().file->CountPagesAsSkipped(reader_.task().row_group, by, rows);
    }
    return std::move(spans_);
  }

 private:
  std::optional<Rule> RuleOut(const Zone& zone, std::optional<Rule> rule, SatisfiedFilters& satisfied) {
    if (ranking_ != nullptr) {
      key_bounds_ = ranking_->BoundsIn(zone);
      if (const auto standing = ranking_->Judge(key_bounds_); standing.verdict == Verdict::kNone) {
        return standing.boundary->rule;
      }
    }
    if (Judge(hint_, context_.WithComputed(zone)) == Verdict::kNone) {
      return Rule::kHostHints;
    }
    return rule ? context_.RuleOut(zone, *rule, satisfied) : std::nullopt;
  }

  /// Returns the columns whose bounds could still make a difference.
  std::set<size_t> JudgedColumns() const {
    std::set<size_t> columns;
    const auto add = [&](const ColumnTest& test) { AddSources(test.column, columns); };
    hint_.ForEachTest(add);
    for (size_t i = 0; i < context_.request().filters.size(); ++i) {
      if (!satisfied_.Has(i)) {
        context_.request().filters[i].predicate.ForEachTest(add);
      }
    }
    for (size_t i = 0; ranking_ != nullptr && i < ranking_->columns().size(); ++i) {
      AddSources(ranking_->columns()[i], columns);
    }
    return columns;
  }

  /// A single page is seldom constant where its row group isn't, so only monotonic formulas are worth its bounds.
  void AddSources(size_t index, std::set<size_t>& columns) const {
    const ScanColumn& column = context_.request().columns[index];
    if (!column.is_computed()) {
      columns.insert(index);
      return;
    }
    column.formula.ForEachColumn([&](size_t source, bool is_monotonic) {
      if (is_monotonic) {
        AddSources(source, columns);
      }
    });
  }

  /// A dictionary that holds all of a float column shows whether it has a NaN, and would be read anyway.
  std::optional<Rule> RuleOutOnceNansAreKnown() {
    bool has_learned = false;
    for (const size_t column : reader_.read_context().learns_nans ? JudgedColumns() : std::set<size_t>()) {
      parquet::LeafReader* leaf = reader_.Flat(column);
      if (leaf != nullptr && reader_.task().Bounds(column).may_have_nans &&
          leaf->pages().layout().HasOnlyDictionaryPages()) {
        leaf->pages().Dictionary();
        has_learned |= !reader_.task().Bounds(column).may_have_nans;
      }
    }
    const bool is_out = has_learned && RuleOut(RowGroupZone(reader_.task()), Rule::kRowGroupBounds, satisfied_);
    return is_out ? std::optional(Rule::kLearnedNans) : std::nullopt;
  }

  std::optional<Rule> CutIntoSpans() {
    for (PageZone zone(reader_, JudgedColumns()); zone.Next();) {
      Span span{.rows = zone.rows(), .satisfied = satisfied_};
      if (const auto rule = RuleOut(zone, zone.source(), span.satisfied)) {
        skipped_pages_.emplace_back(span.rows.size(), *rule);
      } else if (ranking_ != nullptr) {
        span.key_bounds = std::exchange(key_bounds_, {});
        spans_.push_back(std::move(span));
      } else if (!spans_.empty() && spans_.back().rows.end == span.rows.first &&
                 spans_.back().satisfied == span.satisfied) {
        spans_.back().rows.end = span.rows.end;
      } else {
        spans_.push_back(std::move(span));
      }
    }
    return spans_.empty() ? std::optional(skipped_pages_.back().second) : std::nullopt;
  }

  /// The index's zones needn't line up with the pages.
  std::optional<Rule> LeaveOutByIndex() {
    if (!reader_.task().file->indexed()) {
      return std::nullopt;
    }
    const auto unwanted = context_.scan_index()->FindUnwantedRows(reader_.task());
    auto next = unwanted.begin();
    for (Span& span : std::exchange(spans_, {})) {
      for (; next != unwanted.end() && next->first.first < span.rows.end; ++next) {
        const RowRange cut{.first = std::max(next->first.first, span.rows.first),
                           .end = std::min(next->first.end, span.rows.end)};
        if (cut.first >= cut.end) {
          continue;
        }
        if (span.rows.first < cut.first) {
          spans_.emplace_back(span).rows.end = cut.first;
        }
        skipped_pages_.emplace_back(cut.size(), next->second);
        span.rows.first = cut.end;
        if (next->first.end > cut.end) {
          break;  // The rest of it lies in later spans.
        }
      }
      if (span.rows.size() > 0) {
        spans_.push_back(std::move(span));
      }
    }
    return spans_.empty() ? std::optional(skipped_pages_.back().second) : std::nullopt;
  }

  std::optional<Rule> RuleOutByCostlySources() {
    // A filter that the pages' bounds have satisfied in every span needs no dictionary.
    SatisfiedFilters satisfied = spans_.front().satisfied;
    for (const Span& span : spans_) {
      satisfied.KeepOnly(span.satisfied);
    }
    const auto rule = RuleOutBy(CostlyRowGroupSources(), reader_, context_, satisfied);
    for (Span& span : spans_) {
      span.satisfied.Add(satisfied);
    }
    return rule;
  }

  RowGroupReader& reader_;
  ScanContext& context_;
  const Ranking* ranking_;
  Predicate hint_;
  std::vector<ColumnBounds> key_bounds_;  ///< The ranking's bounds in the zone that was judged last.
  SatisfiedFilters satisfied_;
  std::vector<Span> spans_;
  std::vector<std::pair<uint32_t, Rule>> skipped_pages_;
};

}  // namespace

std::vector<Span> PrunePages(RowGroupReader& reader, const Ranking* ranking) {
  return PagePruner(reader, ranking).Run();
}

}  // namespace winnow
