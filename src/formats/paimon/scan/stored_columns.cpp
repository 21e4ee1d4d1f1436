#include "formats/paimon/scan/stored_columns.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "formats/paimon/values/cast.hpp"

namespace winnow::paimon {
namespace {

using parquet::ColumnPlan;

/// A field as the table has it now, as the file's schema had it, and in the file.
struct Versions {
  const DataField* now = nullptr;
  const DataField* then = nullptr;
  const parquet::Field* stored = nullptr;
};

void RequireFit(bool fits, const Versions& field) {
  if (!fits) {
    throw FormatError("its column \"" + field.then->name + "\" is missing, or is not of type " + field.then->type.text);
  }
}

Versions Find(const DataField& now, const std::vector<DataField>& then, const std::vector<parquet::Field>& stored) {
  Versions field{.now = &now, .then = FindById(then, now.id)};
  if (field.then != nullptr) {
    const auto found = std::ranges::find(stored, field.then->name, &parquet::Field::name);
    RequireFit(found != stored.end(), field);
    field.stored = &*found;
  }
  return field;
}

class Matcher {
 public:
  explicit Matcher(const parquet::Schema& file) : file_(file) {}

  ColumnPlan Match(const Versions& field, const ColumnType& wanted) const {
    if (field.then == nullptr) {
      return {.type = &wanted};
    }
    const DataType& then = field.then->type;
    const DataType& now = field.now->type;
    if (now.is_nested() ? then.id != now.id : !KeepsValues(then, now)) {
      throw FormatError("Winnow doesn't read a nested field whose type changed from " + then.text + " to " + now.text);
    }
    ColumnPlan plan{.type = &wanted, .field = field.stored};
    if (!now.is_nested()) {
      RequireFit(field.stored->children.empty(), field);
      plan.conversion = parquet::Conversion::AsDeclared(file_.leaves()[field.stored->leaf], wanted);
      RequireFit(plan.conversion.has_value(), field);
      return plan;
    }
    RequireFit(field.stored->id == now.id, field);
    if (now.id == TypeId::kStruct) {
      plan.children = MatchFields(field, wanted);
    } else if (now.id == TypeId::kList) {
      plan.children = {Match(Part(field, *field.stored, 0), wanted.children[0])};
    } else {
      const parquet::Field& pair = field.stored->children[0];
      const ColumnType& wanted_pair = wanted.children[0];
      plan.children = {{.type = &wanted_pair,
                        .field = &pair,
                        .children = {Match(Part(field, pair, 0), wanted_pair.children[0]),
                                     Match(Part(field, pair, 1), wanted_pair.children[1])}}};
    }
    return plan;
  }

 private:
  static Versions Part(const Versions& whole, const parquet::Field& stored, size_t part) {
    return {.now = &whole.now->type.children[part],
            .then = &whole.then->type.children[part],
            .stored = &stored.children[part]};
  }

  std::vector<ColumnPlan> MatchFields(const Versions& row, const ColumnType& wanted) const {
    const auto match = [&](size_t i) {
      return Match(Find(row.now->type.children[i], row.then->type.children, row.stored->children), wanted.children[i]);
    };
    std::vector<ColumnPlan> plans(wanted.children.size());
    for (size_t i = 0; i < plans.size(); ++i) {
      plans[i] = wanted.children[i].is_used ? match(i) : ColumnPlan{.type = &wanted.children[i]};
    }
    // A row's NULLs are in the levels of its fields, so one of them is read even if none is used.
    for (size_t i = 0; std::ranges::none_of(plans, &ColumnPlan::field); ++i) {
      Require(i < plans.size(), "Winnow doesn't read a ROW of which every field has been replaced");
      plans[i] = match(i);
    }
    return plans;
  }

