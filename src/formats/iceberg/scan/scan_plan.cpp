#include "formats/iceberg/scan/scan_plan.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <unordered_map>

#include "prune/judge.hpp"
#include "scan/skip/computed_zone.hpp"

namespace winnow::iceberg {
namespace {

/// More keys than this would reach nearly every bucket anyway.
constexpr size_t kMaxHashedKeys = 4096;

}  // namespace

ScanPlan::ScanPlan(const ScanServices& services, const PinnedTable& table, const ScanRequest& request,
                   Predicate predicate)
    : DataFiles(services, table, request),
      predicate_(std::move(predicate)),
      list_(table.LoadList(scan_.store)),
      deletes_(scan_, *list_) {
  may_have_deleted_rows_ = !deletes_.is_empty();
  for (const PartitionSpec& spec : table.metadata->specs()) {
    FindWantedBuckets(spec);
  }
  // Writers put the newest manifest first.
  for (const ManifestInfo& info : list_->manifests | std::views::reverse) {
    if (info.has_deletes || info.live_files() == 0) {
      continue;
    }
    total_files_ += info.live_files().value_or(0);
    if (const auto rule = RuleOutManifest(info)) {
      scan_.counters.By(*rule).files += info.live_files().value_or(0);
    } else {
      manifests_.push_back(&info);
    }
  }
  is_listed_.resize(manifests_.size());
}

/// Applies the rule `bucket_hash`.
void ScanPlan::FindWantedBuckets(const PartitionSpec& spec) {
  for (size_t place = 0; place < spec.fields.size() && scan_.rules.Has(Rule::kBucketHash); ++place) {
    const PartitionField& field = spec.fields[place];
    const auto source = std::ranges::find_if(
        fields_, [&](const FieldPath& path) { return !path.empty() && path.back()->id == field.source_id; });
    if (field.transform != Transform::kBucket || !field.type.is_ordered() || source == fields_.end()) {
      continue;
    }
    const size_t column = source - fields_.begin();
    const ColumnType& type = source->back()->type;
    const ColumnTest test = predicate_.ImpliedFor(column);
    const auto keys = columns_[column].type.id == type.id ? test.values.Members(kMaxHashedKeys) : std::nullopt;
    std::vector<Scalar> buckets;
    for (const Scalar& key : keys.value_or(std::vector<Scalar>())) {
      if (auto bucket = field.BucketOf(key, type)) {
        buckets.push_back(std::move(*bucket));
      }
    }
    if (keys && buckets.size() == keys->size()) {
      wanted_buckets_[{spec.id, place}] = {.values = ValueSet::Of(std::move(buckets)), .null_passes = test.null_passes};
    }
  }
}

bool ScanPlan::RulesOut(const std::function<ColumnBounds(size_t)>& bounds) const {
  return Judge(predicate_, ComputedZone(columns_, FunctionZone(bounds))) == Verdict::kNone;
}

bool ScanPlan::IsInOtherBucket(const PartitionSpec& spec, const ValueBounds& values) const {
  return std::ranges::any_of(wanted_buckets_, [&](const auto& wanted) {
    return wanted.first.first == spec.id && Judge(wanted.second, values(wanted.first.second)) == Verdict::kNone;
  });
}

std::optional<Rule> ScanPlan::RuleOutManifest(const ManifestInfo& info) const {
  if (!scan_.rules.Has(Rule::kManifestBounds)) {
    return std::nullopt;
  }
  if (RulesOut([&](size_t column) { return BoundsInManifest(info, column); })) {
    return Rule::kManifestBounds;
  }
  const PartitionSpec& spec = scan_.table.SpecOf(info);
  return IsInOtherBucket(spec, [&](size_t place) { return info.PartitionBounds(spec, place); })
             ? std::optional(Rule::kBucketHash)
             : std::nullopt;
}

std::optional<Rule> ScanPlan::RuleOutPartition(const Partition& partition) const {
  if (RulesOut([&](size_t column) { return BoundsIn(partition, column); })) {
    return Rule::kPartitionValues;
  }
  const PartitionSpec& spec = scan_.table.metadata->SpecOf(partition.spec_id);
  return IsInOtherBucket(spec, [&](size_t place) { return partition.Bounds(spec, place); })
             ? std::optional(Rule::kBucketHash)
             : std::nullopt;
}

ColumnBounds ScanPlan::BoundsInManifest(const ManifestInfo& info, size_t column) const {
  if (fields_[column].empty()) {
    return {};
  }
  const PartitionSpec& spec = scan_.table.SpecOf(info);
  return spec.SourceBounds(*fields_[column].back(), [&](size_t place) { return info.PartitionBounds(spec, place); });
}

ColumnBounds ScanPlan::ManifestBounds(size_t manifest, size_t column) const {
  return BoundsInManifest(*manifests_[manifest], column);
}

std::vector<UnlistedManifest> ScanPlan::UnlistedManifests() const {
  const std::scoped_lock lock(mutex_);
  std::vector<UnlistedManifest> unlisted;
  for (size_t number = 0; number < is_listed_.size(); ++number) {
    if (!is_listed_[number]) {
      unlisted.push_back({.number = number, .files = manifests_[number]->live_files().value_or(0)});
    }
  }
  return unlisted;
}

std::vector<DataFile> ScanPlan::ReadFiles(const ManifestInfo& info) {
  const auto manifest = scan_.table.LoadManifest(scan_.store, info, scan_.counters);
  if (!info.live_files()) {
    scan_.counters.files_total = total_files_ += manifest->files.size();
  }
  std::vector<DataFile> files;
  std::unordered_map<const Partition*, std::optional<Rule>> verdicts;
  for (const auto& entry : manifest->files) {
    const auto [verdict, is_new] = verdicts.try_emplace(entry->partition.get());
    if (is_new) {
      verdict->second = RuleOutPartition(*entry->partition);
    }
    if (const std::optional<Rule> rule = verdict->second) {
      ++scan_.counters.By(*rule).files;
    } else {
      entry->RequireReadable();
      files.push_back({.entry = entry});
    }
  }
  return files;
}

FileRange ScanPlan::ListFiles(std::span<const size_t> manifests, IoPool* pool) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::vector<DataFile>> by_manifest(manifests.size());
  RunTogether(pool, manifests.size(), [&](size_t i) { by_manifest[i] = ReadFiles(*manifests_[manifests[i]]); });
  std::vector<DataFile> files;
  for (size_t i = 0; i < manifests.size(); ++i) {
    std::ranges::move(std::exchange(by_manifest[i], {}), std::back_inserter(files));
    is_listed_[manifests[i]] = true;
  }
  deletes_.Assign(files, pool);
  return Append(std::move(files));
}

}  // namespace winnow::iceberg
