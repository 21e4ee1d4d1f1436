#include "scan/rules.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "types/column_type.hpp"

namespace winnow {

static_assert(kRules.size() == static_cast<size_t>(Rule::kIndexTotals) + 1);
static_assert(std::ranges::is_sorted(kRules, {}, &RuleInfo::rule));

RuleSet RuleSet::Without(std::string_view names) {
  constexpr std::string_view kSeparators = ", \t\r\n";
  RuleSet rules;
  for (size_t start = 0; (start = names.find_first_not_of(kSeparators, start)) != std::string_view::npos;) {
    const size_t end = std::min(names.find_first_of(kSeparators, start), names.size());
    const std::string name = FoldName(std::string(names.substr(start, end - start)));
    const auto* info = std::ranges::find(kRules, name, &RuleInfo::name);
    if (info == kRules.end()) {
      throw std::invalid_argument("Winnow has no rule named \"" + name + "\"");
    }
    rules.Disable(info->rule);
    start = end;
  }
  return rules;
}

}  // namespace winnow
