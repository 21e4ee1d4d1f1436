#include "formats/paimon/metadata/table_name.hpp"

#include <string_view>
#include <utility>

#include "formats/paimon/system/system_tables.hpp"

namespace winnow::paimon {

TableName TableName::Parse(std::string name) {
  constexpr std::string_view kBranch = "$branch_";
  TableName parsed;
  if (const size_t last = name.rfind('$');
      last != std::string::npos && FindSystemTable(name.substr(last + 1)) != nullptr) {
    parsed.system_table = name.substr(last + 1);
    name.erase(last);
  }
  if (const size_t last = name.rfind(kBranch); last != std::string::npos && name.find('/', last) == std::string::npos) {
    parsed.branch = name.substr(last + kBranch.size());
    name.erase(last);
  }
  parsed.table = std::move(name);
  return parsed;
}

}  // namespace winnow::paimon
