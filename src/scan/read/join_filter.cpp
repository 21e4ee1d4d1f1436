#include "scan/read/join_filter.hpp"

#include <algorithm>
#include <utility>

namespace winnow {

Filter MakeJoinFilter(std::shared_ptr<const RuntimeFilter> filter, const std::vector<ScanColumn>& columns,
                      const std::vector<size_t>& keys, bool tests_rows, std::string name) {
  const bool is_list = keys.size() == 1 && columns[keys[0]].type.id == TypeId::kList;
  std::vector<ColumnType> types;
  types.reserve(keys.size());
  for (const size_t key : keys) {
    types.push_back(is_list ? columns[key].type.children[0] : columns[key].type);
  }
  auto counters = std::make_shared<JoinFilterCounters>();
  counters->name = std::move(name);
  counters->kind = filter->kind();
  counters->keys = filter->keys;
  counters->bytes = filter->memory_used();
  auto join = std::make_shared<const JoinFilter>(
      JoinFilter{.probe = {std::move(filter), types}, .tests_rows = tests_rows, .counters = std::move(counters)});

  const RuntimeFilter& known = join->probe.filter();
  std::vector<Predicate> tests;
  tests.reserve(keys.size() + 1);
  for (size_t i = 0; i < keys.size(); ++i) {
    tests.emplace_back(known.columns[i].TestOf(keys[i]));
  }
  if (known.hashes || is_list) {
    tests.push_back(Predicate::Opaque());  // A zone that lies within the ranges may still have rows to drop.
  }
  return {.predicate = Predicate::AllOf(std::move(tests)),
          .columns = keys,
          .is_hint = true,
          // DuckDB's own joins rule out row groups by the bounds of a bare column, but not of an expression.
          .takes_doubtful_bounds = std::ranges::none_of(keys, [&](size_t key) { return columns[key].is_computed(); }),
          .join = std::move(join)};
}

}  // namespace winnow
