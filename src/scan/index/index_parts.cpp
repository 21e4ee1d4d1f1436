#include "scan/index/index_parts.hpp"

#include <algorithm>
#include <stdexcept>

namespace winnow {
namespace {

using index::SectionKind;

[[noreturn]] void RefusePart(const std::string& text, const std::string& cause) {
  throw std::invalid_argument("\"" + text + "\" can't be indexed, as " + cause);
}

/// Follows the names from a column down to its values. A list stands for its elements, and a map for its values.
const ColumnType& Descend(const ColumnType& whole, std::span<const std::string> names, IndexPart& part) {
  const ColumnType* type = &whole;
  const auto enter = [&](size_t child) {
    part.children.push_back(child);
    type = &type->children[child];
  };
  while (type->is_nested() && (!names.empty() || type->id != TypeId::kStruct)) {
    if (type->id != TypeId::kStruct && part.kind == SectionKind::kTotals) {
      RefusePart(part.text, "totals can't be grouped by the elements of a list or a map");
    }
    if (type->id == TypeId::kList) {
      enter(0);
      continue;
    }
    if (type->id == TypeId::kMap) {
      enter(0);
      enter(1);
    } else {
      const auto field = std::ranges::find(type->child_names, FoldName(names[0]), FoldName);
      if (field == type->child_names.end()) {
        break;
      }
      enter(field - type->child_names.begin());
    }
    names = names.subspan(names.empty() ? 0 : 1);
  }
  if (!names.empty()) {
    RefusePart(part.text, "it has no field \"" + names[0] + "\"");
  }
  return *type;
}

/// Returns nothing for a partition key among the totals' keys, as totals are by file anyway.
std::optional<IndexPart> FindIndexPart(SectionKind kind, const std::string& text,
                                       const std::vector<ScanColumn>& columns) {
  const auto [names, transform] = index::Expression::Parse(text);
  const auto column =
      std::ranges::find(columns, FoldName(names[0]), [](const ScanColumn& each) { return FoldName(each.name); });
  if (column == columns.end()) {
    RefusePart(text, "the table has no column \"" + names[0] + "\"");
  }
  if (column->source != ScanColumn::Source::kStored) {
    if (kind != SectionKind::kTotals) {
      RefusePart(text, "it is a partition key, by which files are skipped without an index");
    }
    return std::nullopt;
  }
  IndexPart part{
      .kind = kind, .text = text, .transform = transform, .column = static_cast<size_t>(column - columns.begin())};
  const ColumnType& type = Descend(column->type, std::span(names).subspan(1), part);
  const bool is_transformed = transform != index::Transform();
  if (!type.is_ordered()) {
    RefusePart(text, type.id == TypeId::kStruct ? "it is a struct. Name one of its fields" : "its type has no order");
  }
  if (is_transformed && kind != SectionKind::kKeys) {
    RefusePart(text, "only a key may be an expression. Words are found in either case, and inside JSON too");
  }
  if ((is_transformed || kind == SectionKind::kWords) && StorageOf(type) != Storage::kString) {
    RefusePart(text, "it isn't text");
  }
  if (kind == SectionKind::kTotals && type.is_float()) {
    RefusePart(text, "totals can't be grouped by a float. Name the columns to group by: all numbers are totalled");
  }
  return part;
}

}  // namespace

IndexParts IndexParts::Of(const index::Definition& definition, const std::vector<ScanColumn>& columns) {
  IndexParts parts{.postings = {}, .keys_of_totals = {}, .has_totals = !definition.totals.empty()};
  const auto add = [&](SectionKind kind, const std::vector<std::string>& texts, std::vector<IndexPart>& to) {
    for (const std::string& text : texts) {
      if (auto part = FindIndexPart(kind, text, columns)) {
        to.push_back(std::move(*part));
      }
    }
  };
  add(SectionKind::kKeys, definition.keys, parts.postings);
  add(SectionKind::kWords, definition.words, parts.postings);
  add(SectionKind::kTotals, definition.totals, parts.keys_of_totals);
  return parts;
}

}  // namespace winnow
