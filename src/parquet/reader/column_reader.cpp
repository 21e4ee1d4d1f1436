#include "parquet/reader/column_reader.hpp"

#include <algorithm>
#include <utility>

#include "filter/kernels/kernels.hpp"
#include "parquet/reader/typed_variant.hpp"

namespace winnow::parquet {
namespace {

constexpr const char* kLevelsDisagree = "the levels of a nested column contradict each other";

}  // namespace

ColumnReader::ColumnReader(const ColumnPlan& plan, const Footer& footer, size_t row_group, const ReadContext& context)
    : typed_variant_(context.reads_typed_variants ? PlanTypedVariant(plan, footer, row_group) : nullptr),
      plan_(typed_variant_ ? *typed_variant_ : plan) {
  if (plan.conversion) {
    leaf_ = std::make_unique<LeafReader>(footer.Chunk(row_group, plan.field->leaf), *plan.conversion, context);
  }
  children_.reserve(plan_.children.size());
  for (const ColumnPlan& child : plan_.children) {
    children_.emplace_back(child, footer, row_group, context);
  }
}

template <class Fill>
void ColumnReader::Decoding(size_t count, ColumnWriter& out, const Fill& fill) {
  fill(plan_.encoded_type ? out.Encoded(*plan_.encoded_type) : out);
  if (plan_.encoded_type) {
    out.Decode(count);
  }
}

void ColumnReader::Read(RowSet rows, ColumnWriter& out) {
  Decoding(rows.size(), out, [&](ColumnWriter& stored) { ReadAsStored(rows, stored); });
}

void ColumnReader::ReadAsStored(RowSet rows, ColumnWriter& out) {
  if (plan_.field == nullptr) {
    WriteDefault(rows.size(), out);
  } else if (leaf_) {
    leaf_->Read(rows, out);
  } else if (plan_.constant) {
    WriteConstant(*plan_.type, plan_.constant, rows.size(), out);
    FindEntryRuns(rows);
    WriteOwnLevel({}, rows.size(), out);
  } else if (!plan_.is_list_or_map()) {
    ReadStruct(rows, out);
  } else {
    FindEntryRuns(rows);
    Write({}, rows.size(), out);
  }
}

ColumnReader* ColumnReader::FindLeaf(std::span<const size_t> children) {
  if (plan_.field == nullptr || plan_.encoded_type || children.empty()) {
    return leaf_ && !plan_.encoded_type ? this : nullptr;
  }
  return children[0] < children_.size() ? children_[children[0]].FindLeaf(children.subspan(1)) : nullptr;
}

size_t ColumnReader::SelectByElements(RowSet rows, const ValueTest& filter, uint32_t* out) {
  FindEntryRuns(rows);
  BatchMask passing{};
  size_t started = 0;  // Counts the rows that have started so far.
  for (const auto& [page, entries, _] : entry_runs_) {
    const uint8_t* levels = page->repetitions.data();
    size_t counted = entries.first;
    const auto count_up_to = [&](size_t end) {
      started += levels == nullptr ? end - counted : std::count(levels + counted, levels + end, 0);
      counted = end;
    };
    for (size_t first = 0; first < entries.size(); first += kBatchRows) {
      const RowSet batch = RowSet::Run(entries).Slice(first, kBatchRows);
      BatchMask mask{};
      leaf_->MarkEntries(*page, batch, filter, mask);
      PositionBatch marked;
      for (const uint32_t entry : std::span(marked.data(), ActiveKernels().select(mask.data(), batch, marked.data()))) {
        count_up_to(entry + 1);
        Require(started > 0 && started <= rows.size(), kLevelsDisagree);
        OrBit(passing.data(), started - 1, true);
      }
    }
    count_up_to(entries.end);
  }
  Require(started == rows.size(), kLevelsDisagree);
  return ActiveKernels().select(passing.data(), rows, out);
}

/// Outside any list a struct has a value per row, as has each of its fields, and so each is read as a column is.
void ColumnReader::ReadStruct(RowSet rows, ColumnWriter& out) {
  out.Start(rows.size());
  for (size_t i = 0; i < plan_.type->children.size(); ++i) {
    children_[i].Read(rows, out.Child(i));
  }
  if (plan_.field->definition > 0 && !HasFullLeaf(rows)) {
    FirstLeaf().FindEntryRuns(rows);
    WriteOwnLevel({}, rows.size(), out);
    ClearDefaults(rows.size(), out);
  }
}

bool ColumnReader::HasFullLeaf(RowSet rows) {
  if (!leaf_) {
    return std::ranges::any_of(children_, [&](ColumnReader& child) { return child.HasFullLeaf(rows); });
  }
  for (size_t done = 0; done < rows.size();) {
    const ChunkReader::LocatedPage& located = leaf_->pages().PageOf(rows[done]);
    if (located.page->validity) {
      return false;
    }
    done = rows.Before(located.rows.end).size();
  }
  return true;
}

bool ColumnReader::MayHaveNulls(Level level) {
  const auto has_gaps = [](const ChunkReader::LocatedPage& held) { return bool{held.page->validity}; };
  return plan_.field->definition > level.definition && std::ranges::any_of(FirstLeaf().held_pages_, has_gaps);
}

void ColumnReader::WriteDefault(size_t count, ColumnWriter& out) {
  if (children_.empty()) {
    WriteConstant(*plan_.type, plan_.constant, count, out);
    return;
  }
  out.Start(count);
  for (size_t i = 0; i < children_.size(); ++i) {
    children_[i].WriteDefault(count, out.Child(i));
  }
}

void ColumnReader::ClearDefaults(size_t count, ColumnWriter& out) {
  for (size_t i = 0; i < children_.size() && count > 0; ++i) {
    if (const ColumnPlan& child = children_[i].plan_;
        child.field == nullptr && (child.constant || !child.children.empty())) {
      std::copy_n(out.Validity(), MaskWords(count), out.Child(i).Validity());
      children_[i].ClearDefaults(count, out.Child(i));
    }
  }
}

ColumnReader& ColumnReader::FirstLeaf() {
  const auto is_read = [](const ColumnReader& child) { return child.plan_.field != nullptr; };
  return leaf_ ? *this : std::ranges::find_if(children_, is_read)->FirstLeaf();
}

void ColumnReader::FindEntryRuns(RowSet rows) {
  for (ColumnReader& child : children_) {
    child.FindEntryRuns(rows);
  }
  entry_runs_.clear();
  held_pages_.clear();
  for (size_t first = 0, end = 0; leaf_ && first < rows.size(); first = end) {
    end = rows.is_run() ? rows.size() : first + 1;
    while (end < rows.size() && rows[end] == rows[end - 1] + 1) {
      ++end;
    }
    AddEntryRuns({.first = rows[first], .end = rows[end - 1] + 1});
  }
}

void ColumnReader::Hold(const ChunkReader::LocatedPage& page) {
  if (held_pages_.empty() || held_pages_.back().page != page.page) {
    held_pages_.push_back(page);
  }
}

void ColumnReader::AddEntryRuns(RowRange rows) {
  ChunkReader& pages = leaf_->pages();
  if (held_pages_.empty() || rows.first >= held_pages_.back().rows.end) {
    Hold(pages.PageOf(rows.first));
  }
  for (bool is_first = true;; is_first = false) {
    const auto& [page, index, of_page] = held_pages_.back();
    const RowRange within{.first = is_first ? rows.first - of_page.first : 0,
                          .end = std::min(rows.end, of_page.end) - of_page.first};
    const RowRange entries{.first = is_first ? page->StartOf(within.first) : 0, .end = page->StartOf(within.end)};
    entry_runs_.push_back({.page = page.get(), .entries = entries, .rows = within});
    const ChunkReader::LocatedPage* next = rows.end < of_page.end ? nullptr : pages.Continuation(held_pages_.back());
    if (next == nullptr && rows.end <= of_page.end) {
      return;
    }
    Hold(next != nullptr ? *next : pages.PageOf(of_page.end));
  }
}

void ColumnReader::Write(Level level, size_t count, ColumnWriter& out) {
  if (plan_.field == nullptr) {
    WriteDefault(count, out);
    return;
  }
  out.Start(count);
  if (leaf_) {
    WriteLeaf(level, count, out);
    return;
  }
  const bool is_list = plan_.is_list_or_map();
  size_t elements = 0;
  if (is_list && FirstLeaf().leaf_->pages().chunk().leaf.max_repetition == 1) {
    elements = WriteListForEachRow(count, out);
  } else if (is_list || MayHaveNulls(level)) {
    elements = WriteOwnLevel(level, count, out);
  }
  for (size_t i = 0; i < plan_.type->children.size(); ++i) {
    const size_t values = is_list ? elements : count;
    children_[i].Decoding(values, out.Child(i), [&](ColumnWriter& stored) {
      children_[i].Write(is_list ? ElementLevel() : level, values, stored);
    });
  }
  ClearDefaults(count, out);
}

ColumnReader::Level ColumnReader::ElementLevel() const {
  return {.definition = static_cast<uint8_t>(plan_.field->definition + 1), .repetition = plan_.field->repetition};
}

void ColumnReader::WriteLeaf(Level level, size_t count, ColumnWriter& out) {
  size_t written = 0;
  const auto copy = [&](const DataPage& page, RowSet entries) {
    Require(entries.size() <= count - written, kLevelsDisagree);
    leaf_->CopyEntries(page, entries, out, written);
    written += entries.size();
  };
  // Scattered rows make many short runs, so those of a page are copied together.
  PositionBatch chosen;
  size_t kept = 0;
  for (const EntryRun& run : entry_runs_) {
    const uint8_t* const definitions = level.definition > 0 ? run.page->definitions.data() : nullptr;
    const bool ends_page = &run == &entry_runs_.back() || (&run)[1].page != run.page;
    for (uint32_t first = run.entries.first, end = 0; first < run.entries.end; first = end) {
      end = std::min<size_t>(run.entries.end, first + kBatchRows - kept);
      if (definitions == nullptr && kept == 0 && (ends_page || end < run.entries.end)) {
        copy(*run.page, RowSet::Run(first, end - first));
        continue;
      }
      for (uint32_t entry = first; entry < end; ++entry) {
        chosen[kept] = entry;
        kept += static_cast<size_t>(definitions == nullptr || definitions[entry] >= level.definition);
      }
      if (kept > kBatchRows / 2) {
        copy(*run.page, RowSet::Ascending({chosen.data(), std::exchange(kept, 0)}));
      }
    }
    if (ends_page && kept > 0) {
      copy(*run.page, RowSet::Ascending({chosen.data(), std::exchange(kept, 0)}));
    }
  }
  Require(written == count, kLevelsDisagree);
}

size_t ColumnReader::WriteListForEachRow(size_t count, ColumnWriter& out) {
  const uint8_t not_null_from = plan_.field->definition;
  auto* const lists = reinterpret_cast<ListEntry*>(out.Values());
  size_t written = 0;
  size_t elements = 0;
  for (const auto& [page, entries, rows] : FirstLeaf().entry_runs_) {
    const std::span<const uint32_t> starts(page->row_starts.As<uint32_t>() + rows.first, rows.size());
    const size_t continued = (starts.empty() ? entries.end : starts.front()) - entries.first;
    Require(starts.size() <= count - written && (continued == 0 || written > 0), kLevelsDisagree);
    if (continued > 0 && page->Definition(entries.first) > not_null_from) {
      lists[written - 1].length += continued;
      elements += continued;
    }
    const uint8_t* const definitions = page->definitions.data();
    for (size_t i = 0, end_of_run = entries.end; i < starts.size(); ++i, ++written) {
      const size_t length = (i + 1 < starts.size() ? starts[i + 1] : end_of_run) - starts[i];
      const uint8_t definition = definitions == nullptr ? not_null_from + 1 : definitions[starts[i]];
      // A NULL may have several entries, as DuckDB writes one for each place of an array.
      lists[written] = {.offset = elements, .length = length * static_cast<size_t>(definition > not_null_from)};
      elements += lists[written].length;
      if (definition < not_null_from) {
        ClearBitIf(out.Validity(), written, true);
      }
    }
  }
  Require(written == count, kLevelsDisagree);
  return elements;
}

size_t ColumnReader::WriteOwnLevel(Level level, size_t count, ColumnWriter& out) {
  const uint8_t not_null_from = plan_.field->definition;
  const Level element = ElementLevel();
  auto* lists = !plan_.is_list_or_map() ? nullptr : reinterpret_cast<ListEntry*>(out.Values());
  size_t written = 0;
  size_t elements = 0;
  // All leaves under a node agree on its NULLs and lengths, so the first one serves.
  for (const auto& [page, entries, _] : FirstLeaf().entry_runs_) {
    const uint8_t* const repetitions = page->repetitions.data();
    const bool has_only_values = !page->validity;
    const uint8_t of_value = page->max_definition;
    for (uint32_t entry = entries.first, end = entries.end; entry < end; ++entry) {
      const uint8_t definition = has_only_values ? of_value : page->Definition(entry);
      const uint8_t repetition = repetitions == nullptr ? 0 : repetitions[entry];
      const bool starts = level.Starts(definition, repetition);
      // Where lists start can't be predicted, so each entry writes the next list's offset, and the last write stands.
      if (lists != nullptr && written < count) {
        lists[written].offset = elements;
      }
      if (definition < not_null_from && starts && written < count) {
        ClearBitIf(out.Validity(), written, true);
      }
      written += static_cast<size_t>(starts);
      elements += static_cast<size_t>(element.Starts(definition, repetition));
    }
  }
  Require(written == count, kLevelsDisagree);
  size_t end = elements;
  for (size_t i = lists == nullptr ? 0 : count; i-- > 0; end = lists[i].offset) {
    lists[i].length = end - lists[i].offset;
  }
  Require(lists == nullptr || end == 0, kLevelsDisagree);
  return elements;
}

}  // namespace winnow::parquet
