#include "formats/iceberg/catalog/session.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "rest/error.hpp"

namespace winnow::iceberg {
namespace {

constexpr int kSuccess = 200;
constexpr int kNotLoggedIn = 401;
constexpr int kTokenExpired = 419;

std::string Variable(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : value;
}

/// Returns the words of a catalog's error or an OAuth server's. A proxy's is not JSON, and is left out.
std::string WordsOf(const rest::Reply& reply) {
  try {
    const Json body = Json::Parse(reply.body);
    for (const Json& words : {body["error"]["message"], body["error_description"], body["error"], body["message"]}) {
      if (words.is_text()) {
        return ": " + words.Text();
      }
    }
    return "";
  } catch (const FormatError&) {
    return "";
  }
}

[[noreturn]] void Fail(const rest::Client& client, const std::string& url, const rest::Reply& reply,
                       const std::string& advice) {
  throw FileError(FileError::Kind::kUnreadable, url,
                  "the server answered HTTP " + std::to_string(reply.status) + client.Redact(WordsOf(reply)) + advice);
}

}  // namespace

void MergeConfig(const Json& object, Config& config) {
  for (const auto& [key, value] : object.Members()) {
    if (value.is_null()) {
      config.erase(key);
    } else {
      config[key] = value.is_text() ? value.Text() : value.Dump();
    }
  }
}

std::string ValueOf(const Config& config, const std::string& key, const std::string& otherwise) {
  const auto found = config.find(key);
  return found == config.end() || found->second.empty() ? otherwise : found->second;
}

Session::Session(CatalogLogin login) : login_(std::move(login)) {
  const bool has_keys = !Setting("access_key_id").empty();
  const std::string type = FoldName(Setting("authorization_type", has_keys ? "sigv4" : "oauth2"));
  const std::string delegation = FoldName(Setting("access_delegation_mode", "vended_credentials"));
  if (type != "oauth2" && type != "sigv4" && type != "none") {
    throw rest::Error("AUTHORIZATION_TYPE must be 'oauth2', 'sigv4' or 'none'");
  }
  if (delegation != "vended_credentials" && delegation != "none") {
    throw rest::Error("ACCESS_DELEGATION_MODE must be 'vended_credentials' or 'none'");
  }
  if (Setting("client_secret").empty() && !Setting("client_id").empty()) {
    throw rest::Error("A CLIENT_ID needs a CLIENT_SECRET");
  }
  if (delegation != "none") {
    headers_["X-Iceberg-Access-Delegation"] = "vended-credentials";
  }
  if (type == "sigv4") {
    login_.options.signer = MakeSigner();
  } else if (type == "none") {
    login_.options.token.value.clear();
  }
  uses_oauth_ = type != "none" && !Setting("client_secret").empty();
  login_.options.other_secrets = {Setting("client_secret")};
  // It is fixed now, as the server's configuration may move the catalog's URL.
  login_.settings.try_emplace("oauth2_server_uri", UrlOf("/v1/oauth/tokens"));
}

std::string Session::Setting(const char* name, const std::string& otherwise) const {
  return ValueOf(login_.settings, name, otherwise);
}

rest::AwsSigner Session::MakeSigner() const {
  // AWS's own hosts are called SERVICE.REGION.amazonaws.com.
  const std::string& host = login_.url.origin.host;
  const size_t first_dot = host.find('.');
  const bool is_aws = host.ends_with(".amazonaws.com") && std::ranges::count(host, '.') == 3;
  const std::string region = is_aws ? host.substr(first_dot + 1, host.find('.', first_dot + 1) - first_dot - 1)
                                    : Variable("AWS_REGION", Variable("AWS_DEFAULT_REGION"));
  const bool has_keys = !Setting("access_key_id").empty();
  rest::AwsSigner signer{.key_id = has_keys ? Setting("access_key_id") : Variable("AWS_ACCESS_KEY_ID"),
                         .secret_key = has_keys ? Setting("secret_access_key") : Variable("AWS_SECRET_ACCESS_KEY"),
                         .session_token = has_keys ? Setting("session_token") : Variable("AWS_SESSION_TOKEN"),
                         .region = Setting("sigv4_region", region),
                         .service = Setting("sigv4_service", is_aws ? host.substr(0, first_dot) : "execute-api")};
  if (signer.key_id.empty() || signer.secret_key.empty() || signer.region.empty()) {
    throw rest::Error(
        "SigV4 needs an ACCESS_KEY_ID, a SECRET_ACCESS_KEY and a SIGV4_REGION, or AWS's variables for them");
  }
  rest::RequireMaySend({.value = signer.session_token, .scope = login_.options.token.scope}, login_.url, "signature");
  return signer;
}

void Session::Configure(const Config& config) {
  constexpr std::string_view kHeader = "header.";
  for (const auto& [key, value] : config) {
    if (key.starts_with(kHeader)) {
      headers_[key.substr(kHeader.size())] = value;
    }
  }
  // The user's secrets are for the server that the user has named, so only another path on it is followed.
  if (auto url = rest::Url::ParseBase(ValueOf(config, "uri")); url && url->origin == login_.url.origin) {
    login_.url = std::move(*url);
  }
  client_.reset();
}

rest::Options Session::OptionsForOthers() const {
  return {.network = login_.options.network,
          .certificates = login_.options.certificates,
          .timeout = login_.options.timeout};
}

std::string Session::DefaultRegion() const {
  return login_.options.signer ? login_.options.signer->region
                               : Setting("sigv4_region", Variable("AWS_REGION", "us-east-1"));
}

void Session::FetchToken(ObjectStore& store) {
  const auto parsed = rest::Url::Parse(Setting("oauth2_server_uri"));
  if (!parsed) {
    throw rest::Error("OAUTH2_SERVER_URI must be an http:// or https:// URL without user info");
  }
  const rest::Url& url = *parsed;
  const auto scope = std::ranges::find_if(login_.scopes, [&](const rest::Url& each) { return each.Holds(url); });
  rest::Options options = OptionsForOthers();
  options.token.scope = scope == login_.scopes.end() ? std::nullopt : std::optional(*scope);
  options.other_secrets = login_.options.other_secrets;
  rest::RequireMaySend(options.token, url, "client secret");
  rest::Client client({.origin = url.origin, .target = {}}, std::move(options));
  client.AddHeader("Content-Type", "application/x-www-form-urlencoded");
  std::string form = "grant_type=client_credentials";
  for (const auto& [name, value] : {std::pair("client_id", Setting("client_id")),
                                    {"client_secret", Setting("client_secret")},
                                    {"scope", Setting("oauth2_scope", "PRINCIPAL_ROLE:ALL")}}) {
    form.append(value.empty() ? "" : std::string("&").append(name).append("=").append(rest::FormEncode(value)));
  }
  const auto asked = std::chrono::steady_clock::now();
  const rest::Reply reply = client.Post(url.target, form, [&] { store.CheckInterrupt(); });
  if (reply.status != kSuccess) {
    Fail(client, url.Text(), reply, "");
  }
  NamingFile(url.Text(), [&] {
    constexpr double kLongestLife = 1e9;
    constexpr double kShareOfLife = 0.9;  // A token must not expire on its way to the catalog.
    const Json granted = Json::Parse(reply.body);
    login_.options.token.value = granted["access_token"].Text();
    const Json seconds = granted["expires_in"];
    const double life =
        seconds.is_null() || seconds.is_text() ? kLongestLife : std::clamp(seconds.Number(), 0.0, kLongestLife);
    renew_at_ = asked + std::chrono::milliseconds(static_cast<int64_t>(life * kShareOfLife * 1000));
  });
}

std::shared_ptr<rest::Client> Session::CurrentClient(ObjectStore& store, const rest::Client* refused) {
  std::unique_lock lock(mutex_, std::defer_lock);
  while (!lock.try_lock_for(std::chrono::milliseconds(50))) {
    store.CheckInterrupt();
  }
  const bool is_due = login_.options.token.value.empty() || (refused != nullptr && refused == client_.get()) ||
                      (renew_at_ && *renew_at_ <= std::chrono::steady_clock::now());
  if (uses_oauth_ && is_due) {
    FetchToken(store);
    client_.reset();
  }
  if (!client_) {
    auto client = std::make_shared<rest::Client>(login_.url, login_.options);
    for (const auto& [name, value] : headers_) {
      client->AddHeader(name, value);
    }
    client_ = std::move(client);
  }
  return client_;
}

std::optional<Json> Session::Get(ObjectStore& store, const std::string& target, Statuses tolerated) {
  const auto check_interrupt = [&] { store.CheckInterrupt(); };
  auto client = CurrentClient(store);
  rest::Reply reply = client->Get(target, check_interrupt);
  if (uses_oauth_ && (reply.status == kNotLoggedIn || reply.status == kTokenExpired)) {
    client = CurrentClient(store, client.get());
    reply = client->Get(target, check_interrupt);
  }
  if (std::ranges::count(tolerated, reply.status) > 0) {
    return std::nullopt;
  }
  if (reply.status != kSuccess) {
    const bool is_anonymous = reply.status == kNotLoggedIn && !client->has_token() && !login_.options.signer;
    Fail(*client, client->Redact(UrlOf(target)), reply,
         is_anonymous ? " (no token was sent: give TOKEN, CLIENT_SECRET or SECRET, or make a secret with SCOPE '" +
                            UrlOf("") + "')"
                      : "");
  }
  return NamingFile(UrlOf(target), [&] { return Json::Parse(reply.body); });
}

}  // namespace winnow::iceberg
