#include "duckdb/paimon_attach.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "duckdb/errors.hpp"
#include "duckdb/file_list.hpp"
#include "duckdb/paimon_catalog.hpp"
#include "duckdb/paimon_store.hpp"
#include "duckdb/read_only_catalog.hpp"
#include "paimon/rest_catalog.hpp"

namespace winnow::host {
namespace {

constexpr auto kTypeNames = std::to_array({"paimon", "winnow_paimon"});

/// The options of an ATTACH that haven't been taken yet.
class GivenOptions {
 public:
  /// DuckDB shows what is left in `options` in `duckdb_databases()`, so nothing is.
  explicit GivenOptions(db::AttachOptions& options) {
    for (const auto& [name, value] : std::exchange(options.options, {})) {
      values_[FoldName(name)] = value;
    }
  }

  std::optional<db::Value> Take(const char* name) {
    const auto taken = values_.extract(name);
    return taken && !taken.mapped().IsNull() ? std::optional(taken.mapped()) : std::nullopt;
  }

  std::string TakeText(const char* name) { return Take(name).value_or(db::Value("")).ToString(); }

  void RequireNoMore(const char* kind) const {
    if (!values_.empty()) {
      throw db::InvalidInputException("A Paimon %s takes no option %s", kind,
                                      db::StringUtil::Upper(values_.begin()->first));
    }
  }

 private:
  std::map<std::string, db::Value> values_;
};

std::string TokenOf(const db::BaseSecret& secret) {
  const auto* values = dynamic_cast<const db::KeyValueSecret*>(&secret);
  const bool is_paimon = std::ranges::any_of(kTypeNames, [&](const char* type) { return secret.GetType() == type; });
  const db::Value token = values != nullptr && is_paimon ? values->TryGetValue("token") : db::Value();
  if (token.IsNull()) {
    throw db::InvalidInputException("The secret \"%s\" is not a Paimon secret with a TOKEN",
                                    secret.GetName().GetIdentifierName());
  }
  return token.ToString();
}

/// From the secret of this name, or else from the one whose scope holds the URL, if there is one.
std::string TokenFromSecret(db::ClientContext& context, const std::string& name, const std::string& url) {
  db::SecretManager& secrets = db::SecretManager::Get(context);
  const auto transaction = db::CatalogTransaction::GetSystemCatalogTransaction(context);
  if (!name.empty()) {
    const auto named = secrets.GetSecretByName(transaction, name);
    if (!named) {
      throw db::InvalidInputException("There is no secret \"%s\"", name);
    }
    return TokenOf(*named->secret);
  }
  for (const char* type : kTypeNames) {
    if (auto match = secrets.LookupSecret(transaction, url, type); match.HasMatch()) {
      return TokenOf(match.GetSecret());
    }
  }
  return "";
}

void RequireAccess(db::ClientContext& context, const std::string& path) {
  if (!MayAccess(context, path)) {
    throw db::PermissionException("Cannot access \"%s\": external access is disabled by configuration", path);
  }
}

std::shared_ptr<paimon::Warehouse> Connect(db::ClientContext& context, const std::string& url, GivenOptions& given) {
  constexpr double kLongestTimeout = 86'400;
  RequireAccess(context, url);
  http::Options options{.bearer_token = given.TakeText("token"), .ca_file = given.TakeText("ca_file")};
  if (!options.ca_file.empty()) {
    RequireAccess(context, options.ca_file);
  }
  if (const std::string secret = given.TakeText("secret"); options.bearer_token.empty()) {
    options.bearer_token = TokenFromSecret(context, secret, url);
  }
  if (const auto timeout = given.Take("timeout")) {
    const auto seconds = timeout->GetValue<double>();
    if (std::isnan(seconds) || seconds < 0.001 || seconds > kLongestTimeout) {
      throw db::InvalidInputException("TIMEOUT must be from 0.001 to 86400 seconds");
    }
    options.timeout = std::chrono::milliseconds(std::llround(seconds * 1000));
  }
  const std::string warehouse = given.TakeText("warehouse");
  given.RequireNoMore("REST catalog");
  PaimonStore store(context);
  return std::make_shared<paimon::RestCatalog>(store, url, warehouse, options);
}

db::unique_ptr<db::Catalog> Attach(db::optional_ptr<db::StorageExtensionInfo> /*extension*/, db::ClientContext& context,
                                   db::AttachedDatabase& database, const std::string& /*name*/, db::AttachInfo& info,
                                   db::AttachOptions& options) {
  GivenOptions given(options);
  database.SetReadOnlyDatabase();
  return WithDuckDbErrors([&] {
    if (const std::string url = FoldName(info.path); url.starts_with("http://") || url.starts_with("https://")) {
      return MakePaimonCatalog(database, info.path, Connect(context, info.path, given));
    }
    given.RequireNoMore("warehouse in a folder");
    PaimonStore store(context);
    return MakePaimonCatalog(database, info.path, paimon::Warehouse::InFolder(store, info.path));
  });
}

db::unique_ptr<db::BaseSecret> NewSecret(db::ClientContext& /*context*/, db::CreateSecretInput& input) {
  auto secret = db::make_uniq<db::KeyValueSecret>(input.scope, input.type, input.provider, input.name);
  secret->TrySetValue("token", input);
  secret->redact_keys = {"token"};
  return secret;
}

}  // namespace

void RegisterPaimonCatalog(db::ExtensionLoader& loader, db::DBConfig& config) {
  const auto storage = db::make_shared_ptr<db::StorageExtension>();
  storage->attach = Attach;
  storage->create_transaction_manager = [](db::optional_ptr<db::StorageExtensionInfo> /*extension*/,
                                           db::AttachedDatabase& database,
                                           db::Catalog& /*catalog*/) -> db::unique_ptr<db::TransactionManager> {
    return db::make_uniq<ReadingTransactionManager>(database);
  };
  const auto taken = db::SecretManager::Get(loader.GetDatabaseInstance()).AllSecretTypes();
  for (const char* type : kTypeNames) {
    if (!db::StorageExtension::Find(config, type)) {
      db::StorageExtension::Register(config, type, storage);
    }
    if (std::ranges::none_of(taken, [&](const db::SecretType& other) { return other.name == type; })) {
      loader.RegisterSecretType({.name = type,
                                 .deserializer = db::KeyValueSecret::Deserialize<db::KeyValueSecret>,
                                 .default_provider = "config",
                                 .extension = ""});
      loader.RegisterFunction(db::CreateSecretFunction{.secret_type = type,
                                                       .provider = "config",
                                                       .function = NewSecret,
                                                       .named_parameters = {{"token", db::LogicalType::VARCHAR}}});
    }
  }
}

}  // namespace winnow::host
