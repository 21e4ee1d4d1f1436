#pragma once

#include "prune/predicate.hpp"
#include "prune/verdict.hpp"
#include "prune/zone.hpp"

namespace winnow {

// Every decision to skip rows, or to trust them untested, is one of these verdicts. Unknown always means "some".

Verdict Judge(const Predicate& predicate, const Zone& zone);
Verdict Judge(const ColumnTest& test, const ColumnBounds& bounds);

}  // namespace winnow
