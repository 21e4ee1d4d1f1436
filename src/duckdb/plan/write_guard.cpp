#include "duckdb/plan/write_guard.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <string>

namespace winnow::host {
namespace guard {
namespace {

using Type = db::LogicalOperatorType;

constexpr const char* kSetting = "winnow_guard_writes";

/// DuckDB doesn't say which table functions write, and many do: `checkpoint`, `enable_logging`, `postgres_execute`.
constexpr auto kReadingFunctions = std::to_array({
    "*_scan",
    "arrow_scan_dumb",
    "duckdb_*",
    "ducklake_list_files",
    "ducklake_snapshots",
    "ducklake_table_*",
    "generate_series",
    "glob",
    "iceberg_metadata",
    "iceberg_snapshots",
    "icu_calendar_names",
    "json_each",
    "json_tree",
    "parquet_*",
    "pg_timezone_names",
    "pragma_*",
    "python_map_function",
    "query",
    "query_table",
    "range",
    "read_*",
    "repeat*",
    "sniff_csv",
    "st_read*",
    "summary",
    "test_*_types",
    "unnest",
    "which_secret",
    "winnow_index_status",
    "winnow_last_scans",
    "winnow_rules",
    "winnow_scan_history",
});

constexpr auto kSettingsThatWriteFiles = std::to_array(
    {"extension_directories", "extension_repository_directory", "log_query_path", "logging_sink", "profiling_output"});

/// DuckDB's own bind of `nextval` and `setval`, which is the same code for every database of the process.
std::atomic<db::bind_scalar_function_t> stock_sequence_bind = nullptr;

[[noreturn]] void Refuse(const std::string& cause) {
  throw db::PermissionException("%s: %s", kSetting, cause);  // `_report/statements.py` looks for the name.
}

/// Holds whether the guard is on for one connection.
class State final : public db::ClientContextState {
 public:
  static State* IfOn(db::ClientContext& context) {
    State* state = context.registered_state->Get<State>(kSetting).get();
    return state != nullptr && state->usual_policy_ ? state : nullptr;
  }

  /// While the guard is on, a refusal leaves the transaction valid. By default any error ends it, which would cost the
  /// user their uncommitted work.
  void Switch(db::TransactionContext& transaction, bool is_on) {
    if (is_on && !usual_policy_) {
      usual_policy_ = transaction.GetInvalidationPolicy();
      transaction.SetInvalidationPolicy(db::TransactionInvalidationPolicy::SYNTACTIC_ERRORS_DO_NOT_INVALIDATE);
    } else if (!is_on && usual_policy_) {
      transaction.SetInvalidationPolicy(*usual_policy_);
      usual_policy_.reset();
    }
  }

  /// Keeps the running statement, and those after it, from being committed.
  void HoldForRollback(db::TransactionContext& transaction, const std::string& effect) {
    if (!transaction.IsAutoCommit() && !holds_transaction_) {
      Refuse(effect + ", which can't be undone inside an open transaction");
    }
    transaction.SetAutoCommit(false);
    holds_transaction_ = true;
  }

  void TransactionBegin(db::MetaTransaction& /*transaction*/, db::ClientContext& /*context*/) override {
    holds_transaction_ = false;
  }

  /// A statement that was prepared earlier has not been checked, so it must bind again.
  db::RebindQueryInfo OnRebindPreparedStatement(db::ClientContext& /*context*/,
                                                db::BindPreparedStatementCallbackInfo& /*info*/,
                                                db::RebindQueryInfo so_far) override {
    return usual_policy_ ? db::RebindQueryInfo::ATTEMPT_TO_REBIND : so_far;
  }

 private:
  std::optional<db::TransactionInvalidationPolicy> usual_policy_;  ///< Present while the guard is on.
  bool holds_transaction_ = false;
};

/// Checks the operators of one bound statement.
class Check {
 public:
  Check(db::ClientContext& context, State& state) : context_(context), state_(state) {}

