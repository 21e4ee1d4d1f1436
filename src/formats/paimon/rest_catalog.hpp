#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/paimon/paimon_format.hpp"
#include "rest/client.hpp"

namespace winnow::paimon {

/// Names a partition by each of its keys' names and values.
using PartitionSpec = std::vector<std::pair<std::string, std::string>>;

/// A client of Paimon's REST catalog. Its errors name the URL, and never hold the token.
class RestCatalog final : public Catalog, public std::enable_shared_from_this<RestCatalog> {
 public:
  /// Asks the server for its configuration.
  RestCatalog(ObjectStore& store, const rest::Url& url, const std::string& warehouse, rest::Options options);

  const std::string& url() const { return url_; }

  std::vector<std::string> Databases(ObjectStore& store) override;
  std::vector<std::string> Tables(ObjectStore& store, const std::string& database) override;
  std::shared_ptr<const TableSnapshot> Open(ObjectStore& store, const std::string& database, const TableName& name,
                                            const TimeTravel& travel) override;

  /// Whether the server lists the partitions of the table at `route`.
  bool ListsPartitions(ObjectStore& store, const std::string& route);

  // These give nothing if the server lacks the route.

  /// Returns the partitions whose names start with `prefix`.
  std::optional<std::vector<Json>> Partitions(ObjectStore& store, const std::string& route, const std::string& prefix);
  std::optional<std::vector<Json>> PartitionsByName(ObjectStore& store, const std::string& route,
                                                    const std::vector<PartitionSpec>& specs);

 private:
  using Statuses = std::initializer_list<int>;

  /// Sends a GET, or with a `body` a POST. Gives nothing for a status that is `tolerated`.
  std::optional<Json> Call(ObjectStore& store, const std::string& target, Statuses tolerated,
                           const std::string& body = "");
  /// Returns the `items` of all pages. `target` ends in `?` or `&`.
  std::optional<std::vector<Json>> ListAll(ObjectStore& store, const std::string& target, const char* items,
                                           Statuses tolerated);
  std::vector<std::string> Names(ObjectStore& store, const std::string& route, const char* items);
  /// Returns a target's URL for an error, without the token. A target may hold a server's words, such as a page token.
  std::string Shown(const std::string& target) const { return client_.Redact(url_ + target); }

  std::string url_;
  rest::Client client_;
  std::string root_ = "/v1";
};

}  // namespace winnow::paimon
