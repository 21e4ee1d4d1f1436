#include "duckdb/bind/takeover.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <set>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "duckdb/bind/scan_bind_data.hpp"
#include "duckdb/bind/schema_file.hpp"
#include "duckdb/database_state.hpp"
#include "duckdb/errors.hpp"
#include "duckdb/files/file_access.hpp"
#include "duckdb/files/footers.hpp"
#include "duckdb/files/fsspec_store.hpp"
#include "duckdb/index/find_index.hpp"
#include "duckdb/plan/logical_operators.hpp"
#include "duckdb/report/scan_report.hpp"
#include "duckdb/scan/scan_function.hpp"
#include "duckdb/tables/system_scan.hpp"
#include "duckdb/vectors/type_map.hpp"

namespace winnow::host {
namespace {

/// The options of `read_parquet` that Winnow honours, or that can't change a result. Any other leaves the call to
/// DuckDB.
constexpr auto kKnownOptions = std::to_array<std::string_view>({
    "allow_empty",
    "binary_as_string",
    "can_have_nan",
    "compression",
    "explicit_cardinality",
    "file_row_number",
    "filename",
    "hive_partitioning",
    "hive_types",
    "hive_types_autocast",
    "maximum_files_for_stats",
    "parquet_version",
    "prefetch_strategy",
    "union_by_name",
});

/// DuckDB's own bind, which is the same code for every database of the process.
std::atomic<db::table_function_bind_t> stock_bind = nullptr;

/// Attached to a call that is left to DuckDB's reader. It has what to report, and the callbacks that Winnow wraps.
struct LeftToDuckDb final : db::TableFunctionInfo {
  db::table_function_init_global_t stock_init = nullptr;
  db::table_function_pushdown_complex_filter_t stock_prune_files = nullptr;
  std::string source;
  std::string reason;
  bool is_reported = false;
};

/// Attached to a call of DuckDB's bind, which is to see these files in place of those that its argument names.
struct GivenFiles final : db::TableFunctionInfo {
  db::vector<db::OpenFileInfo> files;
};

class GivenFilesReader final : public db::MultiFileReader {
 public:
  explicit GivenFilesReader(db::vector<db::OpenFileInfo> files) : files_(std::move(files)) {}

  using db::MultiFileReader::CreateFileList;
  db::shared_ptr<db::MultiFileList> CreateFileList(db::ClientContext& /*context*/,
                                                   const db::vector<std::string>& /*paths*/,
                                                   const db::FileGlobInput& /*options*/) override {
    return db::make_shared_ptr<db::SimpleMultiFileList>(files_);
  }

 private:
  db::vector<db::OpenFileInfo> files_;
};

db::unique_ptr<db::GlobalTableFunctionState> ReportAndStartStockScan(db::ClientContext& context,
                                                                     db::TableFunctionInitInput& input) {
  const auto& left = input.op->Cast<db::PhysicalTableScan>().function.function_info->Cast<LeftToDuckDb>();
  if (left.is_reported) {
    ScanReport::Of(context).AddStockScan(input.op.get(), left.source, left.reason);
  }
  return left.stock_init(context, input);
}

/// Prunes files by copies of the filters. DuckDB's own callback deletes a Hive filter from the plan, and a copy of the
/// scan would then read every partition.
void PruneFilesAndKeepFilters(db::ClientContext& context, db::LogicalGet& scan, db::FunctionData* data,
                              db::vector<ExpressionPtr>& filters) {
  db::vector<ExpressionPtr> copies;
  for (const ExpressionPtr& filter : filters) {
    copies.push_back(filter->Copy());
  }
  scan.function.function_info->Cast<LeftToDuckDb>().stock_prune_files(context, scan, data, copies);
}

/// Holds why all scans of the plan that is being optimized are left to DuckDB, if they are. A copy of a scan binds
/// again, and must come to the same choice.
struct PlanObstacle final : db::ClientContextState {
  static std::string& Of(db::ClientContext& context) {
    return context.registered_state->GetOrCreate<PlanObstacle>("winnow_plan_obstacle")->reason;
  }

  std::string reason;
};

/// Binds one call of `read_parquet`, for Winnow's reader if it can and otherwise for DuckDB's.
class Call {
 public:
  Call(db::ClientContext& context, db::TableFunctionBindInput& input, db::vector<db::LogicalType>& types,
       db::vector<db::Identifier>& names, std::shared_ptr<const db::BaseTableFunction> stock)
      : context_(context),
        input_(input),
        types_(types),
        names_(names),
        stock_(std::move(stock)),
        settings_(Settings::Of(context)) {}

