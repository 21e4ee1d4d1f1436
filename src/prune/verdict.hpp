#pragma once

#include <cstdint>

namespace winnow {

/// How many of a zone's rows qualify. The order matters: AND is the minimum of two verdicts, and OR the maximum.
enum class Verdict : uint8_t {
  kNone,  ///< Provably no row: skip the zone.
  kSome,  ///< Not known: look closer.
  kAll,   ///< Provably every row: don't test them.
};

}  // namespace winnow
