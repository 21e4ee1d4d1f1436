#include "formats/iceberg/catalog/rest_catalog.hpp"

#include <algorithm>
#include <deque>
#include <random>
#include <set>
#include <utility>

#include "formats/iceberg/catalog/vended_store.hpp"
#include "formats/iceberg/iceberg_format.hpp"
#include "formats/iceberg/metadata/pinned_table.hpp"

namespace winnow::iceberg {
namespace {

using Namespace = std::vector<std::string>;

constexpr int kBadRequest = 400;
constexpr int kNotAllowed = 403;
constexpr int kNotFound = 404;
constexpr int kWrongMethod = 405;
constexpr int kUnsupported = 406;
constexpr int kNotImplemented = 501;
constexpr const char* kPageSize = "1000";
// These end a listing if a faulty server makes up new pages or namespaces for ever.
constexpr size_t kMaxPagesOfListing = 100'000;
constexpr size_t kMaxLevels = 32;

std::string Join(const Namespace& parts, const std::string& separator, bool is_encoded) {
  std::string text;
  for (const std::string& part : parts) {
    text.append(&part == parts.data() ? "" : separator).append(is_encoded ? rest::PercentEncode(part) : part);
  }
  return text;
}

class RestCatalog final : public Catalog {
 public:
  RestCatalog(ObjectStore& store, CatalogLogin login) {
    const std::string target =
        "/v1/config" + (login.warehouse.empty() ? "" : "?warehouse=" + rest::PercentEncode(login.warehouse));
    takes_keys_ = FoldName(ValueOf(login.settings, "access_delegation_mode")) != "none";
    session_ = std::make_shared<Session>(std::move(login));
    const Json reply = session_->Get(store, target).value_or(Json());
    NamingFile(session_->UrlOf(target), [&] {
      MergeConfig(reply["defaults"], config_);
      MergeConfig(reply["overrides"], config_);
    });
    session_->Configure(config_);
    // Both come encoded, and a prefix may have several segments.
    const std::string prefix = ValueOf(config_, "prefix");
    root_ = "/v1" + (prefix.empty() ? "" : '/' + rest::PercentEncode(prefix, "/%:=@,+"));
    root_.erase(root_.find_last_not_of('/') + 1);
    separator_ = rest::PercentEncode(ValueOf(config_, "namespace-separator", "%1F"), "%");
  }

  std::vector<std::string> Databases(ObjectStore& store) override {
    std::map<std::string, Namespace> found;
    for (std::deque<Namespace> parents{{}}; !parents.empty(); parents.pop_front()) {
      for (Namespace& child : ListChildren(store, parents.front())) {
        if (found.emplace(Join(child, ".", /*is_encoded=*/false), child).second && child.size() < kMaxLevels) {
          parents.push_back(std::move(child));
        }
      }
    }
    std::vector<std::string> names(found.size());
    std::ranges::transform(found, names.begin(), [](const auto& entry) { return entry.first; });
    const std::scoped_lock lock(mutex_);
    listed_.merge(found);
    return names;
  }

  bool SurelyHas(ObjectStore& store, const std::string& database) override {
    return IsSegment(database) && Probe(store, RouteOf(database));
  }

  std::vector<std::string> Tables(ObjectStore& store, const std::string& database) override {
    const std::string route = RouteOf(database) + "/tables";
    std::vector<std::string> names;
    for (const Json& table : ListAll(store, route + '?', "identifiers", {kNotAllowed, kNotFound})) {
      names.push_back(NamingFile(session_->UrlOf(route), [&] { return table["name"].Text(); }));
    }
    std::ranges::sort(names);
    return names;
  }

  std::shared_ptr<const TableSnapshot> Open(ObjectStore& store, const std::string& database, const TableName& name,
                                            const TimeTravel& travel) override {
    if (!IsSegment(name.table)) {
      return nullptr;
    }
    const std::string route = RouteOf(database) + "/tables/" + rest::PercentEncode(name.table);
    const std::string url = session_->UrlOf(route);
    const auto loaded = session_->Get(store, route, {kNotFound});
    if (!loaded) {
      if (Probe(store, RouteOf(database) + "/views/" + rest::PercentEncode(name.table))) {
        throw FileError(FileError::Kind::kMalformed, url, "it is an Iceberg view, which Winnow doesn't read");
      }
      return nullptr;
    }
    return ToSnapshot(NamingFile(url, [&] {
      const auto metadata = std::make_shared<const TableMetadata>((*loaded)["metadata"]);
      return PinnedTable{.metadata = metadata,
                         .version = metadata->Choose(travel, name.branch),
                         .source = url,
                         .origin = url + '\0' + std::to_string(identity_),
                         .folder = metadata->location(),
                         .branch = name.branch == "main" ? "" : name.branch,
                         .with_keys = TakeKeys(route, *loaded, metadata->location())};
    }));
  }