  db::unique_ptr<db::FunctionData> Bind() {
    try {
      return BindWinnow();
    } catch (const Unsupported& obstacle) {
      return LeaveToDuckDb(obstacle.what());
    }
  }

 private:
  bool IsInOptimizer() const { return !input_.binder; }

  std::optional<db::Value> Option(const char* name) const {
    const auto found = input_.named_parameters.find(name);
    return found == input_.named_parameters.end() || found->second.IsNull() ? std::nullopt
                                                                            : std::optional(found->second);
  }

  bool Flag(const char* name, bool otherwise) const {
    const auto value = Option(name);
    return value ? value->GetValue<bool>() : otherwise;
  }

  /// Files that are given as structs may carry secrets among their options.
  bool HasPlainFiles() const {
    const db::LogicalType& type = input_.inputs[0].type();
    return type == db::LogicalType::VARCHAR || type == db::LogicalType::LIST(db::LogicalType::VARCHAR);
  }

  std::string Source() const { return HasPlainFiles() ? input_.inputs[0].ToString() : "(files with options)"; }

  std::string ToSql() const {
    std::string sql = "read_parquet(" + input_.inputs[0].ToSQLString();
    for (const auto& [name, value] : input_.named_parameters) {
      sql.append(", ").append(name.GetIdentifierName()).append(" = ").append(value.ToSQLString());
    }
    return sql + ")";
  }

  std::vector<std::string> Patterns() const {
    std::vector<std::string> patterns;
    const auto reader = db::MultiFileReader::CreateDefault(input_.table_function.GetName().GetIdentifierName());
    for (const db::OpenFileInfo& entry : reader->ParseFileList(input_.inputs[0])) {
      if (entry.extended_info) {
        throw Unsupported("a file is given with options of its own");
      }
      patterns.push_back(entry.path);
    }
    return patterns;
  }

  /// Returns the few files from which DuckDB's bind derives the same columns as from all.
  db::vector<db::OpenFileInfo> ChooseSamples(const FileList& list) const {
    std::set<size_t> chosen(list.hive_samples.begin(), list.hive_samples.end());
    if (Flag("union_by_name", false)) {
      const auto schemas = ReadSchemas(context_, list.files, catalog_.get());
      std::unordered_set<std::shared_ptr<const parquet::Schema>> seen;
      for (size_t i = 0; i < schemas.size(); ++i) {
        if (!schemas[i] || seen.insert(schemas[i]).second) {
          chosen.insert(i);
        }
      }
    }
    db::vector<db::OpenFileInfo> samples;
    for (const size_t i : chosen) {
      samples.push_back(list.files[i]);
    }
    return samples;
  }

  /// Runs DuckDB's bind on a copy of the function, so that the call's own is unchanged if the bind fails.
  db::unique_ptr<db::FunctionData> BindStock(db::vector<db::OpenFileInfo> in_place_of_argument = {}) {
    db::BoundTableFunction function = input_.table_function;
    if (!in_place_of_argument.empty()) {
      auto given = db::make_shared_ptr<GivenFiles>();
      given->files = std::move(in_place_of_argument);
      function.function_info = std::move(given);
      function.get_multi_file_reader = [](const db::BoundTableFunction& bound) -> db::unique_ptr<db::MultiFileReader> {
        return db::make_uniq<GivenFilesReader>(bound.function_info->Cast<GivenFiles>().files);
      };
    }
    db::named_argument_map_t options = input_.named_parameters;
    if (settings_.is_enabled && !options.contains("can_have_nan")) {
      options["can_have_nan"] = db::Value::BOOLEAN(true);
    }
    db::TableFunctionBindInput input(input_.inputs, options, input_.input_table_types, input_.input_table_names,
                                     stock_->function_info.get(), input_.binder, function, input_.ref);
    types_.clear();
    names_.clear();
    return stock_->bind(context_, input, types_, names_);
  }