  const parquet::Schema& file_;
};

/// A cast takes and gives a float as its bits.
Datum FromBits(const DataType& type, const Cell& cell) {
  if (!cell || !type.is_float()) {
    return ToDatum(type, cell);
  }
  const Int128 bits = std::get<Int128>(*cell);
  return type.id == TypeId::kFloat ? double{std::bit_cast<float>(static_cast<int32_t>(bits))}
                                   : std::bit_cast<double>(static_cast<int64_t>(bits));
}

Cell ToBits(const DataType& type, Datum value) {
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr) {
    return ToCell(std::move(value));
  }
  return Int128{type.id == TypeId::kFloat ? std::bit_cast<int32_t>(static_cast<float>(*real))
                                          : std::bit_cast<int64_t>(*real)};
}

/// A file has a copy of each of its keys, or in thin mode of none.
void RequireKeyCopies(const Schema& own, const parquet::Schema& file) {
  const auto is_copy = [&](const parquet::Field& field) {
    return field.name.starts_with(kKeyPrefix) && FindByName(own.fields, field.name) == nullptr;
  };
  const auto has_copy = [&](const DataField& key) { return file.Find(std::string(kKeyPrefix) + key.name) != nullptr; };
  Require(std::ranges::all_of(own.keys, has_copy) || std::ranges::none_of(file.fields(), is_copy),
          "it has another primary key than its schema");
}

void RequirePlainLayout(const DataField& column, const Schema& own) {
  const std::string option = "fields." + column.name + ".map.storage-layout";
  if (column.type.id == TypeId::kMap && FoldName(own.Option(option, "default")) != "default") {
    throw FormatError("Winnow doesn't read a map with the option " + option + " = '" + own.Option(option) + "'");
  }
}

Versions FindColumn(const std::string& name, const Schema& current, const Schema& own, const parquet::Schema& file) {
  for (const DataField* special : {&SequenceNumberField(), &ValueKindField()}) {
    if (name == special->name) {
      Versions field{.now = special, .then = special, .stored = file.Find(name)};
      RequireFit(field.stored != nullptr, field);
      return field;
    }
  }
  const DataField* plain = FindByName(current.fields, name);
  const DataField& now = plain != nullptr ? *plain : *FindByName(current.fields, name.substr(kKeyPrefix.size()));
  Versions field = Find(now, own.fields, file.fields());
  if (plain == nullptr && field.then != nullptr) {  // In thin mode a file has no copy of its keys.
    const parquet::Field* copy = file.Find(std::string(kKeyPrefix) + field.then->name);
    field.stored = copy == nullptr ? field.stored : copy;
  }
  return field;
}

}  // namespace

const DataField& SequenceNumberField() {
  static const DataField field{.name = "_SEQUENCE_NUMBER", .type = {.id = TypeId::kInt64}};
  return field;
}

const DataField& ValueKindField() {
  static const DataField field{.name = "_VALUE_KIND", .type = {.id = TypeId::kInt32}};  // Most writers store a byte.
  return field;
}

StoredColumn LocateColumn(const ScanColumn& column, const Schema& current, const Schema& own,
                          const parquet::Schema& file, TimeZone& zone) {
  RequireKeyCopies(own, file);
  Versions field = FindColumn(column.name, current, own, file);
  if (field.then != nullptr) {
    RequirePlainLayout(*field.then, own);
  }
  for (size_t i = 0; i < column.fields.size() && field.then != nullptr; ++i) {
    field = Find(*FindByName(field.now->type.children, column.fields[i]), field.then->type.children,
                 field.stored->children);
  }
  if (field.then == nullptr || field.now->type.is_nested() || field.then->type.is_nested() ||
      KeepsValues(field.then->type, field.now->type)) {
    return {.plan = Matcher(file).Match(field, column.type)};
  }
  auto stored_type = std::make_shared<const ColumnType>(field.then->type.ToColumnType());
  return {.plan = Matcher(file).Match({.now = field.then, .then = field.then, .stored = field.stored}, *stored_type),
          .cast = [stored_type, from = field.then->type, to = field.now->type, &zone](const Cell& cell) {
            return ToBits(to, Cast(FromBits(from, cell), from, to, zone));
          }};
}

}  // namespace winnow::paimon
