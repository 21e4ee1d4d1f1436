#include "jni/hadoop_store.hpp"

#include <chrono>

#include "io/local_file.hpp"
#include "io/local_folder.hpp"

namespace winnow::jni {
namespace {

constexpr int64_t kNanosPerMilli = 1'000'000;

/// A file that is read through Hadoop. It holds no stream: Store.scala keeps a few open, until the task ends.
class HadoopFile final : public InputFile {
 public:
  HadoopFile(JavaObject host, std::string path, FileVersion version)
      : host_(std::move(host)), path_(std::move(path)), version_(std::move(version)) {}

  uint64_t size() const override { return version_.size; }
  uint64_t request_cost() const override { return kRemoteRequestCost; }

  void Read(ByteRange range, uint8_t* out) override {
    MessageWriter call;
    call.Text(path_).Number(version_.size).Number(HadoopStore::MillisOf(version_));
    host_.Call("read", call.Number(range.offset).Number(range.size).Address(out));
  }

 private:
  JavaObject host_;
  std::string path_;
  FileVersion version_;
};

}  // namespace

FileVersion HadoopStore::ReadVersion(MessageReader& in) {
  // A store may stamp files in whole seconds, by a clock of its own, so a recent file could change again and keep its
  // time. Only an older file is cacheable, and the margin allows for skew. A file with no time is never cacheable.
  constexpr std::chrono::seconds kMinCacheableAge{10};
  FileVersion version{.size = in.Size(), .modified_nanos = in.Number() * kNanosPerMilli, .store_tag = in.Text()};
  std::erase(version.store_tag, '"');
  version.tag = version.store_tag;
  const std::chrono::nanoseconds modified(version.modified_nanos);
  version.is_cacheable =
      modified.count() > 0 && modified + kMinCacheableAge < std::chrono::system_clock::now().time_since_epoch();
  return version;
}

FileVersion HadoopStore::AsSeenByUser(FileVersion version) {
  if (!credentials_) {
    credentials_ = MessageReader(host_.Call("credentials")).Number();
  }
  version.credentials = *credentials_;
  return version;
}

int64_t HadoopStore::MillisOf(const FileVersion& version) { return version.modified_nanos / kNanosPerMilli; }

bool HadoopStore::Ask(const char* question, const std::string& path) const {
  return MessageReader(host_.Call(question, MessageWriter().Text(path))).Flag();
}

bool HadoopStore::Exists(const std::string& file) {
  return IsLocal(file) ? LocalFileExists(file) : Ask("exists", file);
}

std::vector<std::string> HadoopStore::List(const std::string& folder) {
  if (IsLocal(folder)) {
    return ListLocalFolder(folder);
  }
  std::vector<std::string> names;
  for (ListedFile& file : ListAfter(folder, "")) {
    names.push_back(std::move(file.name));
  }
  return names;
}

std::vector<ListedFile> HadoopStore::ListAfter(const std::string& folder, const std::string& name) {
  if (IsLocal(folder)) {
    return ObjectStore::ListAfter(folder, name);
  }
  const std::string reply = host_.Call("list", MessageWriter().Text(folder));
  MessageReader in(reply);
  auto files = in.List([&] {
    std::string each = in.Text();
    const FileVersion version = AsSeenByUser(ReadVersion(in));
    return ListedFile{.name = std::move(each), .version = version, .modified_millis = MillisOf(version)};
  });
  std::erase_if(files, [&](const ListedFile& file) { return file.name <= name; });
  return files;
}

FileVersion HadoopStore::Version(const std::string& file) {
  if (IsLocal(file)) {
    return LocalFileVersion(file);
  }
  const std::string reply = host_.Call("version", MessageWriter().Text(file));
  MessageReader in(reply);
  return AsSeenByUser(ReadVersion(in));
}

std::unique_ptr<InputFile> HadoopStore::Open(const std::string& file, const FileVersion& version) {
  return IsLocal(file) ? OpenLocalFile(file, version) : std::make_unique<HadoopFile>(host_, file, version);
}

int64_t HadoopStore::OffsetAt(int64_t instant) {
  return MessageReader(host_.Call("offsetAt", MessageWriter().Number(instant))).Number();
}

}  // namespace winnow::jni