  db::unique_ptr<db::FunctionData> BindWinnow() {
    if (!settings_.is_enabled) {
      throw Unsupported("winnow_enabled is false");
    }
    if (IsInOptimizer() && !PlanObstacle::Of(context_).empty()) {
      throw Unsupported(PlanObstacle::Of(context_));
    }
    for (const auto& [name, value] : input_.named_parameters) {
      if (std::ranges::count(kKnownOptions, FoldName(name.GetIdentifierName())) == 0) {
        throw Unsupported("the option " + name.GetIdentifierName() + " is given");
      }
    }
    auto data = db::make_uniq<ScanBindData>();
    const std::vector<std::string>& patterns = data->patterns = Patterns();
    const PendingIndex pending_index(context_, settings_, RootOfPatterns(context_, patterns));
    if (patterns.size() == 1 && !Flag("union_by_name", false) && settings_.rules.Has(Rule::kPartitionFolders)) {
      data->tree = HiveTree::Find(context_, patterns[0]);
    }
    data->list = data->tree ? data->tree->samples() : ListFiles(context_, patterns, Flag("allow_empty", false));
    const size_t files = data->tree ? data->tree->estimated_files() : data->list->files.size();
    if (data->list->files.empty()) {
      throw Unsupported("there are no files");
    }
    if (files > kMaxFiles) {
      throw Unsupported("there are over " + std::to_string(kMaxFiles) + " files");
    }
    const bool reads_footers = Flag("union_by_name", false) || (!data->tree && files == 1);
    catalog_ = reads_footers && settings_.rules.Has(Rule::kIndexCatalog) ? pending_index.Get() : nullptr;
    const auto samples = ChooseSamples(*data->list);
    const StockBind stock =
        !data->tree && files == 1 ? BindOnlyFile(samples.front(), *data) : ToStockBind(BindSamples(samples));
    data->index = pending_index.Get();
    data->source = Source();
    data->call = settings_.traces && HasPlainFiles() ? ToSql() : "";
    data->settings = settings_;
    data->binary_as_text = Flag("binary_as_string", BooleanSetting(context_, "binary_as_string", false));
    data->assumes_no_nans = !Flag("can_have_nan", true);
    data->estimated_rows = stock.estimated_rows;
    if (!Option("explicit_cardinality")) {
      data->estimated_rows = data->estimated_rows / samples.size() * files;
    }
    data->stock_function = stock_;
    data->stock = stock.data;
    types_ = stock.data->types;
    names_ = stock.data->names;
    UseWinnowScan(input_.table_function);
    return data;
  }

  StockBind BindOnlyFile(const db::OpenFileInfo& file, ScanBindData& data) {
    data.only_file = FooterReader(context_, catalog_.get()).TryRead(file);
    if (!data.only_file) {
      return ToStockBind(BindSamples({file}));
    }
    const auto& [version, footer] = *data.only_file;
    const bool may_keep =
        input_.named_parameters.empty() && version.is_cacheable && MayReadDirectly(context_, file.path);
    std::string key = file.path + '\0';
    for (const char* setting : {"binary_as_string", "enable_geoparquet_conversion"}) {
      key += BooleanSetting(context_, setting, false) ? 't' : 'f';
    }
    LruCache<KeptBind>& cache = DatabaseState::Of(context_).binds;
    if (const auto kept = may_keep ? cache.Find(key) : nullptr; kept && kept->version.SameAs(version)) {
      return kept->bind;
    }
    auto bound = TryBind({SchemaFile(file.path, *footer)});
    StockBind bind = ToStockBind(bound ? std::move(bound) : BindSamples({file}));
    if (may_keep) {
      cache.Put(key, std::make_shared<const KeptBind>(
                         KeptBind{.bind = bind, .version = version, .footer_size = footer->size()}));
    }
    return bind;
  }

  StockBind ToStockBind(db::unique_ptr<db::FunctionData> bound) {
    RequireKnownTypes(bound->Cast<db::MultiFileBindData>());
    const auto sampled = stock_->cardinality(context_, bound.get());
    stock_->get_virtual_columns(context_, bound.get());  // It records them in the bind data.
    // A copy holds no open file.
    return {
        .data = std::shared_ptr<const db::MultiFileBindData>(&bound->Copy().release()->Cast<db::MultiFileBindData>()),
        .estimated_rows = sampled ? sampled->estimated_cardinality : 0};
  }

  db::unique_ptr<db::FunctionData> BindSamples(const db::vector<db::OpenFileInfo>& samples) {
    if (auto bound = TryBindByVersions(samples)) {
      return bound;
    }
    try {
      return BlamingFile(samples.front().path, [&] { return BindStock(samples); });
    } catch (const db::Exception&) {
      TryReadFooter(context_, samples.front());  // If the file is malformed, this throws the clearer error.
      throw;
    }
  }

  /// Binds through paths that name the files' versions, which spares an fsspec store the requests of DuckDB's bind.
  /// Returns null if that can't be done.
  db::unique_ptr<db::FunctionData> TryBindByVersions(db::vector<db::OpenFileInfo> samples) {
    for (db::OpenFileInfo& file : samples) {
      const auto version = ListedVersion(file);
      const auto store = version && version->is_cacheable ? FsspecStore::Of(context_, file.path) : std::nullopt;
      if (!version || !store) {
        return nullptr;
      }
      file = store->PathToBind(file.path, *version);
    }
    return TryBind(std::move(samples));
  }

