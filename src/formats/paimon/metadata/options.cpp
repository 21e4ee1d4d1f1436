#include "formats/paimon/metadata/options.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace winnow::paimon {
namespace {

struct ReadOption {
  const char* name;
  Depth depth;
  /// The values that Winnow follows. Any other is refused, as is one that Java couldn't parse.
  std::array<std::string_view, 4> followed = {};
};

// These are the options that change what a batch read returns, among Java's CoreOptions up to 2.1 and their older
// names. The rest steer writes, compaction, streaming or speed, or are followed whatever their value.
// NOLINTBEGIN(modernize-use-designated-initializers): a table
// clang-format off
constexpr auto kReadOptions = std::to_array<ReadOption>({
    {"type", Depth::kFiles, {"table", "materialized-table"}},

    // These choose the snapshot, or some of its files.
    {"scan.mode", Depth::kFiles, {"default", "latest", "latest-full", "full"}},
    {"log.scan", Depth::kFiles, {"default", "latest", "latest-full", "full"}},
    {"scan.snapshot-id", Depth::kFiles},
    {"scan.tag-name", Depth::kFiles},
    {"scan.version", Depth::kFiles},
    {"scan.watermark", Depth::kFiles},
    {"scan.timestamp", Depth::kFiles},
    {"scan.timestamp-millis", Depth::kFiles},
    {"log.scan.timestamp-millis", Depth::kFiles},
    {"scan.creation-time-millis", Depth::kFiles},
    {"scan.file-creation-time-millis", Depth::kFiles},
    {"scan.bucket", Depth::kFiles},
    {"incremental-between", Depth::kFiles},
    {"incremental-between-timestamp", Depth::kFiles},
    {"incremental-to-auto-tag", Depth::kFiles},

    // These add the partitions of other branches.
    {"scan.fallback-branch", Depth::kFiles},
    {"scan.primary-branch", Depth::kFiles},
    {"chain-table.enabled", Depth::kFiles, {"false"}},

    // The catalog hides rows and columns, whose values a manifest's bounds would show too.
    {"query-auth.enabled", Depth::kFiles, {"false"}},

    // These say where files lie.
    {"partition.legacy-name", Depth::kFiles, {"true", "false"}},
    {"index-file-in-data-file-dir", Depth::kRows, {"true", "false"}},

    // These say how the files' rows become the table's.
    {"batch-scan-mode", Depth::kRows, {"none", "compact"}},
    {"deletion-vectors.enabled", Depth::kRows, {"true", "false"}},
    {"deletion-vectors.merge-on-read", Depth::kRows, {"true", "false"}},
    {"ignore-delete", Depth::kRows, {"true", "false"}},
    {"first-row.ignore-delete", Depth::kRows, {"true", "false"}},
    {"deduplicate.ignore-delete", Depth::kRows, {"true", "false"}},
    {"partial-update.ignore-delete", Depth::kRows, {"true", "false"}},
    {"sequence.field.sort-order", Depth::kRows, {"ascending", "descending"}},
    {"sequence.snapshot-ordering", Depth::kRows, {"false"}},
    {"key-value.sequence_number.enabled", Depth::kRows, {"false"}},
    {"data-evolution.enabled", Depth::kRows, {"false"}},
    {"pk-clustering-override", Depth::kRows, {"false"}},
    {"postpone.merge-on-read", Depth::kRows, {"false"}},
});
// clang-format on
// NOLINTEND(modernize-use-designated-initializers)

}  // namespace

void RequireFollowedOptions(const TableFolder& folder, const Schema& schema, Depth depth) {
  const auto refuse = [&](const std::string& name) {
    Refuse(folder.path(), "the option " + name + " = '" + schema.Option(name) + "'");
  };
  // A branch that is asked for by name takes the option's place.
  if (const std::string branch = schema.Option("branch");
      folder.branch().empty() && !branch.empty() && branch != "main") {
    refuse("branch");
  }
  for (const ReadOption& option : kReadOptions) {
    const std::string value = FoldName(schema.Option(option.name));
    if (option.depth <= depth && !value.empty() && std::ranges::count(option.followed, value) == 0) {
      refuse(option.name);
    }
  }
  const std::string engine = FoldName(schema.Option("merge-engine", "deduplicate"));
  if (depth == Depth::kRows && schema.has_primary_key && engine != "deduplicate" && engine != "first-row") {
    refuse("merge-engine");
  }
}

}  // namespace winnow::paimon
