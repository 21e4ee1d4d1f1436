#include "duckdb/index/indexed_source.hpp"

#include <algorithm>

#include "duckdb/index/find_index.hpp"
#include "duckdb/plan/logical_operators.hpp"
#include "duckdb/scan/scan_function.hpp"
#include "duckdb/tables/table_source.hpp"
#include "io/local_file.hpp"
#include "io/paths.hpp"

namespace winnow::host {
namespace {

bool IsNameInCatalog(const std::string& source) {
  return source.find_first_of("/*?[~") == std::string::npos && !source.ends_with(".parquet") && !StatLocal(source);
}

/// Matches a whole path as a listing would, where only `**` passes a slash.
bool MatchesPath(std::string_view path, std::string_view glob) {
  const size_t end_of_name = path.find('/');
  const size_t end_of_pattern = glob.find('/');
  const bool is_last_name = end_of_name == std::string_view::npos;
  const bool is_last_pattern = end_of_pattern == std::string_view::npos;
  if (glob.substr(0, end_of_pattern) == "**") {
    return is_last_pattern || MatchesPath(path, glob.substr(end_of_pattern + 1)) ||
           (!is_last_name && MatchesPath(path.substr(end_of_name + 1), glob));
  }
  return is_last_name == is_last_pattern && MatchesName(path.substr(0, end_of_name), glob.substr(0, end_of_pattern)) &&
         (is_last_name || MatchesPath(path.substr(end_of_name + 1), glob.substr(end_of_pattern + 1)));
}

}  // namespace

IndexedSource::IndexedSource(db::ClientContext& context, const db::Value& source) : context_(context), store_(context) {
  if (source.IsNull() || source.ToString().empty()) {
    throw db::InvalidInputException("An index needs a glob, a folder or a table's name");
  }
  const std::string text = source.type().id() == db::LogicalTypeId::LIST ? "" : source.ToString();
  const bool is_name = !text.empty() && IsNameInCatalog(text);
  const bool may_be_table = !text.empty() && !is_name && !db::FileSystem::HasGlob(text) && !text.ends_with(".parquet");
  const TableFormat* format = may_be_table ? FindFormat(store_, WithoutFinalSlashes(text)) : nullptr;
  if (is_name || format != nullptr) {
    Bind((is_name ? "query_table" : format->names().function) + '(' + db::Value(text).ToSQLString() + ')');
    patterns_ = data_->patterns;
  } else {
    // The files are bound only when they are needed, so that the index of a table that is gone can be dropped.
    files_ = source.ToSQLString();
    for (const db::Value& each : text.empty() ? db::ListValue::GetChildren(source) : db::vector<db::Value>{source}) {
      patterns_.push_back(each.ToString());
    }
  }
  root_ = data_ && data_->table ? data_->table->root() : RootOfPatterns(context, patterns_);
  const std::vector<index::Location> locations = IndexLocations(context, root_);
  if (locations.empty()) {
    throw db::InvalidInputException(
        root_.empty() ? "\"%s\" can't be indexed, as its files have no folder in common"
                      : "An index lies beside its table's folder, and \"%s\" has none. SET winnow_index_directory",
        source.ToString());
  }
  const auto allows = [&](const std::string& folder) { return MayUseIndexAt(context, folder); };
  std::ranges::for_each(locations, [&](const auto& location) { index::Index::ForgetAbsence(store_, location); });
  const auto found = index::Index::Find(store_, locations, allows);
  index_ = found ? *found : index::Index{.location = locations[0]};
}

void IndexedSource::Bind(const std::string& from) {
  db::Parser parser(context_);
  parser.ParseQuery("FROM " + from);
  const db::BoundStatement bound = db::Binder::CreateBinder(context_)->Bind(*parser.statements.at(0));
  size_t scans = 0;
  data_.reset();
  ForEachScan(*bound.plan, [&](db::LogicalGet& scan) {
    ++scans;
    if (const ScanBindData* data = AsWinnowScan(scan)) {
      data_ = std::make_unique<ScanBindData>(*data);
    }
  });
  if (scans != 1 || !data_) {
    throw db::InvalidInputException(
        "%s can't be indexed, as it isn't one table of Parquet files that Winnow reads itself. After a query on it, "
        "winnow_last_scans() gives the reason",
        from);
  }
  data_->index.reset();  // What is to be indexed is read from the files themselves.
}

std::vector<std::string> IndexedSource::ColumnNames() const {
  std::vector<std::string> names(data_->table ? data_->table->columns.size() : data_->stock->names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    names[i] = FoldName(data_->table ? data_->table->columns[i].name : data_->stock->names[i].GetIdentifierName());
  }
  return names;
}

void IndexedSource::BindFiles() {
  if (!data_) {
    Bind("read_parquet(" + files_ + ')');
  }
}

bool IndexedSource::HasColumn(const std::string& name) {
  BindFiles();
  return std::ranges::count(ColumnNames(), FoldName(name)) > 0;
}

ScanSetup& IndexedSource::Open(const std::vector<std::string>& columns) {
  const auto is_wanted = [&](const std::string& name) { return std::ranges::count(columns, name, FoldName) > 0; };
  if (!files_.empty()) {
    // Only later files may have a column. Asking them all is slow, and so not the first try.
    BindFiles();
    if (!std::ranges::all_of(columns, [&](const std::string& name) { return HasColumn(name); })) {
      Bind("read_parquet(" + files_ + ", union_by_name = true)");
    }
  }
  db::vector<db::ColumnIndex> ids{db::ColumnIndex(db::COLUMN_IDENTIFIER_EMPTY)};
  const std::vector<std::string> names = ColumnNames();
  for (size_t i = 0; i < names.size(); ++i) {
    if (is_wanted(names[i])) {
      ids.emplace_back(i);
    }
  }
  setup_ = std::make_unique<ScanSetup>(context_, *data_, ids, std::vector<size_t>(), nullptr, counters_);
  named_request_ = setup_->request();
  named_request_.missing_columns_are_null = true;
  for (size_t i = 1; i < ids.size(); ++i) {  // A Hive key has no name in a request.
    ScanColumn& column = named_request_.columns[i];
    column.name = column.name.empty() ? names[ids[i].GetPrimaryIndex()] : column.name;
  }
  return *setup_;
}

bool IndexedSource::WouldHave(const std::string& path) const {
  if (data_ && data_->table) {
    return root_ == index_.location.root || path.starts_with(root_ + '/');
  }
  return std::ranges::any_of(patterns_, [&](const std::string& pattern) {
    const std::string glob =
        WithoutFinalSlashes(index::AbsolutePath(db::FileSystem::GetFileSystem(context_).ExpandPath(pattern)));
    return MatchesPath(path, glob) || (!db::FileSystem::HasGlob(pattern) && path.starts_with(glob + '/'));
  });
}

}  // namespace winnow::host
