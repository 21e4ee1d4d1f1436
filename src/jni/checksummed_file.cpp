#include "jni/checksummed_file.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

#include "encoding/deflate.hpp"
#include "io/local_file.hpp"
#include "jni/process.hpp"
#include "types/error.hpp"

namespace winnow::jni {
namespace {

// A `.crc` file has this mark, the size of a block, and then each block's CRC-32. Its numbers are big-endian.
constexpr std::string_view kChecksumMark("crc\0", 4);
constexpr uint64_t kChecksumHeaderSize = 8;
constexpr uint64_t kChecksumSize = 4;

/// Checksums cover whole blocks, so a read is widened to them and copied. Above this size the copy costs more than the
/// extra reads that it saves, and only the partial blocks at the two ends are copied.
constexpr uint64_t kMaxCopiedBytes = uint64_t{32} * 1024;

uint32_t LoadBigEndianWord(const uint8_t* bytes) { return __builtin_bswap32(Load<uint32_t>(bytes)); }

class ChecksummedFile final : public InputFile {
 public:
  ChecksummedFile(std::unique_ptr<InputFile> data, std::unique_ptr<InputFile> sums, uint64_t block_size,
                  std::string path)
      : data_(std::move(data)), sums_(std::move(sums)), block_size_(block_size), path_(std::move(path)) {}

  uint64_t size() const override { return data_->size(); }
  uint64_t request_cost() const override { return data_->request_cost(); }

  void Read(ByteRange range, uint8_t* out) override {
    if (range.size <= std::max(kMaxCopiedBytes, 2 * block_size_)) {
      ReadThroughCopy(range, out);
      return;
    }
    const uint64_t first = RoundUp(range.offset);
    const uint64_t end = RoundDown(range.end());
    ReadThroughCopy({.offset = range.offset, .size = first - range.offset}, out);
    ReadBlocks({.offset = first, .size = end - first}, out + (first - range.offset));
    ReadThroughCopy({.offset = end, .size = range.end() - end}, out + (end - range.offset));
  }

 private:
  uint64_t RoundDown(uint64_t offset) const { return offset - offset % block_size_; }
  uint64_t RoundUp(uint64_t offset) const { return RoundDown(offset + block_size_ - 1); }

  void ReadThroughCopy(ByteRange range, uint8_t* out) {
    if (range.size == 0) {
      return;
    }
    const uint64_t first = RoundDown(range.offset);
    const ByteRange blocks{.offset = first, .size = std::min(RoundUp(range.end()), size()) - first};
    Buffer copy(Process::Get(), blocks.size);
    ReadBlocks(blocks, copy.data());
    std::memcpy(out, copy.data() + (range.offset - first), range.size);
  }

  /// Reads and checks a range of whole blocks. The file's last block may be short.
  void ReadBlocks(ByteRange range, uint8_t* out) {
    const ByteRange listed{.offset = kChecksumHeaderSize + range.offset / block_size_ * kChecksumSize,
                           .size = RoundUp(range.size) / block_size_ * kChecksumSize};
    if (listed.end() > sums_->size()) {
      ThrowMismatch(range.offset);
    }
    std::vector<uint8_t> sums(listed.size);
    sums_->Read(listed, sums.data());
    data_->Read(range, out);
    const std::string_view bytes(reinterpret_cast<const char*>(out), range.size);
    for (uint64_t block = 0; block * block_size_ < range.size; ++block) {
      if (Crc32(bytes.substr(block * block_size_, block_size_)) != LoadBigEndianWord(&sums[block * kChecksumSize])) {
        ThrowMismatch(range.offset + block * block_size_);
      }
    }
  }

  [[noreturn]] void ThrowMismatch(uint64_t offset) const {
    throw FileError(FileError::Kind::kMalformed, path_,
                    "from byte " + std::to_string(offset) +
                        " it doesn't match the checksums in Hadoop's .crc file beside it. One of the two is damaged, "
                        "or the .crc file is that of an earlier file");
  }

  std::unique_ptr<InputFile> data_;
  std::unique_ptr<InputFile> sums_;
  uint64_t block_size_;
  std::string path_;
};

std::unique_ptr<InputFile> OpenChecksums(const std::filesystem::path& data) {
  const std::string path = (data.parent_path() / ".").concat(data.filename().native()).concat(".crc");
  const auto entry = StatLocal(path);
  if (!entry || entry->kind != LocalEntry::Kind::kFile || entry->version.size < kChecksumHeaderSize) {
    return nullptr;
  }
  try {
    return OpenLocalFile(path, entry->version);
  } catch (const FileError&) {
    return nullptr;
  }
}

}  // namespace

std::unique_ptr<InputFile> WithHadoopChecksums(std::unique_ptr<InputFile> file, const std::string& path) {
  auto sums = OpenChecksums(path);
  if (sums == nullptr) {
    return file;
  }
  std::array<uint8_t, kChecksumHeaderSize> header{};
  sums->Read({.size = header.size()}, header.data());
  if (std::memcmp(header.data(), kChecksumMark.data(), kChecksumMark.size()) != 0) {
    return file;
  }
  const auto block_size = static_cast<int32_t>(LoadBigEndianWord(&header[kChecksumMark.size()]));
  if (block_size <= 0) {
    throw FileError(FileError::Kind::kMalformed, path, "Hadoop's .crc file beside it has no valid size of a block");
  }
  return std::make_unique<ChecksummedFile>(std::move(file), std::move(sums), block_size, path);
}

}  // namespace winnow::jni
