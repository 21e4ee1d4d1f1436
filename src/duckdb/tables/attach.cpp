#include "duckdb/tables/attach.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "duckdb/errors.hpp"
#include "duckdb/files/duckdb_store.hpp"
#include "duckdb/tables/attached_catalog.hpp"
#include "duckdb/tables/read_only_catalog.hpp"

namespace winnow::host {
namespace {

struct FormatStorage final : db::StorageExtensionInfo {
  explicit FormatStorage(const TableFormat& its_format) : format(its_format) {}

  const TableFormat& format;
};

/// The options of an ATTACH that haven't been taken yet.
class GivenOptions {
 public:
  /// Empties `options`, as DuckDB would show what is left there, such as a token, in `duckdb_databases()`.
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

  void RequireNoMore(const TableFormat& format, const char* kind) const {
    if (!values_.empty()) {
      throw db::InvalidInputException("A %s %s takes no option %s", format.names().title, kind,
                                      db::StringUtil::Upper(values_.begin()->first));
    }
  }

 private:
  std::map<std::string, db::Value> values_;
};

/// Makes a catalog's requests obey the settings that DuckDB's own do. All of those apply to the whole database.
class DatabaseNetwork final : public rest::Network {
 public:
  explicit DatabaseNetwork(db::DatabaseInstance& database) : database_(database) {}

  void RequireAccess(const rest::Url& url) const override {
    // Only the origin is named, as the rest may hold a server's words.
    if (!db::DBConfig::GetConfig(database_).CanAccessFile(url.origin.Text() + url.Path(),
                                                          db::FileType::FILE_TYPE_REGULAR, nullptr)) {
      throw db::PermissionException("Cannot access \"%s\": external access is disabled by configuration",
                                    url.origin.Text());
    }
    if (database_.GetFileSystem().SubSystemIsDisabled("HTTPFileSystem")) {
      throw db::PermissionException("Cannot access \"%s\": HTTPFileSystem has been disabled by configuration",
                                    url.origin.Text());
    }
  }

  rest::Proxy ProxyFor(const rest::Url& url) const override {
    const auto variable = db::FileSystem::GetEnvVariable;
    const std::string setting = db::DBConfig::GetConfig(database_).options.http_proxy;
    // The setting starts out as HTTP_PROXY, which must not hide the variable that is meant for https.
    const bool yields = url.origin.is_secure && setting == variable("HTTP_PROXY") &&
                        !(variable("https_proxy").empty() && variable("HTTPS_PROXY").empty());
    return {.address = yields ? "" : setting,
            .username = db::Settings::Get<db::HTTPProxyUsernameSetting>(database_),
            .password = db::Settings::Get<db::HTTPProxyPasswordSetting>(database_)};
  }

