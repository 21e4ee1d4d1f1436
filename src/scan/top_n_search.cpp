#include "scan/top_n_search.hpp"

#include <algorithm>
#include <utility>

#include "prune/judge.hpp"
#include "scan/page_pruner.hpp"
#include "scan/row_group_cursor.hpp"

namespace winnow {
namespace {

void Append(RowSet rows, std::vector<uint32_t>& to) {
  rows.ForEach([&](size_t /*i*/, size_t row) { to.push_back(static_cast<uint32_t>(row)); });
}

class Search {
 public:
  Search(const RowGroupTask& task, const TopN& top_n, SharedBoundary& boundary, RowMatcher& matcher)
      : key_(top_n.key),
        boundary_(boundary),
        matcher_(matcher),
        context_(task.file->context()),
        found_{.task = task, .reader = std::make_unique<RowGroupReader>(task)},
        reader_(*found_.reader) {}

  Contenders Run(bool is_favourite) {
    const auto cutoff = boundary_.Current();
    std::vector<Span> spans = PrunePages(
        reader_, cutoff ? MovingDemand{.predicate = Predicate(cutoff->may_win), .rule = cutoff->rule} : MovingDemand{});
    if (spans.empty()) {
      return std::move(found_);
    }
    // Rows mostly lie in the order in which they came, so for a descending key the last are likely the best.
    backwards_ = key_.descending && context_.Uses(Rule::kTopNOrder);
    if (backwards_) {
      std::ranges::reverse(spans);
    }
    if (context_.Uses(Rule::kTopNOrder)) {
      std::ranges::stable_sort(spans, [&](const Span& a, const Span& b) {
        return key_.MorePromising(key_.Promise(a.key_bounds), key_.Promise(b.key_bounds));
      });
    }
    loads_output_early_ = is_favourite && spans.size() == 1 && spans.front().rows.size() == reader_.task().rows();
    matcher_.Prepare(reader_);
    for (const Span& span : spans) {
      SearchSpan(span);
    }
    if (!std::ranges::is_sorted(found_.rows)) {
      std::ranges::sort(found_.rows);
    }
    if (found_.rows.empty()) {
      found_.task.file->Finish(found_.task.row_group);
    }
    return std::move(found_);
  }

 private:
  void SearchSpan(const Span& span) {
    reader_.SetHorizon(backwards_ ? 0 : span.rows.end);
    for (RowRange left = span.rows; left.size() > 0;) {
      context_.host.CheckInterrupt();
      const auto cutoff = boundary_.Current();
      const Verdict verdict = cutoff ? Judge(cutoff->may_win, span.key_bounds) : Verdict::kAll;
      if (verdict == Verdict::kNone) {
        Skipped& skipped = context_.counters.By(cutoff->rule);
        skipped.pages += static_cast<uint64_t>(left.size() == span.rows.size());
        skipped.rows += left.size();
        return;
      }
      const RowRange batch = TakeBatch(left);
      reader_.KeepOnly(batch);
      const RowSet rows =
          matcher_.Match(reader_, batch, span.proofs, verdict == Verdict::kAll ? nullptr : &cutoff->may_win_filter);
      if (!rows.empty()) {
        if (std::exchange(loads_output_early_, false)) {
          reader_.LoadOutputPages(rows);
        }
        Append(rows, found_.rows);
        OfferKeys(rows, cutoff.get());
      }
    }
  }

  RowRange TakeBatch(RowRange& left) const {
    const uint32_t size = std::min<uint32_t>(left.size(), kBatchRows);
    if (backwards_) {
      left.end -= size;
      return {.first = left.end, .end = left.end + size};
    }
    left.first += size;
    return {.first = left.first - size, .end = left.first};
  }

  void OfferKeys(RowSet rows, const Cutoff* cutoff) {
    if (!boundary_.is_running()) {
      return;
    }
    reader_.Read(key_.column, rows, keys_);
    RowSet worth_offering = RowSet::Run(0, rows.size());
    PositionBatch positions;
    if (cutoff != nullptr) {
      worth_offering =
          RowSet::List(positions.data(), cutoff->may_tighten.Select(keys_, worth_offering, positions.data()));
      NoteKey(cutoff->value);  // Those not offered tie with it.
    }
    const Storage storage = StorageOf(context_.request().columns[key_.column].type);
    std::vector<KeyValue> keys;
    keys.reserve(worth_offering.size());
    worth_offering.ForEach([&](size_t /*i*/, size_t position) { keys.push_back(keys_.At(storage, position)); });
    if (!keys.empty()) {
      NoteKey(*std::ranges::min_element(keys, [&](const auto& a, const auto& b) { return key_.Better(a, b); }));
      boundary_.Offer(std::move(keys));
    }
  }

  void NoteKey(const KeyValue& key) {
    if (!found_.best.is_known || key_.Better(key, found_.best.value)) {
      found_.best = {.is_known = true, .value = key};
    }
  }

  const SortKey& key_;
  SharedBoundary& boundary_;
  RowMatcher& matcher_;
  ScanContext& context_;
  Contenders found_;
  RowGroupReader& reader_;
  ColumnBatch keys_;
  bool backwards_ = false;
  bool loads_output_early_ = false;
};

}  // namespace

Contenders SearchRowGroup(const RowGroupTask& task, bool is_favourite, const TopN& top_n, SharedBoundary& boundary,
                          RowMatcher& matcher) {
  return NamingFile(task.file->path(), [&] { return Search(task, top_n, boundary, matcher).Run(is_favourite); });
}

void DropOutrun(Contenders& contenders, const TopN& top_n, const Cutoff* cutoff, RowMatcher& matcher) {
  const RowGroupTask& task = contenders.task;
  if (!contenders.reader) {
    contenders.reader = std::make_unique<RowGroupReader>(task);
  }
  if (cutoff == nullptr || !contenders.best.is_known) {
    return;  // Then the boundary is still the one that they met.
  }
  std::vector<uint32_t> kept;
  if (!top_n.key.Better(cutoff->value, contenders.best.value)) {
    const RowSet all = RowSet::Ascending(contenders.rows);
    for (size_t done = 0; done < all.size();) {
      const RowSet rows = all.Slice(done, kBatchRows).Before(all[done] + kRowsPerTurn);
      Append(NamingFile(task.file->path(), [&] { return matcher.Apply(*contenders.reader, rows, cutoff->is_within); }),
             kept);
      done += rows.size();
      // The pages of the first rows that are left are about to be read again.
      const uint32_t first = kept.empty() ? rows.back() : kept.front();
      contenders.reader->KeepOnly({.first = first, .end = first + kRowsPerTurn});
    }
  }
  Skipped& skipped = task.file->context().counters.By(Rule::kTopNBoundary);
  skipped.rows += contenders.rows.size() - kept.size();
  contenders.rows = std::move(kept);
}

}  // namespace winnow
