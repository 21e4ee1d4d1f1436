#include "duckdb/tables/paimon_function.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "duckdb/bind/scan_bind_data.hpp"
#include "duckdb/errors.hpp"
#include "duckdb/files/duckdb_store.hpp"
#include "duckdb/scan/scan_function.hpp"
#include "duckdb/tables/paimon_system_scan.hpp"
#include "formats/paimon/metadata/table_name.hpp"

namespace winnow::host {
namespace {

/// DuckDB copies a scan by serializing it. The copy finds the same snapshot under a number, while the first lives.
class SourceNumbers {
 public:
  static SourceNumbers& Get() {
    static SourceNumbers numbers;
    return numbers;
  }

  uint64_t Add(const std::shared_ptr<const PaimonSource>& source) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(sources_, [](const auto& entry) { return entry.second.expired(); });
    sources_[++last_] = source;
    return last_;
  }

  std::shared_ptr<const PaimonSource> Find(uint64_t number) {
    const std::scoped_lock lock(mutex_);
    auto source = sources_[number].lock();
    if (!source) {
      throw db::SerializationException("A plan with a Paimon scan can't outlive its query");
    }
    return source;
  }

 private:
  std::mutex mutex_;
  uint64_t last_ = 0;
  std::map<uint64_t, std::weak_ptr<const PaimonSource>> sources_;
};

constexpr db::field_id_t kSourceField = 100;

void Serialize(db::Serializer& out, const db::optional_ptr<db::FunctionData> data,
               const db::BoundTableFunction& /*function*/) {
  const auto* system = dynamic_cast<const SystemScanData*>(data.get());
  out.WriteProperty(kSourceField, "source",
                    SourceNumbers::Get().Add(system != nullptr ? system->source : data->Cast<ScanBindData>().paimon));
}

db::unique_ptr<db::FunctionData> Deserialize(db::Deserializer& in, db::BoundTableFunction& function) {
  auto source = SourceNumbers::Get().Find(in.ReadProperty<uint64_t>(kSourceField, "source"));
  return BindPaimonScan(in.Get<db::ClientContext&>(), std::move(source), function);
}

void MakeCopyable(db::BaseTableFunction& function) {
  function.serialize = Serialize;
  function.deserialize = Deserialize;
  function.verify_serialization = false;  // Or else DuckDB would merge equal scans, and none could skip for itself.
}

db::unique_ptr<db::FunctionData> BindPath(db::ClientContext& context, db::TableFunctionBindInput& input,
                                          db::vector<db::LogicalType>& types, db::vector<db::Identifier>& names) {
  if (input.inputs[0].IsNull()) {
    throw db::BinderException("The path of read_paimon can't be NULL");
  }
  const std::string path = input.inputs[0].ToString();
  paimon::TableName name = paimon::TableName::Parse(path);
  paimon::TimeTravel travel;
  for (const auto& [option, value] : input.named_parameters) {
    if (option == "branch") {
      name.branch = value.IsNull() ? name.branch : value.ToString();
    } else if (!value.IsNull() && std::exchange(travel, ToTimeTravel(context, option, value)) != paimon::TimeTravel()) {
      throw db::BinderException("read_paimon takes a version or a timestamp, and not both");
    }
  }
  return WithDuckDbErrors([&] {
    DuckDbStore store(context);
    const paimon::TableFolder folder(name.table, name.branch);
    auto table = PinForQuery(context, {"path " + folder.path(), folder.branch(), travel},
                             [&] { return paimon::PinnedTable::Open(store, folder, travel); });
    auto source = std::make_shared<const PaimonSource>(
        PaimonSource{.name = path, .table = std::move(table), .system = paimon::FindSystemTable(name.system_table)});
    source->Describe(types, names);
    return BindPaimonScan(context, std::move(source), input.table_function);
  });
}

}  // namespace

db::TableFunction ReadPaimonFunction() {
  db::TableFunction function("read_paimon", {db::LogicalType::VARCHAR}, nullptr, BindPath);
  UseWinnowScan(function);
  MakeCopyable(function);
  function.GetSignature().WithTypedKwargs("options", [](db::TypedKwargs& options) {
    options.Add("version", db::LogicalType::ANY);
    options.Add("timestamp", db::LogicalType::ANY);
    options.Add("branch", db::LogicalType::VARCHAR);
  });
  return function;
}

db::unique_ptr<db::FunctionData> BindPaimonScan(db::ClientContext& context, std::shared_ptr<const PaimonSource> source,
                                                db::BaseTableFunction& function) {
  Settings settings = Settings::Of(context);
  settings.rules = settings.is_enabled ? settings.rules : RuleSet::None();  // There is no stock reader to go back to.
  if (source->system != nullptr) {
    UseSystemScan(function);
    MakeCopyable(function);
    auto data = db::make_uniq<SystemScanData>();
    data->source = std::move(source);
    data->rules = settings.rules;
    return data;
  }
  auto data = db::make_uniq<ScanBindData>();
  const auto& snapshot = source->table->snapshot;
  data->estimated_rows = snapshot ? std::max<int64_t>(0, snapshot->rows.value_or(DEFAULT_ROW_GROUP_SIZE)) : 0;
  data->source = source->name;
  data->paimon = std::move(source);
  data->settings = settings;
  return data;
}

}  // namespace winnow::host