  /// Returns null on any error. The caller then binds the real files, so that the error names them.
  db::unique_ptr<db::FunctionData> TryBind(db::vector<db::OpenFileInfo> substitutes) {
    try {
      return BindStock(std::move(substitutes));
    } catch (const std::exception&) {
      return nullptr;
    }
  }

  void RequireKnownTypes(const db::MultiFileBindData& stock) const {
    for (size_t i = 0; i < types_.size(); ++i) {
      if (!stock.IsGeneratedColumn(i) && ToColumnType(types_[i]).id == TypeId::kOther) {
        throw Unsupported("column \"" + names_[i].GetIdentifierName() + "\" has the type " + types_[i].ToString());
      }
    }
  }

  db::unique_ptr<db::FunctionData> LeaveToDuckDb(const std::string& reason) {
    auto data = BindStock();
    auto left = db::make_shared_ptr<LeftToDuckDb>();
    left->stock_init = stock_->init_global;
    left->stock_prune_files = stock_->pushdown_complex_filter;
    left->source = Source();
    left->reason = reason;
    db::BoundTableFunction& function = input_.table_function;
    function.function_info = std::move(left);
    function.init_global = ReportAndStartStockScan;
    if (settings_.is_enabled) {
      function.pushdown_complex_filter = PruneFilesAndKeepFilters;
      // A copied scan has the filters and all the files. Late materialization would split it into two scans that prune
      // differently, and so number the files differently.
      function.late_materialization &= !IsInOptimizer();
    }
    return data;
  }

  db::ClientContext& context_;
  db::TableFunctionBindInput& input_;
  db::vector<db::LogicalType>& types_;
  db::vector<db::Identifier>& names_;
  std::shared_ptr<const db::BaseTableFunction> stock_;
  Settings settings_;
  std::shared_ptr<const index::Index> catalog_;  ///< The table's index, if the bind is to take footers from it.
};

db::unique_ptr<db::FunctionData> Bind(db::ClientContext& context, db::TableFunctionBindInput& input,
                                      db::vector<db::LogicalType>& types, db::vector<db::Identifier>& names) {
  auto stock = std::make_shared<db::BaseTableFunction>(input.table_function);
  stock->bind = stock_bind;
  // The extensions for table formats put a reader of their own into a copy of the function. That is no plain Parquet
  // scan.
  if (stock->get_multi_file_reader != nullptr) {
    return stock->bind(context, input, types, names);
  }
  return WithDuckDbErrors([&] { return Call(context, input, types, names, stock).Bind(); });
}

}  // namespace

void TakeOverParquetScans(db::ExtensionLoader& loader) {
  for (const char* name : {"read_parquet", "parquet_scan"}) {
    loader.GetTableFunction(name).functions.ApplyToFunctions([](db::TableFunction& function) {
      if (function.bind != Bind) {
        stock_bind = std::exchange(function.bind, Bind);
      }
    });
  }
}

void LeaveScansToDuckDb(db::ClientContext& context, db::LogicalOperator& plan, const std::string& reason) {
  PlanObstacle::Of(context) = reason;
  ForEachScan(plan, [&](db::LogicalGet& scan) {
    const ScanBindData* data = reason.empty() ? nullptr : AsWinnowScan(scan);
    if (data == nullptr || !data->stock_function) {
      return;
    }
    db::BoundTableFunction function = scan.function;
    static_cast<db::BaseTableFunction&>(function) = *data->stock_function;
    function.bind = Bind;
    const db::TableFunctionRef no_reference;
    db::TableFunctionBindInput input(scan.parameters, scan.named_parameters, scan.input_table_types,
                                     scan.input_table_names, function.function_info.get(), nullptr, function,
                                     no_reference);
    db::vector<db::LogicalType> types;
    db::vector<db::Identifier> names;
    auto bound = Bind(context, input, types, names);
    // They differ only if the files have just changed.
    if (types == data->stock->types && names == data->stock->names) {
      function.get_virtual_columns(context, bound.get());
      scan.function = std::move(function);
      scan.bind_data = std::move(bound);
    }
  });
}

bool IsLeftToDuckDb(const db::LogicalGet& scan) { return scan.function.init_global == ReportAndStartStockScan; }

void SetReported(db::LogicalGet& scan, bool is_reported) {
  if (ScanBindData* data = AsWinnowScan(scan)) {
    data->is_reported = is_reported;
  } else if (SystemScanData* system = AsSystemScan(scan)) {
    system->is_reported = is_reported;
  } else if (IsLeftToDuckDb(scan)) {
    scan.function.function_info->Cast<LeftToDuckDb>().is_reported = is_reported;
  }
}

}  // namespace winnow::host
