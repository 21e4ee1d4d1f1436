#include "types/buffer.hpp"

#include <atomic>

#include "types/platform.hpp"

namespace winnow {
namespace {

class SystemAllocator final : public Allocator {
 public:
  uint8_t* Allocate(size_t size) override { return new uint8_t[size]; }
  void Free(uint8_t* data, size_t /*size*/) noexcept override { delete[] data; }
};

}  // namespace

void PrepareBlock(uint8_t* data, size_t size) {
  constexpr size_t kPage = 4096;
  // A process's first blocks are new from the kernel. Later ones have mostly been used before, and need no mapping.
  constexpr size_t kNewBytes = size_t{32} << 20;
  static std::atomic<size_t> allocated = 0;
  constexpr size_t kHugePage = size_t{2} << 20;
  void* start = data;
  // Only whole, aligned huge pages can be advised, and a smaller block has too few of them to pay for the call.
  if (size >= 4 * kHugePage && std::align(kHugePage, kHugePage, start, size) != nullptr) {
    platform::AdviseHugePages(start, size - size % kHugePage);
  } else if (size >= 16 * kPage && allocated < kNewBytes && allocated.fetch_add(size) < kNewBytes &&
             std::align(kPage, kPage, start, size) != nullptr) {
    platform::AdviseWriting(start, size - size % kPage);
  }
}

Allocator& Allocator::System() {
  static SystemAllocator allocator;
  return allocator;
}

}  // namespace winnow
