#include "formats/table_format.hpp"

namespace winnow {

void TableSnapshot::Refuse(const std::string& feature) const {
  throw FileError(FileError::Kind::kMalformed, location(),
                  "Winnow doesn't read " + format().names().title + " tables with " + feature);
}

void TableSnapshot::RequireReadableType(const TableColumn& column) const {
  if (column.type.id == TypeId::kOther) {
    Refuse("a query on \"" + column.name + "\", whose type is or holds " + column.declared_type);
  }
}

}  // namespace winnow
