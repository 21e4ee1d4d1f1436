// The one list of table formats.

#include <array>

#include "formats/paimon/paimon_format.hpp"
#include "formats/table_format.hpp"

namespace winnow {

std::span<const TableFormat* const> TableFormats() {
  static const std::array formats{&paimon::Format()};
  return formats;
}

}  // namespace winnow
