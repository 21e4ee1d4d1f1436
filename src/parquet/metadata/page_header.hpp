#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "parquet/metadata/format.hpp"
#include "parquet/metadata/statistics.hpp"

namespace winnow::parquet {

/// The header of a page of any type.
struct PageHeader {
  size_t header_size = 0;
  PageType type = PageType::kIndex;
  uint32_t uncompressed_size = 0;
  uint32_t compressed_size = 0;
  uint32_t value_count = 0;          ///< Includes NULLs and empty lists.
  std::optional<uint32_t> checksum;  ///< The CRC-32 of the body as it is stored.
  Encoding encoding = Encoding::kPlain;
  Statistics statistics;

  // Only data pages of version 1 have these.
  Encoding definition_encoding = Encoding::kRle;
  Encoding repetition_encoding = Encoding::kRle;

  // Only data pages of version 2 have these.
  uint32_t definition_bytes = 0;
  uint32_t repetition_bytes = 0;
  bool is_compressed = true;

  /// Parses the header that `bytes` start with. Throws `Truncated` if they end first.
  static PageHeader Read(std::string_view bytes);
};

}  // namespace winnow::parquet
