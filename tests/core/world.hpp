#pragma once

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "scan/scan_context.hpp"

namespace winnow::test {

class MemoryFile final : public parquet::InputFile {
 public:
  explicit MemoryFile(std::string_view bytes) : bytes_(bytes) {}

  uint64_t size() const override { return bytes_.size(); }
  uint64_t request_cost() const override { return 64; }
  void Read(parquet::ByteRange range, uint8_t* out) override {
    if (!parquet::ByteRange{.size = size()}.Contains(range)) {
      throw std::out_of_range("the reader asked for bytes past the end");
    }
    std::ranges::copy(bytes_.substr(range.offset, range.size), out);
  }

 private:
  std::string_view bytes_;
};

/// A table of one file in memory, and a host with a small memory limit.
class World final : public Table, public ScanHost, public Allocator {
 public:
  explicit World(std::string bytes) : bytes_(std::move(bytes)) {}

  ScanEnvironment environment() {
    return {.table = *this, .host = *this, .metadata = metadata_, .counters = counters_};
  }

  size_t file_count() const override { return 1; }
  const std::string& Path(size_t /*file*/) const override { return path_; }
  FileVersion Version(size_t /*file*/) override { return {.size = bytes_.size(), .is_settled = true}; }
  std::unique_ptr<parquet::InputFile> Open(size_t /*file*/, const FileVersion& /*version*/) override {
    return std::make_unique<MemoryFile>(bytes_);
  }
  std::optional<Scalar> Constant(size_t /*file*/, size_t /*column*/) override { return std::nullopt; }

  Allocator& allocator() override { return *this; }
  std::unique_ptr<HostExpression> MakeExpression(size_t /*host_id*/) override { return nullptr; }
  std::optional<Predicate> CurrentHint() override { return std::nullopt; }
  void CheckInterrupt() override {}

  uint8_t* Allocate(size_t size) override {
    Require(size < (size_t{16} << 20), "out of memory");
    return System().Allocate(size);
  }
  void Free(uint8_t* data, size_t size) noexcept override { System().Free(data, size); }

 private:
  std::string bytes_;
  std::string path_ = "memory";
  MetadataCache metadata_{size_t{1} << 20};
  ScanCounters counters_;
};

}  // namespace winnow::test
