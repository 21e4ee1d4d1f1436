#include "jni/named_tables.hpp"

#include <algorithm>

#include "jni/loaded_table.hpp"

namespace winnow::jni {
namespace {

/// Spark has no setting that forbids a request, and the environment names the proxy.
class OpenNetwork final : public rest::Network {
 public:
  void RequireAccess(const rest::Url& /*url*/) const override {}
  rest::Proxy ProxyFor(const rest::Url& /*url*/) const override { return {}; }
};

const TableFormat& FormatWithCatalogs(const std::string& type) {
  std::string titles;
  for (const TableFormat* format : TableFormats()) {
    const TableFormat::Names& names = format->names();
    if (names.catalog_types.empty()) {
      continue;
    }
    if (FoldName(names.title) == FoldName(type)) {
      return *format;
    }
    titles += (titles.empty() ? "" : " or ") + FoldName(names.title);
  }
  throw std::invalid_argument("A catalog's type must be " + titles);
}

}  // namespace

NamedTables::NamedTables(MessageReader& in, HadoopStore store) {
  std::map<std::string, std::string> given = LoadedTable::ReadOptions(in);
  const auto take = [&](const char* name) {
    auto option = given.extract(name);
    return option ? std::move(option.mapped()) : "";
  };
  format_ = &FormatWithCatalogs(take("type"));
  const std::string uri = take("uri");
  const std::string warehouse = take("warehouse");
  const std::string token = uri.empty() ? "" : take("token");
  for (const auto& [name, value] : given) {
    if (uri.empty() ||
        std::ranges::count(format_->names().catalog_options, name, &TableFormat::CatalogOption::name) == 0) {
      throw std::invalid_argument("This kind of catalog has no option \"" + name + '"');
    }
  }
  if (uri.empty()) {
    catalog_ = format_->OpenWarehouse(store, warehouse);
    return;
  }
  catalog_ =
      format_->Connect(store, {.url = rest::RequireBaseUrl(uri),
                               .warehouse = warehouse,
                               .options = {.network = std::make_shared<OpenNetwork>(), .token = {.value = token}},
                               .settings = std::move(given)});
}

std::string NamedTables::Answer(MessageReader& in, ObjectStore& store) const {
  MessageWriter out;
  const auto write = [&](const std::string& name) { out.Text(name); };
  const std::string_view question = in.View();
  if (question == "databases") {
    return out.List(catalog_->Databases(store), write).bytes();
  }
  const std::string database = in.Text();
  if (question == "tables") {
    return out.List(catalog_->Tables(store, database), write).bytes();
  }
  const TableName name = format_->ParseName(in.Text());
  const auto snapshot = catalog_->Open(store, database, name, LoadedTable::ReadTimeTravel(in));
  out.Number(snapshot != nullptr);
  return (snapshot ? LoadedTable{.snapshot = snapshot, .system_table = name.system_table}.Describe(out) : out).bytes();
}

}  // namespace winnow::jni
