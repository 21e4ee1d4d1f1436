// The one list of table formats.

#include <array>

#include "formats/iceberg/iceberg_format.hpp"
#include "formats/paimon/paimon_format.hpp"
#include "formats/table_format.hpp"

namespace winnow {

std::span<const TableFormat* const> TableFormats() {
  // Paimon may keep Iceberg metadata beside its own, which is the newer. So it is asked first.
  static const std::array formats{&paimon::Format(), &iceberg::Format()};
  return formats;
}

}  // namespace winnow
