#pragma once

#include <optional>
#include <string>

namespace winnow::rest {

/// Where libcurl finds the authorities that may vouch for a server. With neither a file nor folders, it uses the
/// system's.
class Trust {
 public:
  /// Trusts only the `certificates`, in PEM. Without any, it trusts those of `SSL_CERT_FILE` and `SSL_CERT_DIR`.
  explicit Trust(const std::optional<std::string>& certificates);
  Trust(const Trust&) = delete;
  Trust& operator=(const Trust&) = delete;
  ~Trust();

  const std::string& file() const { return file_; }
  const std::string& folders() const { return folders_; }

 private:
  int descriptor_ = -1;
  std::string file_;
  std::string folders_;
};

}  // namespace winnow::rest
