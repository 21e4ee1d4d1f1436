#include "scan/groups/zone_boundaries.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace winnow {
namespace {

/// Remembering more searches would spare a few repeats, but every call compares its bounds with all that are kept.
constexpr size_t kMaxKnown = 16;
/// A call of `FindByBounds` stands for a batch of rows or more, and so pays for looking up this many groups.
constexpr size_t kGroupsPerCall = 256;
/// With fewer rows than this for each entry, a dictionary takes about as long to look up as the rows do.
constexpr size_t kMinRowsPerEntry = 8;

size_t CountGroups(std::span<const std::vector<Cell>> axes) {
  return std::transform_reduce(axes.begin(), axes.end(), size_t{1}, std::multiplies(),
                               [](const auto& axis) { return axis.size(); });
}

bool Holds(const ColumnBounds& outer, const ColumnBounds& inner) {
  ColumnBounds both = outer;
  both.Widen(inner);
  return both == outer;
}

}  // namespace

ZoneBoundaries::ZoneBoundaries(const ScanContext& context, const Feedback& ordering)
    : context_(context),
      boundaries_(ordering.groups),
      columns_(ordering.group_columns),
      hull_(columns_.size(), {.may_have_values = false, .may_have_nulls = false}) {
  const Predicate filters = context.request().AllFilters();
  for (const size_t column : columns_) {
    filtered_.push_back(filters.ImpliedFor(column));
  }
}

std::optional<ZoneBoundaries::Axis> ZoneBoundaries::AxisOf(size_t key, const ColumnBounds& bounds, size_t most) const {
  ValueSet values = bounds.lower ? ValueSet::AtLeast(*bounds.lower) : ValueSet::Everything();
  values = bounds.upper ? values.Intersection(ValueSet::AtMost(*bounds.upper)) : values;
  values = bounds.may_have_nans ? values.Union(ValueSet::Of({Int128{kNanKey}})) : values;
  const auto members = (bounds.may_have_values ? values.Intersection(filtered_[key].values) : ValueSet()).Members(most);
  if (!members) {
    return std::nullopt;
  }
  Axis axis(members->begin(), members->end());
  axis.resize(axis.size() + static_cast<size_t>(bounds.may_have_nulls && filtered_[key].null_passes));
  return axis;
}

std::optional<ZoneBoundaries::Axis> ZoneBoundaries::AxisOf(size_t key, const ColumnBounds& bounds,
                                                           parquet::LeafReader& leaf) const {
  auto entries = leaf.ListDictionary(std::max<size_t>(kGroupsPerCall, leaf.pages().chunk().rows / kMinRowsPerEntry));
  if (!entries) {
    return std::nullopt;
  }
  std::erase_if(*entries, [&](const Scalar& entry) { return !filtered_[key].values.Contains(entry); });
  Axis axis(entries->begin(), entries->end());
  axis.resize(axis.size() + static_cast<size_t>(bounds.may_have_nulls && filtered_[key].null_passes));
  return axis;
}

std::shared_ptr<const Boundary> ZoneBoundaries::WorstAmong(const std::vector<Axis>& axes) const {
  const GroupLimit& limit = boundaries_->limit();
  const size_t groups = CountGroups(axes);
  if (groups == 0) {
    return nullptr;
  }
  Axis cells;
  const auto read = [&](size_t key, RowSet numbers, ColumnBatch& out) {
    cells.resize(numbers.size());
    const size_t stride = CountGroups(std::span(axes).first(key));
    numbers.ForEach([&](size_t i, size_t group) { cells[i] = axes[key][group / stride % axes[key].size()]; });
    WriteCells(limit.groups[key].storage, cells, out);
  };
  GroupedKeys batch(limit.groups, {}, context_.host.allocator());
  Key worst;
  for (size_t first = 0; first < groups; first += kBatchRows) {
    batch.Read(RowSet::Run(0, groups).Slice(first, kBatchRows), read);
    auto boundary = boundaries_->WorstBoundary(batch);
    if (!boundary) {
      return nullptr;
    }
    if (!limit.order.Better(*boundary, worst)) {
      worst = std::move(*boundary);
    }
  }
  return Boundary::At(limit.order, worst, Rule::kGroupBoundary, limit.keeps_ties());
}

