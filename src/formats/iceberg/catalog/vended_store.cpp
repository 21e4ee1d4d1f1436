#include "formats/iceberg/catalog/vended_store.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <utility>

#include "formats/iceberg/metadata/pinned_table.hpp"
#include "rest/error.hpp"

namespace winnow::iceberg {
namespace {

constexpr std::string_view kScheme = "s3://";
constexpr int kWhole = 200;
constexpr int kPartial = 206;
constexpr int kBadToken = 400;
constexpr int kForbidden = 403;
/// A reply is held in memory beside the caller's buffer, so a larger read takes several requests.
constexpr uint64_t kBytesPerRequest = uint64_t{32} << 20;

/// Returns the size of the whole object.
uint64_t SizeIn(const rest::Reply& reply) {
  const std::string range = reply.Header("content-range");
  uint64_t size = reply.body.size();
  if (reply.status == kPartial) {
    std::from_chars(range.data() + (range.rfind('/') + 1), range.data() + range.size(), size);
  }
  return size;
}

/// Returns S3's name for an error, such as `NoSuchKey`. The rest of its reply repeats the request, keys and all.
std::string CodeIn(const rest::Reply& reply) {
  constexpr std::string_view kTag = "<Code>";
  constexpr size_t kLongest = 64;
  const size_t tag = reply.body.find(kTag);
  const std::string rest = tag == std::string::npos ? "" : reply.body.substr(tag + kTag.size(), kLongest);
  return rest.find('<') == std::string::npos ? "" : ' ' + rest.substr(0, rest.find('<'));
}

class VendedFile final : public InputFile {
 public:
  VendedFile(VendedKeys& keys, ObjectStore& host, std::string path, FileVersion version)
      : keys_(keys), host_(host), path_(std::move(path)), version_(std::move(version)) {}

  uint64_t size() const override { return version_.size; }
  uint64_t request_cost() const override { return kRemoteRequestCost; }

  void Read(ByteRange range, uint8_t* out) override {
    for (uint64_t done = 0; done < range.size; done += kBytesPerRequest) {
      const ByteRange part{.offset = range.offset + done, .size = std::min(kBytesPerRequest, range.size - done)};
      const rest::Reply reply = keys_.Get(host_, path_, part);
      if (!version_.is_assumed && reply.Header("etag") != version_.tag) {
        throw FileChanged(path_);
      }
      if (SizeIn(reply) != version_.size || (reply.status == kPartial && reply.body.size() != part.size)) {
        throw FileError(FileError::Kind::kMalformed, path_, "it has another size than its table's metadata says");
      }
      std::ranges::copy(std::string_view(reply.body).substr(reply.status == kWhole ? part.offset : 0, part.size),
                        out + done);
    }
  }

 private:
  VendedKeys& keys_;
  ObjectStore& host_;
  std::string path_;
  FileVersion version_;
};

/// A catalog names the metadata, which names all other files. So only reads need the keys, and no listing does.
class VendedStore final : public ObjectStore {
 public:
  VendedStore(std::shared_ptr<VendedKeys> keys, ObjectStore& host) : keys_(std::move(keys)), host_(host) {}

  FileVersion Version(const std::string& file) override {
    if (!Takes(file)) {
      return host_.Version(file);
    }
    const rest::Reply reply = keys_->Get(host_, file, {.size = 1});
    const std::string tag = reply.Header("etag");
    return {.size = SizeIn(reply), .tag = tag, .credentials = keys_->owner(), .is_cacheable = tag.starts_with('"')};
  }

  FileVersion AssumeVersion(const std::string& file, uint64_t size, const std::string& table_id) override {
    if (!Takes(file)) {
      return host_.AssumeVersion(file, size, table_id);
    }
    return {.size = size,
            .tag = std::to_string(size) + '-' + table_id,
            .credentials = keys_->owner(),
            .is_cacheable = !table_id.empty(),
            .is_assumed = true};
  }

  std::unique_ptr<InputFile> Open(const std::string& file, const FileVersion& version) override {
    return Takes(file) ? host_.WithCache(file, version, std::make_unique<VendedFile>(*keys_, host_, file, version))
                       : host_.Open(file, version);
  }

  bool Exists(const std::string& file) override { return host_.Exists(file); }
  bool IsFolder(const std::string& path) override { return host_.IsFolder(path); }
  std::vector<std::string> List(const std::string& folder) override { return host_.List(folder); }
  ManifestCache& manifests() override { return host_.manifests(); }
  void CheckInterrupt() override { host_.CheckInterrupt(); }
  int64_t OffsetAt(int64_t instant) override { return host_.OffsetAt(instant); }

 private:
  bool Takes(const std::string& file) {
    if (!keys_->Serves(file)) {
      return false;
    }
    host_.RequireAccess(file);
    return true;
  }

