#include "jni/loaded_table.hpp"

#include <algorithm>

#include "index/location.hpp"
#include "jni/spark_types.hpp"

namespace winnow::jni {
namespace {

/// Spark has no UUIDs. It is given a column of them as text, and those within a nested column as their bytes.
ColumnType WithoutUuids(ColumnType type, TypeId instead = TypeId::kText) {
  type.id = type.id == TypeId::kUuid ? instead : type.id;
  for (ColumnType& child : type.children) {
    child = WithoutUuids(std::move(child), TypeId::kBinary);
  }
  return type;
}

}  // namespace

TimeTravel LoadedTable::ReadTimeTravel(MessageReader& in) {
  const std::string_view kind = in.View();
  if (kind == "id") {
    return in.Number();
  }
  if (kind == "version") {
    return in.Text();
  }
  return kind == "timestamp" ? TimeTravel(Moment{.millis = in.Number()}) : TimeTravel();
}

std::map<std::string, std::string> LoadedTable::ReadOptions(MessageReader& in) {
  const auto pairs = in.List([&] { return std::pair{in.Text(), in.Text()}; });
  return {pairs.begin(), pairs.end()};
}

std::string LoadedTable::Find(MessageReader& in, ObjectStore& store) {
  const std::string path = in.Text();
  const auto formats = TableFormats();
  const auto format = std::ranges::find_if(
      formats, [&](const TableFormat* each) { return each->IsTable(store, each->ParseName(path).table); });
  MessageWriter out;
  out.Number(format != formats.end());
  if (format == formats.end()) {
    std::string titles;
    for (const TableFormat* each : formats) {
      titles += (titles.empty() ? "" : " or ") + each->names().title;
    }
    return out.Text(titles).bytes();
  }
  TableName name = (*format)->ParseName(path);
  if (const std::string branch = in.Text(); !branch.empty()) {
    name.branch = branch;
  }
  name.options = ReadOptions(in);
  const LoadedTable table{.snapshot = (*format)->Open(store, name, ReadTimeTravel(in)),
                          .system_table = name.system_table};
  return table.Describe(out).bytes();
}

MessageWriter& LoadedTable::Describe(MessageWriter& out) const {
  if (system_table.empty()) {
    snapshot->RequireReadable();
  }
  const auto format = std::ranges::find(TableFormats(), &snapshot->format()) - TableFormats().begin();
  out.Text(MessageWriter().Number(format).Text(snapshot->Save()).Text(system_table).bytes());
  out.Text(index::AbsolutePath(snapshot->location())).Number(!system_table.empty());
  out.Maybe(snapshot->estimated_rows(), [&](uint64_t rows) { out.Number(rows); });
  return out.List(snapshot->Columns(system_table), [&](const TableColumn& column) {
    WriteType(WithoutUuids(column.type), out.Text(column.name));
    out.Number(column.is_file_constant);
  });
}

LoadedTable LoadedTable::Restore(std::string_view saved) {
  MessageReader in(saved);
  const TableFormat& format = *TableFormats()[in.Size()];
  return {.snapshot = format.Restore(in.View()), .system_table = in.Text()};
}

void LoadedTable::Retype(std::vector<ScanColumn>& columns) const {
  const std::vector<TableColumn> own = snapshot->Columns("");
  for (ScanColumn& column : columns) {
    const auto found = std::ranges::find(own, column.name, &TableColumn::name);
    if (column.is_computed() || found == own.end()) {
      continue;
    }
    snapshot->RequireReadableType(*found);
    const ColumnType whole = WithoutUuids(found->type);
    const ColumnType* type = &whole;
    for (const std::string& field : column.fields) {
      type = &type->children.at(std::ranges::find(type->child_names, field) - type->child_names.begin());
    }
    column.type = *type;
  }
}

}  // namespace winnow::jni
