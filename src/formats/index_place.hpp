#pragma once

#include "index/location.hpp"
#include "io/object_store.hpp"

namespace winnow {

/// Throws a `WriteError` if an index there would lie inside its own table, a table in some format, or a Hive partition.
/// That can happen when a glob names a folder within one.
void RequireOutsideTables(ObjectStore& store, const index::Location& location);

}  // namespace winnow
