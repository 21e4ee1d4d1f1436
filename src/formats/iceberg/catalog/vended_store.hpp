#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "formats/iceberg/catalog/session.hpp"

namespace winnow::iceberg {

/// The S3 keys that a catalog has handed out for one table. The host never sees them, so they can't reach a plan, a
/// secret or another table: Winnow makes the requests itself. Thread-safe.
class VendedKeys : public std::enable_shared_from_this<VendedKeys> {
 public:
  /// Asks the catalog for the table again, and returns its reply.
  using Reload = std::function<Json(ObjectStore& store)>;

  /// `loaded` is the catalog's reply for the table. `owner` stands for the catalog's login and the table in the caches,
  /// since the keys themselves change with each reply.
  VendedKeys(std::shared_ptr<const Session> session, Config defaults, const Json& loaded, Reload reload,
             uint64_t owner);

  /// Whether there are keys for this path.
  bool Serves(const std::string& path);
  /// Returns a store that reads the paths which have keys, and leaves all else to `host`.
  std::unique_ptr<ObjectStore> Wrap(ObjectStore& host);

  /// Requests a range of an object, with new keys if these have expired. Throws a `FileError` if that fails.
  rest::Reply Get(ObjectStore& host, const std::string& path, ByteRange range);
  uint64_t owner() const { return owner_; }

 private:
  /// A connection to one bucket, and what goes before an object's key in its requests.
  struct Bucket {
    std::shared_ptr<rest::Client> client;
    std::string prefix;
  };

  void Take(const Json& loaded);
  const std::pair<const std::string, Config>* FindKeys(const std::string& path) const;
  /// Renews the keys first if `refused` is the client that it has.
  Bucket BucketOf(ObjectStore& host, const std::string& path, const rest::Client* refused);
  Bucket Connect(const std::string& bucket, const Config& keys) const;

  std::shared_ptr<const Session> session_;
  Config defaults_;
  Reload reload_;
  uint64_t owner_;

  std::mutex mutex_;
  std::map<std::string, Config> by_prefix_;
  std::map<std::pair<std::string, std::string>, Bucket> buckets_;  ///< By the prefix of their keys, and their name.
};

}  // namespace winnow::iceberg