 private:
  /// A server would read these as steps in its path.
  static bool IsSegment(const std::string& name) { return name.find_first_not_of('.') != std::string::npos; }

  std::string RouteOf(const std::string& database) {
    Namespace parts{""};
    for (const char character : database) {
      character == '.' ? parts.emplace_back() : parts.back() += character;
    }
    // Only a listing shows whether a dot is within a name.
    const std::scoped_lock lock(mutex_);
    const auto known = listed_.find(database);
    return root_ + "/namespaces/" +
           Join(known == listed_.end() ? parts : known->second, separator_, /*is_encoded=*/true);
  }

  /// Whether something is there. Servers refuse a route that they lack in many ways.
  bool Probe(ObjectStore& store, const std::string& route) {
    return session_
        ->Get(store, route, {kBadRequest, kNotAllowed, kNotFound, kWrongMethod, kUnsupported, kNotImplemented})
        .has_value();
  }

  /// `target` ends with the '?' or '&' that the next parameter needs.
  std::vector<Json> ListAll(ObjectStore& store, const std::string& target, const char* items,
                            Session::Statuses tolerated) {
    std::vector<Json> all;
    std::set<std::string> tokens;
    std::string token;
    do {
      const std::string page_target = target + "pageSize=" + kPageSize + "&pageToken=" + rest::PercentEncode(token);
      const Json page =
          session_->Get(store, page_target, token.empty() ? tolerated : Session::Statuses()).value_or(Json());
      NamingFile(session_->UrlOf(page_target), [&] {
        std::ranges::move(page[items].Items(), std::back_inserter(all));
        token = page["next-page-token"].MaybeText().value_or("");
        Require(tokens.insert(token).second && tokens.size() < kMaxPagesOfListing, "the catalog's pages never end");
      });
    } while (!token.empty());
    return all;
  }

  std::vector<Namespace> ListChildren(ObjectStore& store, const Namespace& parent) {
    const std::string route = root_ + "/namespaces?";
    // A catalog that has only one level may refuse a parent, or ignore it.
    const std::vector<Json> listed =
        parent.empty() ? ListAll(store, route, "namespaces", {})
                       : ListAll(store, route + "parent=" + Join(parent, separator_, /*is_encoded=*/true) + '&',
                                 "namespaces", {kBadRequest, kNotAllowed, kNotFound, kUnsupported, kNotImplemented});
    std::vector<Namespace> children;
    for (const Json& json : listed) {
      Namespace child = NamingFile(session_->UrlOf(route), [&] { return json.Texts(); });
      if (child.size() > parent.size() && std::equal(parent.begin(), parent.end(), child.begin())) {
        children.push_back(std::move(child));
      }
    }
    return children;
  }

  PinnedTable::WithKeys TakeKeys(const std::string& route, const Json& loaded, const std::string& location) const {
    Config config = config_;
    MergeConfig(loaded["config"], config);
    if (FoldName(ValueOf(config, "scan-planning-mode")) == "server") {
      Refuse("scan-planning-mode = server");
    }
    if (!takes_keys_) {
      return {};
    }
    const auto reload = [session = session_, route](ObjectStore& store) {
      return session->Get(store, route + "?snapshots=refs").value_or(Json());
    };
    const auto keys =
        std::make_shared<VendedKeys>(session_, config_, loaded, reload, identity_ ^ std::hash<std::string>()(route));
    if (FoldName(ValueOf(config, "s3.remote-signing-enabled")) == "true" && !keys->Serves(location + "/metadata")) {
      Refuse("remote signing. To use your own keys, attach with ACCESS_DELEGATION_MODE 'none'");
    }
    return [keys](ObjectStore& host) { return keys->Wrap(host); };
  }

  std::shared_ptr<Session> session_;
  Config config_;
  std::string root_;
  std::string separator_;
  bool takes_keys_ = true;
  /// Tells this ATTACH from all others, so that nothing which is cached under its login serves another.
  uint64_t identity_ = uint64_t{std::random_device()()} << 32 | std::random_device()();

  std::mutex mutex_;
  std::map<std::string, Namespace> listed_;
};

}  // namespace

std::vector<TableFormat::CatalogOption> RestCatalogOptions() {
  return {{.name = "authorization_type"},
          {.name = "access_delegation_mode"},
          {.name = "client_id"},
          {.name = "client_secret", .is_secret = true},
          {.name = "oauth2_server_uri", .is_destination = true},
          {.name = "oauth2_scope"},
          {.name = "access_key_id"},
          {.name = "secret_access_key", .is_secret = true},
          {.name = "session_token", .is_secret = true},
          {.name = "sigv4_region"},
          {.name = "sigv4_service"}};
}

std::shared_ptr<Catalog> ConnectToRestCatalog(ObjectStore& store, CatalogLogin login) {
  return std::make_shared<RestCatalog>(store, std::move(login));
}

}  // namespace winnow::iceberg
