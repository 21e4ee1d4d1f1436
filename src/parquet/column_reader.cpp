#include "parquet/column_reader.hpp"

#include <algorithm>

namespace winnow::parquet {
namespace {

constexpr const char* kLevelsDisagree = "the levels of a nested column contradict each other";

}  // namespace

ColumnReader::ColumnReader(const ColumnPlan& plan, const Footer& footer, size_t row_group, const ReadContext& context)
    : plan_(plan) {
  if (plan.conversion) {
    leaf_ = std::make_unique<LeafReader>(footer.Chunk(row_group, plan.field->leaf), *plan.conversion, context);
  }
  children_.reserve(plan.children.size());
  for (const ColumnPlan& child : plan.children) {
    children_.emplace_back(child, footer, row_group, context);
  }
}

void ColumnReader::Read(RowSet rows, ColumnWriter& out) {
  if (leaf_) {
    leaf_->Read(rows, out);
    return;
  }
  FindStretches(rows);
  Write({}, rows.size(), out);
}

void ColumnReader::FindStretches(RowSet rows) {
  for (ColumnReader& child : children_) {
    child.FindStretches(rows);
  }
  stretches_.clear();
  for (size_t first = 0, end = 0; leaf_ && first < rows.size(); first = end) {
    end = rows.is_run() ? rows.size() : first + 1;
    while (end < rows.size() && rows[end] == rows[end - 1] + 1) {
      ++end;
    }
    AddStretches({.first = rows[first], .end = rows[end - 1] + 1});
  }
}

void ColumnReader::AddStretches(RowRange rows) {
  ChunkReader& pages = leaf_->pages();
  // The entry at which a row starts. A row of a later page starts at this one's end.
  const auto start_of = [](const ChunkReader::LocatedPage& located, uint32_t row) {
    if (row >= located.rows.end) {
      return located.page->entries;
    }
    const uint32_t within = row - located.rows.first;
    return located.page->repetitions ? located.page->row_starts[within] : within;
  };

  const ChunkReader::LocatedPage* located = &pages.PageOf(rows.first);
  uint32_t first_entry = start_of(*located, rows.first);
  while (located != nullptr) {
    stretches_.push_back(
        {.page = located->page, .entries = {.first = first_entry, .end = start_of(*located, rows.end)}});
    if (rows.end < located->rows.end) {
      break;
    }
    const ChunkReader::LocatedPage* next = pages.Continuation(*located);
    located = next == nullptr && rows.end > located->rows.end ? &pages.PageOf(located->rows.end) : next;
    first_entry = 0;
  }
}

/// Calls `visit(definition, repetition)` for each entry of the batch in the first leaf that is read under this node.
template <class Visit>
void ColumnReader::ForEachEntry(const Visit& visit) const {
  const ColumnReader* node = this;
  while (!node->leaf_) {
    node =
        &*std::ranges::find_if(node->children_, [](const ColumnReader& child) { return child.plan_.field != nullptr; });
  }
  for (const auto& [page, entries] : node->stretches_) {
    for (uint32_t entry = entries.first; entry < entries.end; ++entry) {
      visit(page->Definition(entry), page->Repetition(entry));
    }
  }
}

void ColumnReader::Write(Level level, size_t count, ColumnWriter& out) {
  if (plan_.field == nullptr) {
    WriteNulls(*plan_.type, count, out);
    return;
  }
  out.Start(count);
  if (leaf_) {
    WriteLeaf(level, count, out);
  } else {
    WriteNested(level, count, out);
  }
}

void ColumnReader::WriteLeaf(Level level, size_t count, ColumnWriter& out) {
  size_t written = 0;
  PositionBatch chosen;
  for (const auto& [page, entries] : stretches_) {
    for (size_t first = 0; first < entries.size(); first += kBatchRows) {
      RowSet batch = RowSet::Run(entries).Slice(first, kBatchRows);
      if (const uint8_t* definitions = page->definitions.data(); definitions != nullptr && level.definition > 0) {
        size_t kept = 0;
        batch.ForEach([&](size_t /*i*/, size_t entry) {
          chosen[kept] = static_cast<uint32_t>(entry);
          kept += static_cast<size_t>(definitions[entry] >= level.definition);
        });
        batch = RowSet::Ascending({chosen.data(), kept});
      }
      Require(batch.size() <= count - written, kLevelsDisagree);
      leaf_->CopyEntries(*page, batch, out, written);
      written += batch.size();
    }
  }
  Require(written == count, kLevelsDisagree);
}

void ColumnReader::WriteNested(Level level, size_t count, ColumnWriter& out) {
  const Field& field = *plan_.field;
  const bool is_list = field.id != TypeId::kStruct;
  const Level element{.definition = static_cast<uint8_t>(field.definition + 1), .repetition = field.repetition};
  auto* lists = is_list ? reinterpret_cast<ListEntry*>(out.Values()) : nullptr;
  size_t written = 0;
  size_t elements = 0;
  ForEachEntry([&](uint8_t definition, uint8_t repetition) {
    if (level.Starts(definition, repetition)) {
      Require(written < count, kLevelsDisagree);
      if (definition < field.definition) {
        ClearBitIf(out.Validity(), written, true);
      }
      if (is_list) {
        lists[written] = {.offset = elements, .length = 0};
      }
      ++written;
    }
    if (is_list && element.Starts(definition, repetition)) {
      Require(written > 0, kLevelsDisagree);
      ++lists[written - 1].length;
      ++elements;
    }
  });
  Require(written == count, kLevelsDisagree);
  for (size_t i = 0; i < children_.size(); ++i) {
    children_[i].Write(is_list ? element : level, is_list ? elements : count, out.Child(i));
  }
}

}  // namespace winnow::parquet