  std::shared_ptr<VendedKeys> keys_;
  ObjectStore& host_;
};

}  // namespace

VendedKeys::VendedKeys(std::shared_ptr<const Session> session, Config defaults, const Json& loaded, Reload reload,
                       uint64_t owner)
    : session_(std::move(session)), defaults_(std::move(defaults)), reload_(std::move(reload)), owner_(owner) {
  Take(loaded);
}

void VendedKeys::Take(const Json& loaded) {
  std::map<std::string, Config> by_prefix;
  Config& common = by_prefix[""] = defaults_;
  MergeConfig(loaded["config"], common);
  for (const Json& credential : loaded["storage-credentials"].Items()) {
    Config own = common;
    own.erase("s3.session-token");  // It belongs to other keys.
    MergeConfig(credential["config"], own);
    std::string prefix = credential["prefix"].Text();
    prefix = NormalizePath(prefix) + (prefix.ends_with('/') ? "/" : "");
    by_prefix[prefix == "s3:/" ? "s3" : prefix] = std::move(own);
  }
  std::erase_if(by_prefix, [](const auto& entry) { return ValueOf(entry.second, "s3.access-key-id").empty(); });
  by_prefix_ = std::move(by_prefix);
  buckets_.clear();
}

/// Of the prefixes that a path has, the longest sorts last.
const std::pair<const std::string, Config>* VendedKeys::FindKeys(const std::string& path) const {
  const std::string plain = NormalizePath(path);
  for (const auto& entry : by_prefix_ | std::views::reverse) {
    if (plain.starts_with(kScheme) && plain.starts_with(entry.first)) {
      return &entry;
    }
  }
  return nullptr;
}

bool VendedKeys::Serves(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  return FindKeys(path) != nullptr;
}

std::unique_ptr<ObjectStore> VendedKeys::Wrap(ObjectStore& host) {
  return std::make_unique<VendedStore>(shared_from_this(), host);
}

VendedKeys::Bucket VendedKeys::Connect(const std::string& bucket, const Config& keys) const {
  const std::string region = ValueOf(keys, "client.region", ValueOf(keys, "s3.region", session_->DefaultRegion()));
  const std::string endpoint = ValueOf(keys, "s3.endpoint");
  rest::Url url = rest::RequireBaseUrl(endpoint.empty() ? "https://s3." + rest::PercentEncode(region) + ".amazonaws.com"
                                                        : endpoint);
  // A certificate's wildcard covers no bucket with a dot, and a store other than AWS's seldom has a host for each.
  const bool is_own_host = ValueOf(keys, "s3.path-style-access", endpoint.empty() ? "false" : "true") == "false" &&
                           bucket.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos &&
                           url.origin.host.find_first_not_of("0123456789.") != std::string::npos &&
                           !url.origin.IsLoopback();
  rest::Options options = session_->OptionsForOthers();
  if (url.origin.host.ends_with(".amazonaws.com")) {
    options.certificates.reset();  // The user's own authority is for the user's own servers.
  }
  url.origin.host.insert(0, is_own_host ? bucket + '.' : "");
  options.signer = {.key_id = ValueOf(keys, "s3.access-key-id"),
                    .secret_key = ValueOf(keys, "s3.secret-access-key"),
                    .session_token = ValueOf(keys, "s3.session-token"),
                    .region = region,
                    .service = "s3"};
  return {.client = std::make_shared<rest::Client>(std::move(url), std::move(options)),
          .prefix = is_own_host ? "" : '/' + rest::PercentEncode(bucket)};
}

VendedKeys::Bucket VendedKeys::BucketOf(ObjectStore& host, const std::string& path, const rest::Client* refused) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::any_of(buckets_, [&](const auto& entry) { return entry.second.client.get() == refused; })) {
    NamingFile(path, [&] { Take(reload_(host)); });
  }
  const auto* keys = FindKeys(path);
  if (keys == nullptr) {
    throw FileError(FileError::Kind::kUnreadable, path, "the catalog no longer gives keys for it");
  }
  const size_t start = path.find("://") + 3;
  const std::pair name(keys->first, path.substr(start, path.find('/', start) - start));
  const auto known = buckets_.find(name);
  return known != buckets_.end() ? known->second : buckets_[name] = Connect(name.second, keys->second);
}

rest::Reply VendedKeys::Get(ObjectStore& host, const std::string& path, ByteRange range) {
  const size_t slash = std::min(path.find('/', path.find("://") + 3), path.size());
  const rest::Headers headers{
      {"Range", "bytes=" + std::to_string(range.offset) + '-' + std::to_string(range.end() - 1)}};
  try {
    Bucket bucket;
    rest::Reply reply;
    for (int attempt = 0; attempt < 2 && (attempt == 0 || reply.status == kBadToken || reply.status == kForbidden);
         ++attempt) {
      bucket = BucketOf(host, path, bucket.client.get());
      reply = bucket.client->Get(
          bucket.prefix + rest::PercentEncode(path.substr(slash), "/"), [&] { host.CheckInterrupt(); }, headers);
    }
    if (reply.status != kWhole && reply.status != kPartial) {
      throw rest::Error("the store answered HTTP " + std::to_string(reply.status) +
                        bucket.client->Redact(CodeIn(reply)));
    }
    return reply;
  } catch (const rest::Error& error) {
    throw FileError(FileError::Kind::kUnreadable, path, error.what());
  }
}

}  // namespace winnow::iceberg
