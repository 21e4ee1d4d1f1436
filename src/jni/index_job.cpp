#include "jni/index_job.hpp"

#include <algorithm>

#include "formats/index_place.hpp"
#include "index/index_reader.hpp"
#include "io/paths.hpp"
#include "scan/index/index_builder.hpp"

namespace winnow::jni {
namespace {

/// Writes through Hadoop, by calls to Store.scala. That removes a draft which is still open when the task ends.
class HadoopOutputFolder final : public OutputFolder {
 public:
  HadoopOutputFolder(JavaObject host, std::string path) : host_(std::move(host)), path_(std::move(path)) {}

  std::unique_ptr<OutputFile> Create(const std::string& name, const Readers& /*readers*/) override {
    host_.Call("create", MessageWriter().Text(path_ + '/' + name));
    return std::make_unique<Draft>(host_, path_ + '/' + name);
  }
  void Remove(const std::string& name) override { host_.Call("remove", MessageWriter().Text(path_ + '/' + name)); }

 private:
  struct Draft final : OutputFile {
    Draft(JavaObject its_host, std::string its_path) : host(std::move(its_host)), path(std::move(its_path)) {}

    void Append(std::string_view bytes) override { host.Call("append", MessageWriter().Text(path).Text(bytes)); }
    void Publish() override { host.Call("publish", MessageWriter().Text(path)); }

    JavaObject host;
    std::string path;
  };

  JavaObject host_;
  std::string path_;
};

index::DefinitionChange ReadDefinitionChange(MessageReader& in) {
  const auto read = [&] { return in.Maybe([&] { return in.List([&] { return in.Text(); }); }); };
  return {.keys = read(), .words = read(), .totals = read()};
}

bool IsAmong(const std::string& file, const std::vector<std::string>& paths) {
  return std::ranges::any_of(paths, [&](const std::string& path) {
    return file == path || file.starts_with(WithoutFinalSlashes(path) + '/');
  });
}

}  // namespace

std::string FindIndex(MessageReader& in, HadoopStore& store) {
  const std::vector<std::string> paths = in.List([&] { return in.Text(); });
  const std::string root = index::RootOf(paths, /*are_globs=*/false);
  const std::vector<index::Location> locations = index::LocationsFor(root, in.Text());
  const bool is_for_build = in.Flag();
  const std::vector<std::string> columns = in.List([&] { return FoldName(in.Text()); });
  for (size_t i = 0; is_for_build && i < locations.size(); ++i) {
    index::Index::ForgetAbsence(store, locations[i]);
  }
  const auto found = index::Index::Find(store, locations, [](const std::string& /*folder*/) { return true; });
  const index::Location own = locations.empty() ? index::Location() : locations[0];
  const index::Location& location = found ? found->location : own;
  index::Definition definition;
  if (is_for_build && !locations.empty()) {
    RequireOutsideTables(store, location);
    definition = (found ? *found : index::Index{.location = location})
                     .DefinitionFor(
                         ReadDefinitionChange(in), [&](const std::string& file) { return IsAmong(file, paths); },
                         [&](const std::string& name) { return std::ranges::count(columns, FoldName(name)) > 0; });
  }
  MessageWriter out;
  out.Text(location.root).Text(location.folder).Number(found != nullptr);
  const auto write = [&](const std::string& text) { out.Text(text); };
  MessageWriter stored;
  for (const auto* texts : {&definition.keys, &definition.words, &definition.totals}) {
    stored.Number(true).List(*texts, [&](const std::string& text) { stored.Text(text); });
  }
  return out.Text(stored.bytes()).List(definition.Columns(), write).bytes();
}

std::string CountIndexedFiles(ScanPart& part) {
  const ScanEnvironment environment = part.environment();
  Table& table = environment.table;
  size_t count = 0;
  if (environment.index != nullptr) {
    const index::IndexReader reader(*environment.index, *environment.index_store, {});
    for (size_t file = 0; file < table.file_count(); ++file) {
      count +=
          static_cast<size_t>(reader.Find(table.Path(file), table.Version(file), /*is_immutable=*/false).has_value());
    }
  }
  return MessageWriter().Number(count).bytes();
}

std::string BuildIndex(MessageReader& in, ScanPart& part, const JavaObject& host) {
  constexpr size_t kHeldBytes = size_t{256} << 20;
  ScanEnvironment environment = part.environment();
  const index::Index& before = *std::exchange(environment.index, nullptr);
  ObjectStore& store = *environment.index_store;
  const std::string& path = before.location.folder;
  const auto folder =
      HadoopStore::IsLocal(path) ? OpenLocalOutputFolder(path) : std::make_unique<HadoopOutputFolder>(host, path);
  IndexBuilder::Options options{.definition = ReadDefinitionChange(in).AppliedTo({}), .memory = kHeldBytes};
  if (const auto paths = in.Maybe([&] { return in.List([&] { return in.Text(); }); })) {
    options.is_in_scope = [&, paths = *paths](const std::string& file) {
      // Spark has already turned a glob into files, so only the store can tell which others are gone.
      return part.has_snapshot() ? IsAmong(file, paths) || before.NameOf(file) == file : !store.Exists(file);
    };
  }
  IndexBuilder builder(part.request(), environment, before, store, *folder, std::move(options));
  while (builder.Step()) {
    part.CheckInterrupt();
  }
  const IndexBuilder::Result& result = builder.result();
  MessageWriter out;
  out.Number(result.bytes).Number(result.files).Number(result.files_added).Number(result.files_forgotten);
  return out.Number(result.files_not_indexed).Text(result.reason).bytes();
}

}  // namespace winnow::jni