std::shared_ptr<const Boundary> ZoneBoundaries::Inherited(KeyBounds bounds) const {
  const auto found = std::ranges::find_if(
      known_, [&](const Known& known) { return known.boundary && std::ranges::equal(known.bounds, bounds, Holds); });
  return found == known_.end() ? nullptr : found->boundary;
}

std::vector<ZoneBoundaries::Axis> ZoneBoundaries::AxesOf(KeyBounds bounds, size_t max_groups) const {
  std::vector<Axis> axes(bounds.size());
  for (size_t key = 0; key < axes.size() && max_groups > 0; ++key) {
    axes[key] = AxisOf(key, bounds[key], max_groups).value_or(Axis());
    max_groups = axes[key].empty() ? 0 : max_groups / axes[key].size();
  }
  return axes;
}

ZoneBoundaries::Known ZoneBoundaries::Search(KeyBounds bounds, uint64_t version) {
  const size_t full_groups = boundaries_->full_groups();
  std::vector<Axis> axes = AxesOf(bounds, full_groups);
  const Skipped& skipped = context_.counters.By(Rule::kGroupBoundary);
  const uint64_t zones_skipped = skipped.row_groups + skipped.pages;
  if (std::exchange(zones_skipped_, zones_skipped) != zones_skipped) {
    backoff_.NoteSuccess();
  }
  if (CountGroups(axes) > 0) {  // Whether this search pays shows only by the next one.
    backoff_.NoteFailure(CountGroups(axes), kGroupsPerCall);
  }
  // With many scattered keys, each zone has different bounds but much the same groups. If the hull has at most an
  // eighth more groups, one search of it serves all the zones.
  if (CountGroups(axes) > kGroupsPerCall) {
    auto all = AxesOf(hull_, std::min(full_groups, CountGroups(axes) * 9 / 8));
    if (CountGroups(all) > 0) {
      axes = std::move(all);
      bounds = hull_;
    }
  }
  return {.bounds = {bounds.begin(), bounds.end()}, .version = version, .boundary = WorstAmong(axes)};
}

std::shared_ptr<const Boundary> ZoneBoundaries::FindByBounds(KeyBounds bounds) {
  const uint64_t version = boundaries_->version();
  const std::scoped_lock lock(mutex_);
  if (boundaries_->full_groups() == 0) {
    for (size_t key = 0; key < bounds.size(); ++key) {
      hull_[key].Widen(bounds[key]);
    }
    return nullptr;
  }
  const bool waits = backoff_.Skips(1);
  const auto same = std::ranges::find_if(
      known_, [&](const Known& known) { return known.version == version && std::ranges::equal(known.bounds, bounds); });
  if (same != known_.end()) {
    return same->boundary;
  }
  if (!waits) {
    Known found = Search(bounds, version);
    std::erase_if(known_, [&](const Known& known) { return known.bounds == found.bounds; });
    known_.push_front(std::move(found));
    known_.resize(std::min(known_.size(), kMaxKnown));
  }
  return Inherited(bounds);
}

std::shared_ptr<const Boundary> ZoneBoundaries::FindByDictionaries(RowGroupReader& reader) const {
  const RowGroupTask& task = reader.task();
  const size_t most = std::min<size_t>(boundaries_->full_groups(), task.rows());
  if (most == 0 || !context_.Uses(Rule::kDictionary)) {
    return nullptr;
  }
  std::vector<Axis> axes;
  for (size_t key = 0; key < columns_.size(); ++key) {
    const ColumnBounds bounds = context_.WithComputed(RowGroupZone(task)).Bounds(columns_[key]).Proven();
    parquet::LeafReader* leaf = bounds.is_constant() ? nullptr : reader.Flat(columns_[key]);
    auto axis = leaf == nullptr ? std::nullopt : AxisOf(key, bounds, *leaf);
    axes.push_back(axis ? std::move(*axis) : AxisOf(key, bounds, most).value_or(Axis()));
    if (const size_t groups = CountGroups(axes); groups == 0 || groups > most) {
      return nullptr;
    }
  }
  return WorstAmong(axes);
}

}  // namespace winnow
