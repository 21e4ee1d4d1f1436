#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "lake/file_version.hpp"
#include "parquet/input_file.hpp"
#include "types/scalar.hpp"

namespace winnow {

/// The files of one scan, in table order. Thread-safe.
class Table {
 public:
  virtual ~Table() = default;

  virtual size_t file_count() const = 0;
  virtual const std::string& Path(size_t file) const = 0;
  /// As the file is now.
  virtual FileVersion Version(size_t file) = 0;
  virtual std::unique_ptr<parquet::InputFile> Open(size_t file, const FileVersion& version) = 0;

  /// The value of an ordered column that comes with the file and not from it, such as a partition key.
  virtual std::optional<Scalar> Constant(size_t file, size_t column) = 0;
};

}  // namespace winnow
