#include "formats/paimon/system/listed_partitions.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "formats/paimon/rest_catalog.hpp"
#include "formats/paimon/values/parse_text.hpp"
#include "formats/paimon/values/text.hpp"

namespace winnow::paimon {
namespace {

// This bounds one request's body. If more are wanted, the partitions are listed instead.
constexpr size_t kMaxNames = 1000;

/// Whether all writers give a partition value of this type the same name.
bool IsNamedByItsText(const DataType& type) { return type.id == TypeId::kText || type.is_integer(); }

/// Returns the catalog's names for the partitions that pass a predicate, if they are few. A name that several
/// partitions share, or that depends on the writer, is not safe to ask for. A date has two names, and both are asked
/// for.
std::optional<std::vector<PartitionSpec>> ListWantedSpecs(const SystemQuery& query, const Predicate& predicate) {
  const std::vector<DataField>& keys = query.table.schema.partition_keys;
  std::vector<PartitionSpec> specs(1);
  for (size_t i = 0; i < keys.size(); ++i) {
    const DataType& type = keys[i].type;
    const ColumnTest test = predicate.ImpliedFor(i);
    const auto values = test.values.Members(kMaxNames);
    if (!values || test.null_passes || (!IsNamedByItsText(type) && type.id != TypeId::kDate)) {
      return std::nullopt;
    }
    std::set<std::string> names;
    for (const Scalar& value : *values) {
      names.insert(
          {query.table.NameOf(keys[i], ToDatum(type, value), query.store), PythonText(type, ToDatum(type, value))});
    }
    if (specs.size() * names.size() > kMaxNames) {
      return std::nullopt;
    }
    for (const PartitionSpec& start : std::exchange(specs, {})) {
      for (const std::string& name : names) {
        specs.emplace_back(start).emplace_back(keys[i].name, name);
      }
    }
  }
  return keys.empty() ? std::nullopt : std::optional(std::move(specs));
}

/// Shortens a prefix of the `partition` column until it is also a prefix of the catalog's name for the partition, and
/// has no character that a server might take for a pattern.
std::string NamePrefix(std::string prefix, const Schema& schema, const PartitionText& text) {
  for (size_t i = 0; i < schema.partition_keys.size(); ++i) {
    const DataType& type = schema.partition_keys[i].type;
    const bool is_named_alike =
        IsNamedByItsText(type) || (type.id == TypeId::kDate && !schema.has_legacy_partition_names());
    if (const size_t at = prefix.find(text.LiteralBefore(i)); !is_named_alike && at != std::string::npos) {
      prefix.resize(at);
    }
  }
  const auto is_plain = [](unsigned char c) {
    return c < 0x80 &&
           (std::isalnum(c) != 0 || std::string_view("=/-_: ").find(static_cast<char>(c)) != std::string_view::npos);
  };
  return {prefix.begin(), std::ranges::find_if_not(prefix, is_plain)};
}

Datum ValueOfName(const DataField& key, const std::string& name, const Schema& schema, TimeZone& zone) {
  const DataType& type = key.type;
  if (name == schema.default_partition_name()) {
    return {};
  }
  auto value = ParseTextOrCount(type, name);
  if (!value) {
    throw FormatError("it lists a partition whose " + key.name + " is not of type " + type.text);
  }
  if (auto* number = std::get_if<Int128>(&*value);
      number != nullptr && type.has_zone() && !schema.has_legacy_partition_names()) {
    const auto local = static_cast<int64_t>(FloorDivide(*number * type.nanos_per_tick(), 1000));
    *number += Int128{zone.ToInstant(local) - local} * 1000 / type.nanos_per_tick();
  }
  return std::move(*value);
}

PartitionRow ParsePartitionRow(const Json& json, const SystemQuery& query, const PartitionText& text) {
  const Schema& schema = query.table.schema;
  std::vector<Datum> values(schema.partition_keys.size());
  std::ranges::transform(schema.partition_keys, values.begin(), [&](const DataField& key) {
    return ValueOfName(key, json["spec"][key.name].Text(), schema, query.store);
  });
  const auto number = [&](const char* key) { return json[key].MaybeInteger().value_or(0); };
  const Audit audit{.created = json["createdAt"].MaybeInteger(),
                    .created_by = json["createdBy"].MaybeText(),
                    .updated_by = json["updatedBy"].MaybeText(),
                    .options = json["options"].is_null() ? std::nullopt : std::optional(json["options"].Dump()),
                    .is_done = json["done"].is_true()};
  return {.name = text.Of(values),
          .totals = {.rows = number("recordCount"),
                     .bytes = number("fileSizeInBytes"),
                     .files = number("fileCount"),
                     .last_created = json["lastFileCreationTime"].MaybeInteger(),
                     .total_buckets = number("totalBuckets")},
          .audit = std::make_unique<Audit>(audit)};
}

}  // namespace

std::optional<std::vector<PartitionRow>> ListedPartitions(const SystemQuery& query, const PartitionText& text) {
  if (!query.table.listed) {
    return std::nullopt;
  }
  const auto& [catalog, route] = *query.table.listed;
  const ValueSet wanted = query.Wanted("partition");
  std::optional<std::vector<Json>> partitions;
  if (const auto specs = ListWantedSpecs(query, text.Matching(wanted))) {
    // A server may answer by name even for a table whose partitions it doesn't keep.
    if (!query.table.schema.Flag("metastore.partitioned-table") && !catalog->ListsPartitions(query.store, route)) {
      return std::nullopt;
    }
    partitions = catalog->PartitionsByName(query.store, route, *specs);
  }
  if (const std::string prefix = NamePrefix(CommonPrefix(wanted), query.table.schema, text);
      !partitions && !prefix.empty()) {
    partitions = catalog->Partitions(query.store, route, prefix);
  }
  partitions = partitions ? std::move(partitions) : catalog->Partitions(query.store, route, "");
  if (!partitions) {
    return std::nullopt;
  }
  std::vector<PartitionRow> rows(partitions->size());
  NamingFile(catalog->url() + route + "/partitions", [&] {
    std::ranges::transform(*partitions, rows.begin(),
                           [&](const Json& json) { return ParsePartitionRow(json, query, text); });
  });
  return rows;
}

}  // namespace winnow::paimon
