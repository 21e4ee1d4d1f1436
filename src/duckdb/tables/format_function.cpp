#include "duckdb/tables/format_function.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "duckdb/bind/scan_bind_data.hpp"
#include "duckdb/errors.hpp"
#include "duckdb/files/duckdb_store.hpp"
#include "duckdb/index/find_index.hpp"
#include "duckdb/scan/scan_function.hpp"
#include "duckdb/tables/system_scan.hpp"

namespace winnow::host {
namespace {

/// DuckDB copies a scan by serializing it. This gives a source a number, under which the copy finds the same snapshot
/// for as long as the original lives.
class SourceNumbers {
 public:
  static SourceNumbers& Get() {
    static SourceNumbers numbers;
    return numbers;
  }

  uint64_t Add(const std::shared_ptr<const TableSource>& source) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(sources_, [](const auto& entry) { return entry.second.expired(); });
    sources_[++last_] = source;
    return last_;
  }

  std::shared_ptr<const TableSource> Find(uint64_t number) {
    const std::scoped_lock lock(mutex_);
    auto source = sources_[number].lock();
    if (!source) {
      throw db::SerializationException("A plan that reads a table's snapshot can't outlive its query");
    }
    return source;
  }

 private:
  std::mutex mutex_;
  uint64_t last_ = 0;
  std::map<uint64_t, std::weak_ptr<const TableSource>> sources_;
};

constexpr db::field_id_t kSourceField = 100;

void Serialize(db::Serializer& out, const db::optional_ptr<db::FunctionData> data,
               const db::BoundTableFunction& /*function*/) {
  const auto* system = dynamic_cast<const SystemScanData*>(data.get());
  out.WriteProperty(kSourceField, "source",
                    SourceNumbers::Get().Add(system != nullptr ? system->source : data->Cast<ScanBindData>().table));
}

db::unique_ptr<db::FunctionData> Deserialize(db::Deserializer& in, db::BoundTableFunction& function) {
  auto source = SourceNumbers::Get().Find(in.ReadProperty<uint64_t>(kSourceField, "source"));
  return BindSnapshotScan(in.Get<db::ClientContext&>(), std::move(source), function);
}

void MakeCopyable(db::BaseTableFunction& function) {
  function.serialize = Serialize;
  function.deserialize = Deserialize;
  function.verify_serialization = false;  // If true, DuckDB merges equal scans, and none skips for itself.
}

struct FormatInfo final : db::TableFunctionInfo {
  explicit FormatInfo(const TableFormat& its_format) : format(its_format) {}

  const TableFormat& format;
};

db::unique_ptr<db::FunctionData> BindPath(db::ClientContext& context, db::TableFunctionBindInput& input,
                                          db::vector<db::LogicalType>& types, db::vector<db::Identifier>& names) {
  const TableFormat& format = input.info->Cast<FormatInfo>().format;
  const std::string& function = format.names().function;
  if (input.inputs[0].IsNull()) {
    throw db::BinderException("The path of %s can't be NULL", function);
  }
  const std::string path = input.inputs[0].ToString();
  TableName name = format.ParseName(path);
  TimeTravel travel;
  std::string key = function + ' ' + name.table;
  for (const auto& [given, value] : input.named_parameters) {
    const std::string option = FoldName(given.GetIdentifierName());
    const auto& own_options = format.names().function_options;
    const auto own = std::ranges::find(own_options, option, &TableFormat::FunctionOption::name);
    const db::Identifier unit(own == own_options.end() ? option : own->same_as);
    if (value.IsNull()) {
      continue;
    }
    const bool is_integer = own != own_options.end() && own->is_integer;
    if (option == "branch") {
      name.branch = value.ToString();
    } else if (unit.empty()) {
      key.append(1, '\0').append(option).append(name.options[option] = value.ToString());
    } else if (std::exchange(travel, ToTimeTravel(context, unit,
                                                  is_integer ? value.CastAs(context, db::LogicalType::BIGINT)
                                                             : value)) != TimeTravel()) {
      throw db::BinderException("%s takes a version or a timestamp, and not both", function);
    }
  }
  return WithDuckDbErrors([&] {
    DuckDbStore store(context);
    // The path is nearly always the table's folder, so the search for its index can run beside the reading of metadata.
    const PendingIndex likely_index(context, Settings::Of(context),
                                    WithoutFinalSlashes(index::AbsolutePath(name.table)));
    auto snapshot = PinForQuery(context, {key, name.branch, travel}, [&] { return format.Open(store, name, travel); });
    auto source = std::make_shared<const TableSource>(path, std::move(snapshot), name.system_table);
    source->Describe(types, names);
    likely_index.Get();  // It stays in the `QueryMemo`, where the bind finds it if the guess was right.
    return BindSnapshotScan(context, std::move(source), input.table_function);
  });
}

}  // namespace

db::TableFunction MakeFormatFunction(const TableFormat& format) {
  db::TableFunction function(db::Identifier(format.names().function), {db::LogicalType::VARCHAR}, nullptr, BindPath);
  UseWinnowScan(function);
  MakeCopyable(function);
  function.function_info = db::make_shared_ptr<FormatInfo>(format);
  function.GetSignature().WithTypedKwargs("options", [&](db::TypedKwargs& options) {
    options.Add("version", db::LogicalType::ANY);
    options.Add("timestamp", db::LogicalType::ANY);
    options.Add("branch", db::LogicalType::VARCHAR);
    for (const TableFormat::FunctionOption& own : format.names().function_options) {
      options.Add(db::Identifier(own.name), db::LogicalType::ANY);
    }
  });
  return function;
}

db::unique_ptr<db::FunctionData> BindSnapshotScan(db::ClientContext& context, std::shared_ptr<const TableSource> source,
                                                  db::BaseTableFunction& function) {
  Settings settings = Settings::Of(context);
  settings.rules = settings.is_enabled ? settings.rules : RuleSet::None();  // There is no stock reader to go back to.
  if (!source->system_table.empty()) {
    UseSystemScan(function);
    MakeCopyable(function);
    auto data = db::make_uniq<SystemScanData>();
    data->source = std::move(source);
    data->rules = settings.rules;
    return data;
  }
  auto data = db::make_uniq<ScanBindData>();
  data->estimated_rows = source->snapshot->estimated_rows().value_or(DEFAULT_ROW_GROUP_SIZE);
  data->source = source->name;
  data->index = PendingIndex(context, settings, source->root()).Get();
  data->table = std::move(source);
  data->settings = settings;
  return data;
}

}  // namespace winnow::host
