#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include "types/error.hpp"

namespace winnow {

static_assert(std::endian::native == std::endian::little, "Parquet's bytes are used as they lie");

/// Reads a value from an address that needn't be aligned. `Store` writes one.
template <class T>
T Load(const uint8_t* from) {
  T value;
  std::memcpy(static_cast<void*>(&value), from, sizeof(T));
  return value;
}

template <class T>
void Store(const T& value, uint8_t* to) {
  std::memcpy(to, &value, sizeof(T));
}

/// Supplies page-sized memory, so that a host can count it against its limit. Any thread may call it, and a block may
/// be freed by another thread than allocated it. It must outlive every `Buffer` that it has supplied.
class Allocator {
 public:
  virtual ~Allocator() = default;
  /// Returns uninitialized memory, aligned as by `malloc`. It never returns null, but throws when memory runs out.
  virtual uint8_t* Allocate(size_t size) = 0;
  /// Takes back a block. `size` is the one that `Allocate` was given.
  virtual void Free(uint8_t* data, size_t size) noexcept = 0;

  /// Returns an allocator that uses the heap and counts against no limit.
  static Allocator& System();
};

/// Spares a new block a fault for every 4 KiB. It asks for huge pages if it is very large.
void PrepareBlock(uint8_t* data, size_t size);

/// Uninitialized memory, followed by `kPadding` spare bytes so that kernels need no scalar tail.
class Buffer {
 public:
  static constexpr size_t kPadding = 64;

  Buffer() = default;
  Buffer(Allocator& allocator, size_t size)
      : data_(allocator.Allocate(size + kPadding), Deleter{.allocator = &allocator, .size = size}) {}

  explicit operator bool() const { return data_ != nullptr; }
  uint8_t* data() const { return data_.get(); }
  size_t size() const { return data_ ? data_.get_deleter().size : 0; }
  template <class T>
  T* As() const {
    return reinterpret_cast<T*>(data_.get());
  }

 private:
  struct Deleter {
    Allocator* allocator;
    size_t size;
    void operator()(uint8_t* data) const { allocator->Free(data, size + kPadding); }
  };
  std::unique_ptr<uint8_t, Deleter> data_;
};

/// A part of a `Buffer` that keeps the whole alive. `Buffer::kPadding` bytes past its end may be read.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(Buffer buffer)
      : owner_(std::make_shared<const Buffer>(std::move(buffer))), data_(owner_->data()), size_(owner_->size()) {}

  const uint8_t* data() const { return data_; }
  size_t size() const { return size_; }
  std::string_view view() const { return {reinterpret_cast<const char*>(data_), size_}; }
  const std::shared_ptr<const Buffer>& owner() const { return owner_; }

  Bytes Slice(size_t offset, size_t size) const {
    Require(offset <= size_ && size <= size_ - offset, "a length points past the end of its data");
    Bytes slice = *this;
    slice.data_ += offset;
    slice.size_ = size;
    return slice;
  }

  /// Splits off the first `size` bytes.
  Bytes Take(size_t size) {
    Bytes front = Slice(0, size);
    data_ += size;
    size_ -= size;
    return front;
  }

 private:
  std::shared_ptr<const Buffer> owner_;
  const uint8_t* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace winnow
