#include "jni/paimon_pin.hpp"

#include <algorithm>
#include <utility>

#include "formats/paimon/metadata/table_name.hpp"

namespace winnow::jni {
namespace {

paimon::TimeTravel ReadTravel(MessageReader& in) {
  const std::string_view kind = in.View();
  if (kind == "version") {
    return in.Text();
  }
  return kind == "timestamp" ? paimon::TimeTravel(paimon::Moment{.millis = in.Number()}) : paimon::TimeTravel();
}

void WriteColumns(const paimon::SystemTable& system, MessageWriter& out) {
  out.List(system.columns, [&](const paimon::SystemTable::Column& column) {
    ColumnType type{.id = column.type};
    type.children.resize(type.is_nested() ? 1 : 0, {.id = TypeId::kText});
    out.Text(column.name).Type(type).Number(false);
  });
}

void WriteColumns(const paimon::Schema& schema, MessageWriter& out) {
  out.List(schema.fields, [&](const paimon::DataField& field) {
    out.Text(field.name).Type(field.type.ToColumnType()).Number(schema.IsFileConstant(field));
  });
}

}  // namespace

std::string PaimonPin::Find(MessageReader& in, ObjectStore& store) {
  const auto name = paimon::TableName::Parse(in.Text());
  const std::string branch = in.Text();
  const paimon::TableFolder folder(name.table, branch.empty() ? name.branch : branch);
  const paimon::TimeTravel travel = ReadTravel(in);
  const auto table = paimon::PinnedTable::Open(store, folder, travel);
  const auto& snapshot = table.snapshot;
  const int64_t latest_schema = std::max(folder.LatestSchemaId(store), snapshot ? snapshot->schema_id : 0);
  const bool travels = snapshot && !std::holds_alternative<std::monostate>(travel);

  MessageWriter pin;
  pin.Text(folder.path()).Text(folder.branch()).Text(name.system_table);
  pin.Number(travels ? snapshot->schema_id : latest_schema).Number(latest_schema);
  pin.Text(snapshot ? snapshot->path : "").Number(snapshot ? snapshot->id : 0);

  MessageReader written(pin.bytes());
  const PaimonPin opened = Open(written, store);
  MessageWriter out;
  out.Text(pin.bytes()).Number(opened.system != nullptr).Number(snapshot ? snapshot->rows.value_or(-1) : 0);
  if (opened.system != nullptr) {
    WriteColumns(*opened.system, out);
  } else {
    opened.table.RequireReadable(paimon::Depth::kRows);
    WriteColumns(opened.table.schema, out);
  }
  return out.bytes();
}

PaimonPin PaimonPin::Open(MessageReader& in, ObjectStore& store) {
  std::string path = in.Text();
  const paimon::TableFolder folder(std::move(path), in.Text());
  const paimon::SystemTable* system = paimon::FindSystemTable(in.Text());
  paimon::Schema schema = folder.ReadSchema(store, in.Number());
  schema.options = folder.ReadSchema(store, in.Number()).options;
  const std::string snapshot_file = in.Text();
  const int64_t snapshot_id = in.Number();

  std::optional<paimon::Snapshot> snapshot;
  if (!snapshot_file.empty()) {
    snapshot = NamingFile(snapshot_file, [&] {
      auto parsed = paimon::Snapshot::Parse(paimon::ReadJson(store, snapshot_file), snapshot_file);
      Require(parsed.id == snapshot_id, "it has been given to another snapshot since the table was loaded");
      return parsed;
    });
  }
  return {.table = {.folder = folder, .snapshot = std::move(snapshot), .schema = std::move(schema)}, .system = system};
}

void PaimonPin::Retype(std::vector<ScanColumn>& columns) const {
  for (ScanColumn& column : columns) {
    const paimon::DataField* field =
        column.is_computed() ? nullptr : paimon::FindByName(table.schema.fields, column.name);
    for (size_t i = 0; i < column.fields.size() && field != nullptr; ++i) {
      field = paimon::FindByName(field->type.children, column.fields[i]);
    }
    if (field != nullptr) {
      column.type = field->type.ToColumnType();
      if (column.type.id == TypeId::kOther) {
        paimon::Refuse(table.folder.path(),
                       "a query on \"" + field->name + "\", whose type is or holds " + field->type.text);
      }
    }
  }
}

}  // namespace winnow::jni
