#pragma once

#include "prune/predicate.hpp"
#include "prune/verdict.hpp"
#include "prune/zone.hpp"

namespace winnow {

// Whether statistics let rows be skipped, or trusted untested, is decided here alone. Unknown always means "some".

Verdict Judge(const Predicate& predicate, const Zone& zone);
Verdict Judge(const ColumnTest& test, const ColumnBounds& bounds);

}  // namespace winnow
