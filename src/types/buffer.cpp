#include "types/buffer.hpp"

namespace winnow {
namespace {

class SystemAllocator final : public Allocator {
 public:
  uint8_t* Allocate(size_t size) override { return new uint8_t[size]; }
  void Free(uint8_t* data, size_t /*size*/) noexcept override { delete[] data; }
};

}  // namespace

Allocator& Allocator::System() {
  static SystemAllocator allocator;
  return allocator;
}

}  // namespace winnow