  void Visit(db::LogicalOperator& op) {
    for (const auto& child : op.children) {
      Visit(*child);
    }
    switch (op.type) {
      case Type::LOGICAL_CREATE_TABLE:
        return CreateTable(op.Cast<db::LogicalCreateTable>());
      case Type::LOGICAL_CREATE_VIEW:
      case Type::LOGICAL_CREATE_MACRO:
      case Type::LOGICAL_CREATE_TYPE:
      case Type::LOGICAL_CREATE_SEQUENCE:
        return CreateEntry(*op.Cast<db::LogicalCreate>().schema, *op.Cast<db::LogicalCreate>().info);
      case Type::LOGICAL_CREATE_SCHEMA:
        return CreateSchema(op.Cast<db::LogicalCreate>().info->Cast<db::CreateSchemaInfo>());
      case Type::LOGICAL_CREATE_SECRET:
        return CreateSecret(op.Cast<db::LogicalCreateSecret>().secret_input);
      case Type::LOGICAL_ATTACH:
        return Attach(*op.Cast<db::LogicalAttach>().info);
      case Type::LOGICAL_LOAD:
        return Load(op.Cast<db::LogicalLoad>().info->load_type);
      case Type::LOGICAL_SET:
        return Set(op.Cast<db::LogicalSet>());
      case Type::LOGICAL_RESET:
      case Type::LOGICAL_EXPLAIN:
      case Type::LOGICAL_PREPARE:
      case Type::LOGICAL_EXECUTE:
        return;
      default:
        // The operators of queries are numbered before those of other statements, but for the two that copy.
        if (op.type >= Type::LOGICAL_INSERT || op.type == Type::LOGICAL_COPY_TO_FILE ||
            op.type == Type::LOGICAL_COPY_DATABASE) {
          Refuse("its plan has the operator " + db::LogicalOperatorToString(op.type));
        }
    }
  }

 private:
  static bool Replaces(db::OnCreateConflict on_conflict) {
    return on_conflict == db::OnCreateConflict::REPLACE_ON_CONFLICT;
  }

  void CreateTable(db::LogicalCreateTable& op) {
    if (!op.schema.ParentCatalog().IsTemporaryCatalog()) {
      Refuse("it creates a table that is not temporary");
    }
    CreateEntry(op.schema, *op.info->base);
  }

  void CreateEntry(db::SchemaCatalogEntry& schema, const db::CreateInfo& info) {
    db::Catalog& catalog = schema.ParentCatalog();
    const db::Identifier& name = info.GetQualifiedName().Name();
    CreateIn(catalog, Replaces(info.on_conflict) &&
                          schema.GetEntry(catalog.GetCatalogTransaction(context_), info.type, name) != nullptr);
  }

  void CreateSchema(const db::CreateSchemaInfo& info) {
    CreateIn(db::Catalog::GetCatalog(context_, info.SchemaCatalog()), Replaces(info.on_conflict));
  }

  void CreateIn(db::Catalog& catalog, bool replaces) {
    if (!catalog.IsDuckCatalog()) {
      Refuse("it writes to the catalog " + catalog.GetName());
    }
    if (replaces || !catalog.InMemory()) {
      state_.HoldForRollback(context_.transaction, replaces ? "it replaces an object" : "it writes to a database file");
    }
  }

  void CreateSecret(const db::CreateSecretInput& secret) {
    const std::string& storage = secret.storage_type.GetIdentifierName();
    if (secret.persist_type == db::SecretPersistType::PERSISTENT || (!storage.empty() && storage != "memory")) {
      Refuse("it stores a secret in a file");
    }
    if (Replaces(secret.on_conflict) &&
        db::SecretManager::Get(context_).GetSecretByName(db::CatalogTransaction::GetSystemCatalogTransaction(context_),
                                                         secret.name.GetIdentifierName(), "memory")) {
      state_.HoldForRollback(context_.transaction, "it replaces a secret");
    }
  }

  /// A database that is opened for writing is created if it is missing, and checkpointed when it is closed.
  void Attach(db::AttachInfo& info) {
    if (info.external_resource) {
      Refuse("it attaches an external resource");
    }
    db::FileSystem& files = db::FileSystem::GetFileSystem(context_);
    const auto existing = db::DatabaseManager::Get(context_).GetDatabase(
        info.name.empty() ? db::Identifier(db::AttachedDatabase::ExtractDatabaseName(info.path, files)) : info.name);
    if (existing && !existing->IsReadOnly() && Replaces(info.on_conflict)) {
      Refuse("it replaces the database " + existing->GetName());
    }
    // DuckDB shows a data file as a view in a database in memory, and those can't be read-only.
    const bool is_in_memory =
        db::DBConfig::IsInMemoryDatabase(info.path.c_str()) ||
        (db::ReplacementScan::CanReplace(info.path, {"parquet", "csv", "tsv", "json", "jsonl", "ndjson"}) &&
         !info.options.contains("type") && files.FileExists(info.path));
    if (!is_in_memory && (!existing || Replaces(info.on_conflict))) {
      std::erase_if(info.options,
                    [](const auto& option) { return db::AttachOptions::OptionSetting(option.first) == "access_mode"; });
      info.options["read_only"] = db::Value::BOOLEAN(true);
    }
  }

