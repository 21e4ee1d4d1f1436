#pragma once

// What a scan needs of a host, without DuckDB.

#include <atomic>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "scan/scan.hpp"

namespace winnow::test {

class MemoryFile final : public InputFile {
 public:
  static constexpr uint64_t kNear = 64;

  explicit MemoryFile(std::string_view bytes, uint64_t request_cost = kNear)
      : bytes_(bytes), request_cost_(request_cost) {}

  uint64_t size() const override { return bytes_.size(); }
  uint64_t request_cost() const override { return request_cost_; }
  void Read(ByteRange range, uint8_t* out) override {
    if (!ByteRange{.size = size()}.Contains(range)) {
      throw std::out_of_range("the reader asked for bytes past the end");
    }
    bytes_.copy(reinterpret_cast<char*>(out), range.size, range.offset);
  }

 private:
  std::string_view bytes_;
  uint64_t request_cost_;
};

/// Refuses what a host's memory limit would.
class CappedAllocator final : public Allocator {
 public:
  explicit CappedAllocator(size_t limit) : left_(limit) {}

  uint8_t* Allocate(size_t size) override {
    Require(size <= left_, "out of memory");
    left_ -= size;
    return System().Allocate(size);
  }
  void Free(uint8_t* data, size_t size) noexcept override {
    left_ += size;
    System().Free(data, size);
  }

 private:
  std::atomic<size_t> left_;
};

/// A table of one file in memory, and a host with a small memory limit.
class World : public Table, public ScanHost {
 public:
  explicit World(std::string bytes, size_t memory_limit = size_t{16} << 20)
      : bytes_(std::move(bytes)), allocator_(memory_limit) {}

  ScanEnvironment environment() {
    return {.table = *this, .host = *this, .metadata = metadata_, .counters = counters_};
  }

  size_t file_count() const override { return 1; }
  const std::string& Path(size_t /*file*/) const override { return path_; }
  FileVersion Version(size_t /*file*/) override { return {.size = bytes_.size(), .is_cacheable = true}; }
  std::unique_ptr<InputFile> Open(size_t /*file*/, const FileVersion& /*version*/) override {
    return std::make_unique<MemoryFile>(bytes_);
  }
  std::optional<Scalar> Constant(size_t /*file*/, size_t /*column*/) override { return std::nullopt; }

  Allocator& allocator() override { return allocator_; }
  std::unique_ptr<HostExpression> MakeExpression(size_t /*host_id*/) override { return nullptr; }
  std::optional<Predicate> CurrentHint() override { return std::nullopt; }
  void CheckInterrupt() override {}

 private:
  std::string bytes_;
  CappedAllocator allocator_;
  std::string path_ = "memory";
  MetadataCache metadata_{std::make_shared<CacheMemory>(size_t{1} << 20)};
  ScanCounters counters_;
};

/// Buffers of exactly the size asked for.
class HeapColumn final : public ColumnWriter, public RowSink {
 public:
  void Start(size_t count) override {
    Require(count <= kMaxValues, "out of memory");
    values_ = std::vector<Int128>(count);
    validity_ = std::vector<uint64_t>(MaskWords(count), ~uint64_t{0});
  }
  uint8_t* Values() override { return reinterpret_cast<uint8_t*>(values_.data()); }
  uint64_t* Validity() override { return validity_.data(); }
  HeapColumn& Child(size_t index) override {
    while (children_.size() <= index) {
      children_.push_back(std::make_unique<HeapColumn>());
    }
    return *children_[index];
  }
  void Retain(const std::shared_ptr<const Buffer>& strings) override { retained_.push_back(strings); }
  ColumnWriter* Writer(size_t position) override { return &Child(position); }

  size_t size() const { return values_.size(); }
  template <class T>
  const T* As() const {
    return reinterpret_cast<const T*>(values_.data());
  }

 private:
  static constexpr size_t kMaxValues = size_t{1} << 18;

  std::vector<std::shared_ptr<const Buffer>> retained_;
  std::vector<Int128> values_;
  std::vector<uint64_t> validity_;
  std::vector<std::unique_ptr<HeapColumn>> children_;
};

inline ColumnType TypeOf(const parquet::Schema& schema, const parquet::Field& field) {
  ColumnType type = field.children.empty() ? schema.leaves()[field.leaf].type : ColumnType{.id = field.id};
  for (const parquet::Field& child : field.children) {
    type.children.push_back(TypeOf(schema, child));
    type.child_names.push_back(child.name);
  }
  return type;
}

/// Asks for each column, in its own type.
inline ScanRequest EverythingIn(const parquet::Schema& schema) {
  ScanRequest request;
  for (const parquet::Field& field : schema.fields()) {
    request.output.push_back(request.columns.size());
    request.columns.push_back({.name = field.name, .type = TypeOf(schema, field)});
  }
  return request;
}

}  // namespace winnow::test
