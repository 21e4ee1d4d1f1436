#pragma once

#include <chrono>
#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "encoding/json.hpp"
#include "formats/table_format.hpp"

namespace winnow::iceberg {

/// A server's settings, as text.
using Config = std::map<std::string, std::string>;

/// Adds the members of a JSON object. As in Java, a null one removes what was there.
void MergeConfig(const Json& object, Config& config);
std::string ValueOf(const Config& config, const std::string& key, const std::string& otherwise = "");

/// Makes requests to a REST catalog under the user's login: a bearer token, OAuth's client credentials, or AWS's keys.
/// Requests are thread-safe, and throw a `FileError` that names their URL.
class Session {
 public:
  using Statuses = std::initializer_list<int>;

  explicit Session(CatalogLogin login);

  /// Takes the headers and the URL from the server's configuration. No request may be under way.
  void Configure(const Config& config);

  /// Returns the reply to a GET, or nothing if its status is among those `tolerated`.
  std::optional<Json> Get(ObjectStore& store, const std::string& target, Statuses tolerated = {});

  std::string UrlOf(const std::string& target) const { return login_.url.Text() + target; }
  /// Returns the options for another server, with none of the catalog's secrets.
  rest::Options OptionsForOthers() const;
  /// Returns the region of a bucket for which the catalog names none.
  std::string DefaultRegion() const;

 private:
  /// Returns the client, with a new token if that is due, or if `refused` is the client that it has.
  std::shared_ptr<rest::Client> CurrentClient(ObjectStore& store, const rest::Client* refused = nullptr);
  void FetchToken(ObjectStore& store);
  std::string Setting(const char* name, const std::string& otherwise = "") const;
  rest::AwsSigner MakeSigner() const;

  CatalogLogin login_;
  bool uses_oauth_ = false;
  rest::Headers headers_;

  std::timed_mutex mutex_;  ///< Guards the members below, and the token in `login_`.
  std::shared_ptr<rest::Client> client_;
  std::optional<std::chrono::steady_clock::time_point> renew_at_;
};

}  // namespace winnow::iceberg