  /// DuckDB installs a missing extension for any query that needs it, too.
  static void Load(db::LoadType type) {
    if (type != db::LoadType::LOAD && type != db::LoadType::LOAD_AS && type != db::LoadType::INSTALL) {
      Refuse("it changes the installed extensions");
    }
  }

  static void Set(const db::LogicalSet& op) {
    const auto option = op.scope == db::SetScope::VARIABLE ? nullptr : db::DBConfig::GetOptionByName(op.name);
    const std::string name = option ? option->name : "";  // It resolves aliases.
    if (std::ranges::count(kSettingsThatWriteFiles, name) > 0) {
      Refuse(name + " makes DuckDB write files");
    }
    if (name == "lock_configuration") {  // The guard could never be switched off.
      Refuse("it locks the settings");
    }
  }

  db::ClientContext& context_;
  State& state_;
};

void CheckTableFunction(db::CatalogEntry& entry) {
  const std::string name = db::StringUtil::Lower(entry.name.GetIdentifierName());
  const auto matches = [&](const char* pattern) { return fnmatch(pattern, name.c_str(), 0) == 0; };
  if (entry.type == db::CatalogType::TABLE_FUNCTION_ENTRY && std::ranges::none_of(kReadingFunctions, matches)) {
    Refuse("it calls " + name + "(), which may write");
  }
}

/// Refuses `nextval` and `setval` as they are bound. A check of the plan would be too late, as the binder itself
/// evaluates the arguments of a table function or a SET.
db::unique_ptr<db::FunctionData> BindSequenceWrite(db::BindScalarFunctionInput& input) {
  if (State::IfOn(input.GetClientContext()) != nullptr) {
    Refuse("it advances a sequence");
  }
  return stock_sequence_bind.load()(input);
}

bool SwitchesWinnow(const db::LogicalOperator& op) {
  const auto is_winnows = [](const db::Identifier& name) { return name.GetIdentifierName().starts_with("winnow_"); };
  return (op.type == Type::LOGICAL_SET && op.children.empty() && is_winnows(op.Cast<db::LogicalSet>().name)) ||
         (op.type == Type::LOGICAL_RESET && is_winnows(op.Cast<db::LogicalReset>().name));
}

void BeforeBind(db::PlannerExtensionInput& input, db::SQLStatement& /*statement*/) {
  if (State::IfOn(input.context) != nullptr) {
    input.binder.SetCatalogLookupCallback(CheckTableFunction);
  }
}

void AfterBind(db::PlannerExtensionInput& input, db::BoundStatement& statement) {
  if (!statement.plan) {
    return;
  }
  // A report must restore Winnow's settings even if its query has ended the user's transaction.
  if (SwitchesWinnow(*statement.plan)) {
    input.binder.GetStatementProperties().requires_valid_transaction = false;
  }
  if (State* state = State::IfOn(input.context)) {
    Check(input.context, *state).Visit(*statement.plan);
  }
}

}  // namespace
}  // namespace guard

void RegisterWriteGuard(db::ExtensionLoader& loader, db::DBConfig& config) {
  config.AddExtensionOption(guard::kSetting,
                            "Refuse statements that could change data, for winnow.explain and winnow.advise",
                            db::LogicalType::BOOLEAN, db::Value::BOOLEAN(false),
                            [](db::ClientContext& context, db::SetScope /*scope*/, db::Value& is_on) {
                              context.registered_state->GetOrCreate<guard::State>(guard::kSetting)
                                  ->Switch(context.transaction, !is_on.IsNull() && is_on.GetValue<bool>());
                            });

  db::PlannerExtension around_bind;
  around_bind.pre_bind_function = guard::BeforeBind;
  around_bind.post_bind_function = guard::AfterBind;
  db::PlannerExtension::Register(config, around_bind);

  for (const char* name : {"nextval", "setval"}) {
    loader.GetFunction(name).functions.ApplyToFunctions([](db::ScalarFunction& function) {
      if (function.GetBindCallback() != guard::BindSequenceWrite) {
        guard::stock_sequence_bind = function.GetBindCallback();
        function.SetBindCallback(guard::BindSequenceWrite);
      }
    });
  }
}

}  // namespace winnow::host
