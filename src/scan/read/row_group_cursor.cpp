#include "scan/read/row_group_cursor.hpp"

#include <algorithm>
#include <utility>

namespace winnow {

RowGroupCursor::RowGroupCursor(std::unique_ptr<RowGroupReader> reader, std::vector<Span> spans, uint64_t max_rows)
    : reader_(std::move(reader)),
      spans_(std::move(spans)),
      rows_left_(max_rows),
      may_summarize_(reader_->context().request().aggregation && max_rows >= reader_->task().rows()) {}

RowGroupCursor::RowGroupCursor(std::unique_ptr<RowGroupReader> reader, std::vector<uint32_t> rows)
    : reader_(std::move(reader)), matched_(std::move(rows)), rows_left_(matched_.size()) {}

RowSet RowGroupCursor::FindRows(RowMatcher& matcher, size_t wanted) {
  if (span_ < spans_.size()) {
    matched_.erase(matched_.begin(), matched_.begin() + static_cast<ptrdiff_t>(std::exchange(delivered_, 0)));
  }
  for (size_t tested = 0; span_ < spans_.size() && matched_.size() < wanted && tested < kRowsPerTurn;) {
    if ((tested > 0 || !matched_.empty()) && reader_->is_over_page_budget()) {
      break;
    }
    Span& span = spans_[span_];
    const bool all_pass = reader_->context().IsFullMatch(span.satisfied);
    const auto size = static_cast<uint32_t>(std::min<size_t>(span.rows.size(), all_pass ? wanted : kBatchRows));
    const RowRange batch{.first = span.rows.first, .end = span.rows.first + size};
    reader_->SetHorizon(rows_left_ < span.rows.size() ? 0 : span.rows.end);
    span.rows.first = batch.end;
    span_ += static_cast<size_t>(span.rows.size() == 0);
    tested += size;

    const RowSet rows = matcher.Match(*reader_, batch, span.satisfied);
    if (matched_.empty() && rows.size() == wanted) {
      return rows;
    }
    const size_t before = matched_.size();
    matched_.resize(before + rows.size());
    rows.ForEach([out = matched_.data() + before](size_t i, size_t row) { out[i] = static_cast<uint32_t>(row); });
  }
  RowSet rows =
      RowSet::Ascending(std::span(matched_).subspan(delivered_, std::min(wanted, matched_.size() - delivered_)));
  rows = rows.empty() ? rows : rows.Before(rows.front() + kRowsPerTurn);
  // Rows that lie far apart may each have a page of their own.
  if (!rows.empty() && rows.back() - rows.front() >= kBatchRows) {
    rows = reader_->LoadOutputPages(rows, std::exchange(is_first_batch_, false) && rows.size() < kBatchRows);
  }
  delivered_ += rows.size();
  return rows;
}

RowSet RowGroupCursor::Summarize(RowMatcher& matcher) {
  for (size_t added = 0; added < kRowsPerTurn && !has_read_all(); added += kBatchRows) {
    const RowSet rows = FindRows(matcher, kBatchRows);
    if (rows.empty()) {
      break;
    }
    // So few rows are as quickly delivered.
    if (!summarizer_ && (rows.size() == kBatchRows || rows.size() > reader_->task().rows() / 2)) {
      reader_->ExpectOutput();
      summarizer_ = Summarizer::Try(*reader_, rows.front());
      may_summarize_ = summarizer_ != nullptr;
    }
    if (const RowSet left = summarizer_ ? summarizer_->Add(rows) : rows; !left.empty()) {
      return left;
    }
    DropPassedPages();
  }
  return {};
}

void RowGroupCursor::DropPassedPages() {
  const uint32_t untested = span_ < spans_.size() ? spans_[span_].rows.first : task().rows();
  reader_->KeepOnly({.first = delivered_ < matched_.size() ? matched_[delivered_] : untested, .end = untested});
}

size_t RowGroupCursor::Next(RowMatcher& matcher, RowSink& sink) {
  if (summarizer_ && summarizer_->rows_ready() >= kBatchRows) {
    return summarizer_->Deliver(sink);
  }
  const RowSet rows =
      may_summarize_ ? Summarize(matcher) : FindRows(matcher, std::min<uint64_t>(kBatchRows, rows_left_));
  if (!rows.empty()) {
    // Where few rows are wanted, loading their pages is all the work, so idle threads are asked to help.
    if (std::exchange(is_first_batch_, false) && rows.size() < kBatchRows) {
      reader_->LoadOutputPages(rows);
    }
    matcher.ReadOutput(*reader_, rows, sink);
    rows_left_ -= rows.size();
  }
  DropPassedPages();
  if (summarizer_ && has_read_all()) {
    summarizer_->Flush();
    return rows.empty() ? summarizer_->Deliver(sink) : rows.size();
  }
  return rows.size();
}

}  // namespace winnow
