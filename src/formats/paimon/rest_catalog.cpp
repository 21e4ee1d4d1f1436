#include "formats/paimon/rest_catalog.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "encoding/json_builder.hpp"

namespace winnow::paimon {
namespace {

constexpr int kOk = 200;
constexpr int kBadRequest = 400;
constexpr int kUnauthorized = 401;
constexpr int kNotFound = 404;
constexpr int kWrongMethod = 405;
constexpr int kNotImplemented = 501;
/// Ends the listing if a faulty server hands out new page tokens for ever.
constexpr size_t kMaxPages = 1'000'000;

std::string MessageOf(const rest::Reply& reply) {
  try {
    return Json::Parse(reply.body)["message"].MaybeText().value_or("");
  } catch (const FormatError&) {
    return "";
  }
}

/// As in Java, an override replaces a default, and a null one removes it.
std::map<std::string, std::string> MergeConfig(const Json& config) {
  std::map<std::string, std::string> merged;
  for (const char* part : {"defaults", "overrides"}) {
    for (const auto& [key, value] : config[part].Members()) {
      if (value.is_null()) {
        merged.erase(key);
      } else {
        merged[key] = value.is_text() ? value.Text() : value.Dump();
      }
    }
  }
  return merged;
}

}  // namespace

RestCatalog::RestCatalog(ObjectStore& store, const rest::Url& url, const std::string& warehouse, rest::Options options)
    : url_(url.Text()), client_(url, std::move(options)) {
  constexpr std::string_view kHeader = "header.";
  const std::string target = "/v1/config" + (warehouse.empty() ? "" : "?warehouse=" + rest::FormEncode(warehouse));
  const Json config = Call(store, target, {}).value_or(Json());
  // As in Java, a `uri` or a `token` in the server's configuration changes nothing.
  for (const auto& [key, value] : NamingFile(Shown(target), [&] { return MergeConfig(config); })) {
    if (key == "prefix") {
      root_.append("/").append(rest::FormEncode(value));
    } else if (key.starts_with(kHeader)) {
      client_.AddHeader(key.substr(kHeader.size()), value);
    }
  }
}

std::optional<Json> RestCatalog::Call(ObjectStore& store, const std::string& target, Statuses tolerated,
                                      const std::string& body) {
  const auto check_interrupt = [&] { store.CheckInterrupt(); };
  const rest::Reply reply =
      body.empty() ? client_.Get(target, check_interrupt) : client_.Post(target, body, check_interrupt);
  if (std::ranges::count(tolerated, reply.status) > 0) {
    return std::nullopt;
  }
  if (reply.status != kOk) {
    std::string cause = "the catalog answered HTTP " + std::to_string(reply.status);
    if (const std::string message = MessageOf(reply); !message.empty()) {
      cause += ": " + client_.Redact(message);
    }
    if (reply.status == kUnauthorized && !client_.has_token()) {
      cause += " (no token was sent: give TOKEN or SECRET, or make a secret with SCOPE '" + url_ + "')";
    }
    throw FileError(FileError::Kind::kUnreadable, Shown(target), cause);
  }
  return NamingFile(Shown(target), [&] { return Json::Parse(reply.body); });
}

std::optional<std::vector<Json>> RestCatalog::ListAll(ObjectStore& store, const std::string& target, const char* items,
                                                      Statuses tolerated) {
  std::vector<Json> all;
  std::set<std::string> tokens;
  for (std::string token;;) {
    const std::string page_target =
        token.empty() ? target.substr(0, target.size() - 1) : target + "pageToken=" + rest::FormEncode(token);
    const auto page = Call(store, page_target, token.empty() ? tolerated : Statuses());
    if (!page) {
      return std::nullopt;
    }
    NamingFile(Shown(page_target), [&] {
      std::ranges::move((*page)[items].Items(), std::back_inserter(all));
      token = (*page)["nextPageToken"].MaybeText().value_or("");
      Require(tokens.insert(token).second && tokens.size() < kMaxPages, "the catalog's pages never end");
    });
    if (token.empty()) {
      return all;
    }
  }
}

std::vector<std::string> RestCatalog::Names(ObjectStore& store, const std::string& route, const char* items) {
  const std::vector<Json> listed = ListAll(store, route + "?", items, {}).value_or(std::vector<Json>());
  std::vector<std::string> names(listed.size());
  NamingFile(Shown(route), [&] { std::ranges::transform(listed, names.begin(), &Json::Text); });
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> RestCatalog::Databases(ObjectStore& store) {
  return Names(store, root_ + "/databases", "databases");
}

std::vector<std::string> RestCatalog::Tables(ObjectStore& store, const std::string& database) {
  return Names(store, root_ + "/databases/" + rest::FormEncode(database) + "/tables", "tables");
}

std::shared_ptr<const TableSnapshot> RestCatalog::Open(ObjectStore& store, const std::string& database,
                                                       const TableName& name, const TimeTravel& travel) {
  const bool is_main = name.branch.empty() || name.branch == "main";
  const std::string route = root_ + "/databases/" + rest::FormEncode(database) + "/tables/" +
                            rest::FormEncode(is_main ? name.table : name.table + "$branch_" + name.branch);
  const auto table = Call(store, route, {kNotFound});
  if (!table) {
    return nullptr;
  }
  return ToSnapshot(NamingFile(Shown(route), [&] {
    TableFolder folder((*table)["path"].Text(), name.branch);
    Schema schema = Schema::Parse((*table)["schema"]);
    if (!std::holds_alternative<std::monostate>(travel)) {
      PinnedTable earlier = PinnedTable::Open(store, std::move(folder), travel);
      earlier.schema.options = std::move(schema.options);  // The catalog may add some that the folder lacks.
      return earlier;
    }
    // A catalog may commit a snapshot before its file is written, or without one.
    const auto latest = Call(store, route + "/snapshot", {kNotFound, kNotImplemented});
    const Json json = latest.value_or(Json())["snapshot"]["snapshot"];
    auto snapshot = json.is_null() ? folder.Find(store, travel) : Snapshot::Parse(json, Shown(route + "/snapshot"));
    const bool is_outdated =
        snapshot && snapshot->schema_id > (*table)["schemaId"].MaybeInteger().value_or(snapshot->schema_id);
    if (is_outdated) {
      for (auto& [option, value] : std::exchange(schema, folder.ReadSchema(store, snapshot->schema_id)).options) {
        schema.options[option] = std::move(value);
      }
    }
    return PinnedTable{.folder = std::move(folder),
                       .snapshot = std::move(snapshot),
                       .schema = std::move(schema),
                       .listed = PinnedTable::Listed{.catalog = shared_from_this(), .route = route}};
  }));
}

bool RestCatalog::ListsPartitions(ObjectStore& store, const std::string& route) {
  return Call(store, route + "/partitions?maxResults=1", {kNotFound, kWrongMethod, kNotImplemented}).has_value();
}

std::optional<std::vector<Json>> RestCatalog::Partitions(ObjectStore& store, const std::string& route,
                                                         const std::string& prefix) {
  if (prefix.empty()) {
    return ListAll(store, route + "/partitions?", "partitions", {kNotFound, kWrongMethod, kNotImplemented});
  }
  return ListAll(store, route + "/partitions?partitionNamePattern=" + rest::FormEncode(prefix + "%") + "&",
                 "partitions", {kBadRequest, kNotFound, kWrongMethod, kNotImplemented});
}

std::optional<std::vector<Json>> RestCatalog::PartitionsByName(ObjectStore& store, const std::string& route,
                                                               const std::vector<PartitionSpec>& specs) {
  if (specs.empty()) {
    return std::vector<Json>();
  }
  JsonBuilder json;
  const auto to_object = [&](const PartitionSpec& spec) {
    std::vector<JsonBuilder::Member> members;
    for (const auto& [key, value] : spec) {
      members.emplace_back(key, json.Text(value));
    }
    return json.Object(members);
  };
  const std::string body = JsonBuilder::Write(json.Object({{"specs", json.List(specs, to_object)}}));
  const std::string target = route + "/partitions/list-by-names";
  const auto reply = Call(store, target, {kBadRequest, kNotFound, kWrongMethod, kNotImplemented}, body);
  if (!reply || ((*reply)["nextPageToken"].is_text() && !(*reply)["nextPageToken"].Text().empty())) {
    return std::nullopt;  // The route takes no page token.
  }
  return NamingFile(Shown(target), [&] { return (*reply)["partitions"].Items(); });
}

}  // namespace winnow::paimon