 private:
  db::DatabaseInstance& database_;
};

bool IsSecretOf(const TableFormat& format, const db::BaseSecret& secret) {
  return std::ranges::any_of(format.names().catalog_types,
                             [&](const std::string& type) { return secret.GetType() == type.c_str(); });
}

/// Returns the longest of the secret's scopes that holds `url`. DuckDB's own match is by text, so that `/sales` would
/// hold `/sales-test`, and `https://` or no scope at all would hold any catalog.
std::optional<rest::Url> ScopeHolding(const db::BaseSecret& secret, const rest::Url& url) {
  std::optional<rest::Url> best;
  for (const std::string& text : secret.GetScope()) {
    const auto scope = rest::Url::ParseBase(text);
    if (scope && scope->Holds(url) && (!best || scope->target.size() > best->target.size())) {
      best = scope;
    }
  }
  return best;
}

/// Takes what the ATTACH itself has left open from a secret.
void LogInWith(const TableFormat& format, const db::BaseSecret& secret, CatalogLogin& login) {
  const std::string& name = secret.GetName().GetIdentifierName();
  const auto* values = IsSecretOf(format, secret) ? dynamic_cast<const db::KeyValueSecret*>(&secret) : nullptr;
  const auto text_of = [&](const std::string& key) {
    const db::Value value = values == nullptr ? db::Value() : values->TryGetValue(key.c_str());
    return value.IsNull() ? std::nullopt : std::optional(value.ToString());
  };
  bool has_any = text_of("token").has_value();
  const bool has_scope = !std::ranges::all_of(secret.GetScope(), &std::string::empty);
  for (const TableFormat::CatalogOption& option : format.names().catalog_options) {
    const auto given = login.settings.find(option.name);
    if (option.is_destination && has_scope && given != login.settings.end() && given->second != text_of(option.name)) {
      if (const auto url = rest::Url::Parse(given->second); !url || !ScopeHolding(secret, *url)) {
        throw db::InvalidInputException(R"(The secret "%s" is not for that %s: put it in the secret, or in its SCOPE)",
                                        name, db::StringUtil::Upper(option.name));
      }
    }
    if (const auto text = text_of(option.name)) {
      login.settings.try_emplace(option.name, *text);
      has_any = true;
    }
  }
  if (!has_any) {
    throw db::InvalidInputException("The secret \"%s\" is not a %s secret with a TOKEN", name, format.names().title);
  }
  auto scope = ScopeHolding(secret, login.url);
  if (!scope && has_scope) {
    throw db::InvalidInputException(R"(The secret "%s" is not for "%s": its SCOPE must be that URL or one above it)",
                                    name, login.url.Text());
  }
  login.options.token = {.value = text_of("token").value_or(""), .scope = std::move(scope)};
  for (const std::string& text : secret.GetScope()) {
    if (auto url = rest::Url::ParseBase(text)) {
      login.scopes.push_back(std::move(*url));
    }
  }
}

/// Logs in with the secret of this name. With no name, it takes the secret whose scope holds the URL most
/// closely, if there is one.
void LogInWithSecret(db::ClientContext& context, const TableFormat& format, const std::string& name,
                     CatalogLogin& login) {
  const rest::Url& url = login.url;
  db::SecretManager& secrets = db::SecretManager::Get(context);
  const auto transaction = db::CatalogTransaction::GetSystemCatalogTransaction(context);
  if (!name.empty()) {
    const auto named = secrets.GetSecretByName(transaction, name);
    if (!named) {
      throw db::InvalidInputException("There is no secret \"%s\"", name);
    }
    return LogInWith(format, *named->secret, login);
  }
  // As in DuckDB, a tie goes to a temporary secret, and then to the first name.
  using Rank = std::tuple<size_t, bool, db::Identifier>;
  std::map<Rank, const db::BaseSecret*> fitting;
  const auto entries = secrets.AllSecrets(transaction);
  for (const db::SecretEntry& entry : entries) {
    if (const auto scope = ScopeHolding(*entry.secret, url); scope && IsSecretOf(format, *entry.secret)) {
      const bool is_persistent = entry.persist_type == db::SecretPersistType::PERSISTENT;
      fitting.try_emplace({url.target.size() - scope->target.size(), is_persistent, entry.secret->GetName()},
                          entry.secret.get());
    }
  }
  if (!fitting.empty()) {
    LogInWith(format, *fitting.begin()->second, login);
  }
}

/// Reads a CA file through DuckDB's file system, so that its settings decide whether the file may be read.
std::string ReadCertificates(db::ClientContext& context, const std::string& path) {
  constexpr db::idx_t kMaxBytes = db::idx_t{16} << 20;
  const auto file = db::FileSystem::GetFileSystem(context).OpenFile(path, db::FileFlags::FILE_FLAGS_READ);
  std::string text(std::min(file->GetFileSize(), kMaxBytes), '\0');
  file->Read(text.data(), text.size(), 0);
  if (text.size() == kMaxBytes || text.find("CERTIFICATE-----") == std::string::npos) {
    throw db::InvalidInputException("The CA_FILE \"%s\" must have certificates in PEM, and be under 16 MiB", path);
  }
  return text;
}

std::shared_ptr<Catalog> Connect(db::ClientContext& context, const TableFormat& format, const rest::Url& url,
                                 std::string warehouse, GivenOptions& given) {
  constexpr double kLongestTimeout = 86'400;
  CatalogLogin login{.url = url,
                     .warehouse = std::move(warehouse),
                     .options = {.network = std::make_shared<DatabaseNetwork>(*context.db),
                                 .token = {.value = given.TakeText("token")}}};
  rest::Options& options = login.options;
  bool has_credentials = false;
  for (const auto& [name, is_secret, is_destination] : format.names().catalog_options) {
    if (const auto value = given.Take(name.c_str())) {
      login.settings[name] = value->ToString();
      has_credentials |= is_secret;
    }
  }
  if (const std::string ca_file = given.TakeText("ca_file"); !ca_file.empty() && url.origin.is_secure) {
    options.certificates = ReadCertificates(context, ca_file);
  }
  if (const std::string secret = given.TakeText("secret");
      options.token.value.empty() && (!secret.empty() || !has_credentials)) {
    LogInWithSecret(context, format, secret, login);
  }
  if (const auto timeout = given.Take("timeout")) {
    const auto seconds = timeout->GetValue<double>();
    if (std::isnan(seconds) || seconds < 0.001 || seconds > kLongestTimeout) {
      throw db::InvalidInputException("TIMEOUT must be from 0.001 to 86400 seconds");
    }
    options.timeout = std::chrono::milliseconds(std::llround(seconds * 1000));
  }
  given.RequireNoMore(format, "REST catalog");
  DuckDbStore store(context);
  return format.Connect(store, std::move(login));
}

db::unique_ptr<db::Catalog> Attach(db::optional_ptr<db::StorageExtensionInfo> storage, db::ClientContext& context,
                                   db::AttachedDatabase& database, const std::string& /*name*/, db::AttachInfo& info,
                                   db::AttachOptions& options) {
  const TableFormat& format = dynamic_cast<FormatStorage&>(*storage).format;
  GivenOptions given(options);
  database.SetReadOnlyDatabase();
  return WithDuckDbErrors([&] {
    if (const std::string url = FoldName(info.path); url.starts_with("http://") || url.starts_with("https://")) {
      return MakeAttachedCatalog(
          database, format, info.path,
          Connect(context, format, rest::RequireBaseUrl(info.path), given.TakeText("warehouse"), given));
    }
    if (const std::string endpoint = given.TakeText("endpoint"); !endpoint.empty()) {
      return MakeAttachedCatalog(database, format, info.path,
                                 Connect(context, format, rest::RequireBaseUrl(endpoint), info.path, given));
    }
    given.RequireNoMore(format, "warehouse in a folder");
    DuckDbStore store(context);
    return MakeAttachedCatalog(database, format, info.path, format.OpenWarehouse(store, info.path));
  });
}

db::unique_ptr<db::BaseSecret> NewSecret(db::ClientContext& /*context*/, db::CreateSecretInput& input) {
  auto secret = db::make_uniq<db::KeyValueSecret>(input.scope, input.type, input.provider, input.name);
  const auto* format =
      *std::ranges::find_if(TableFormats(), [&](const auto* each) { return IsSecretOf(*each, *secret); });
  secret->TrySetValue("token", input);
  secret->redact_keys = {"token"};
  for (const auto& [name, is_secret, is_destination] : format->names().catalog_options) {
    secret->TrySetValue(name.c_str(), input);
    if (is_secret) {
      secret->redact_keys.emplace(name.c_str());
    }
  }
  return secret;
}

}  // namespace

void RegisterCatalog(db::ExtensionLoader& loader, db::DBConfig& config, const TableFormat& format) {
  const auto storage = db::make_shared_ptr<db::StorageExtension>();
  storage->storage_info = db::make_shared_ptr<FormatStorage>(format);
  storage->attach = Attach;
  storage->create_transaction_manager = [](db::optional_ptr<db::StorageExtensionInfo> /*extension*/,
                                           db::AttachedDatabase& database,
                                           db::Catalog& /*catalog*/) -> db::unique_ptr<db::TransactionManager> {
    return db::make_uniq<ReadingTransactionManager>(database);
  };
  const auto taken = db::SecretManager::Get(loader.GetDatabaseInstance()).AllSecretTypes();
  for (const std::string& name : format.names().catalog_types) {
    const char* type = name.c_str();
    if (!db::StorageExtension::Find(config, type)) {
      db::StorageExtension::Register(config, type, storage);
    }
    if (std::ranges::none_of(taken, [&](const db::SecretType& other) { return other.name == type; })) {
      loader.RegisterSecretType({.name = type,
                                 .deserializer = db::KeyValueSecret::Deserialize<db::KeyValueSecret>,
                                 .default_provider = "config",
                                 .extension = ""});
      db::CreateSecretFunction create{.secret_type = type,
                                      .provider = "config",
                                      .function = NewSecret,
                                      .named_parameters = {{"token", db::LogicalType::VARCHAR}}};
      for (const TableFormat::CatalogOption& option : format.names().catalog_options) {
        create.named_parameters[option.name.c_str()] = db::LogicalType::VARCHAR;
      }
      loader.RegisterFunction(std::move(create));
    }
  }
}

}  // namespace winnow::host
