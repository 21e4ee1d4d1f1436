#include "rest/trust.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "rest/error.hpp"
#include "types/platform.hpp"

namespace winnow::rest {
namespace {

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace

Trust::Trust(const std::optional<std::string>& certificates) {
  if (!certificates) {
    file_ = Environment("SSL_CERT_FILE");
    folders_ = Environment("SSL_CERT_DIR");
    return;
  }
  // Before 7.77, which Red Hat 9 lacks, libcurl takes certificates only from a file. This one is in memory.
  descriptor_ = platform::CreateMemoryFile();
  if (descriptor_ < 0 ||
      std::cmp_not_equal(write(descriptor_, certificates->data(), certificates->size()), certificates->size())) {
    const std::string cause = std::generic_category().message(errno);
    close(descriptor_);
    throw Error("Cannot keep the certificates to trust: " + cause);
  }
  file_ = platform::PathOfDescriptor(descriptor_);
}

Trust::~Trust() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
}

}  // namespace winnow::rest
