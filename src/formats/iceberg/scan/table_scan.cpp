#include "formats/iceberg/scan/table_scan.hpp"

#include <algorithm>

namespace winnow::iceberg {

const Field& DeletedPathField() {
  static const Field field{
      .id = 2'147'483'546, .name = "file_path", .type = {.id = TypeId::kText}, .declared_type = "string"};
  return field;
}

const Field& DeletedPositionField() {
  static const Field field{.id = 2'147'483'545, .name = "pos", .type = {.id = TypeId::kInt64}, .declared_type = "long"};
  return field;
}

bool IsSameFile(std::string_view deleted, std::string_view data) {
  const size_t colon = deleted.find(":/");
  if (data.starts_with('/') && !deleted.starts_with('/') && colon != std::string_view::npos) {
    const bool has_host = deleted.substr(colon).starts_with("://");
    deleted.remove_prefix(std::min(has_host ? deleted.find('/', colon + 3) : colon + 1, deleted.size()));
  }
  return deleted == data;
}

ValueSet SpellingsOf(const std::string& data) {
  const ValueSet own = ValueSet::Of({data});
  return data.starts_with('/') ? own.Union(ValueSet::AtLeast("A")) : own;  // A scheme starts with a letter.
}

FieldPath FindEqualityField(const PinnedTable& table, const ContentFile& deletes, int64_t id) {
  return NamingFile(deletes.path, [&] {
    FieldPath field = table.metadata->FindField(id);
    if (field.empty()) {
      throw FormatError("it deletes by the field " + std::to_string(id) + ", which none of the table's schemas has");
    }
    if (!field.back()->type.is_ordered() || field.back()->type.is_float()) {
      Refuse("equality deletes by a column of the type " + field.back()->declared_type);
    }
    return field;
  });
}

}  // namespace winnow::iceberg
