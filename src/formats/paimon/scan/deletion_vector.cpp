#include "formats/paimon/scan/deletion_vector.hpp"

#include <algorithm>

#include "formats/roaring_vector.hpp"

namespace winnow::paimon {

RowMask ReadDeletionVector(ObjectStore& store, const std::string& index_file, const VectorEntry& vector,
                           uint64_t rows) {
  constexpr size_t kFrameBytes = 8;  // The size and the checksum.
  return NamingFile(index_file, [&] {
    const FileVersion version = store.Version(index_file);
    const auto offset = static_cast<uint64_t>(vector.offset);
    Require(offset < version.size, "a deletion vector lies past its end");
    // The length of a 64-bit vector has the frame in it already.
    std::string entry(std::min<uint64_t>(vector.length + kFrameBytes, version.size - offset), '\0');
    const auto file = store.Open(index_file, version);
    uint8_t format = 0;
    file->Read({.size = 1}, &format);
    if (format != 1) {
      throw FormatError("Winnow doesn't read deletion vectors of version " + std::to_string(format));
    }
    file->Read({.offset = offset, .size = entry.size()}, reinterpret_cast<uint8_t*>(entry.data()));
    RowMask deleted;
    const auto count = static_cast<int64_t>(MarkDeletedRows(entry, rows, deleted));
    Require(count == vector.cardinality.value_or(count), "a deletion vector has another size than its manifest says");
    return deleted;
  });
}

}  // namespace winnow::paimon
