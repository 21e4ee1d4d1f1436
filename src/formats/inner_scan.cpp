#include "formats/inner_scan.hpp"

#include <stdexcept>

namespace winnow {

InnerScan::InnerScan(const ScanServices& outer, const ScanRequest& request, Table& files)
    : outer_(outer),
      scan_(request, {.table = files, .host = *this, .metadata = outer.metadata, .counters = counters_}),
      worker_(scan_),
      columns_(request.output.size()) {}

bool InnerScan::Next() {
  do {
    CheckInterrupt();
    step_ = worker_.Next(*this);
  } while (step_.kind != Scan::Step::Kind::kDone && step_.rows == 0);
  outer_.counters.bytes_read += counters_.bytes_read.exchange(0);
  outer_.counters.pages_read += counters_.pages_read.exchange(0);
  return step_.kind != Scan::Step::Kind::kDone;
}

std::unique_ptr<HostExpression> InnerScan::MakeExpression(size_t /*host_id*/) {
  throw std::logic_error("a format's own scan has no host to evaluate expressions");
}

}  // namespace winnow
