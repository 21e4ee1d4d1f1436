#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/object_store.hpp"
#include "jni/jvm.hpp"
#include "jni/process.hpp"

namespace winnow::jni {

/// Reads files through Hadoop's `FileSystem`, by calls to Store.scala. A path that starts with a slash is local, and is
/// read directly.
class HadoopStore final : public ObjectStore {
 public:
  explicit HadoopStore(JavaObject host) : host_(std::move(host)) {}

  static bool IsLocal(const std::string& path) { return path.starts_with('/'); }
  /// Reads a file's size, modification time and tag, as Hadoop gave them, from a message.
  static FileVersion ReadVersion(MessageReader& in);
  /// Returns the modification time in Hadoop's unit, or 0 if it isn't known.
  static int64_t MillisOf(const FileVersion& version);

  /// Marks a remote file's version, so that what is cached under it serves nobody with other credentials.
  FileVersion AsSeenByUser(FileVersion version);

  bool Exists(const std::string& file) override;
  bool IsFolder(const std::string& path) override { return Ask("isFolder", path); }
  std::vector<std::string> List(const std::string& folder) override;
  std::vector<ListedFile> ListAfter(const std::string& folder, const std::string& name) override;
  FileVersion Version(const std::string& file) override;
  std::unique_ptr<InputFile> Open(const std::string& file, const FileVersion& version) override;

  int64_t OffsetAt(int64_t instant) override;
  ManifestCache& manifests() override { return Process::Get().manifests; }
  void CheckInterrupt() override { host_.Call("checkInterrupt"); }

 private:
  bool Ask(const char* question, const std::string& path) const;

  JavaObject host_;
  std::optional<uint64_t> credentials_;
};

}  // namespace winnow::jni
