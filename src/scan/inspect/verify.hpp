#pragma once

#include "scan/request.hpp"
#include "scan/scan_context.hpp"

namespace winnow {

/// Runs a scan with its rules and without any, on this thread, and compares the rows. Throws a `FileError` if the rules
/// lost a row that could have mattered or let through one that fails the filters, as false statistics can make them do.
/// A plain limit is left out, so every file is checked. Feedback is taken as it stands, so such a scan is verified once
/// it has ended. Nothing is added to the environment's counters.
void VerifyScan(ScanRequest request, const ScanEnvironment& environment);

}  // namespace winnow
