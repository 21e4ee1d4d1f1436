#pragma once

#include <cstddef>
#include <memory>

#include "prune/formula.hpp"

namespace winnow {

// Functions that a host can't evaluate at a zone's bounds, as those needn't be valid values.

/// The first characters of a UTF-8 string. A bound may have been cut in the middle of one.
std::shared_ptr<const Function> PrefixFunction(size_t characters);

/// The date of a year, a month and a day. The latest month with the latest day may be the 31st of April.
std::shared_ptr<const Function> MakeDateFunction();

/// Stands for an expression of which nothing can be known. It has no parameters.
std::shared_ptr<const Function> UnknownFunction();

}  // namespace winnow
