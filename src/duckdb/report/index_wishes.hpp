#pragma once

#include <string>
#include <utility>
#include <vector>

#include "scan/request.hpp"

namespace winnow::host {

/// Returns the parts of an index that could serve a scan, for `advise` to try: see `TracedQuery`.
std::vector<std::pair<std::string, std::string>> FindIndexWishes(const ScanRequest& request);

}  // namespace winnow::host
