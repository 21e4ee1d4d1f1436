// Usage: fuzz NAME [libFuzzer's options] [folders of inputs, or files to run once]

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <string_view>

#include "coverage.hpp"
#include "fuzzers.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): libFuzzer's interface, which comes without a header
extern "C" {
int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*run)(const uint8_t* data, size_t size));
void __sanitizer_cov_8bit_counters_init(uint8_t* first, uint8_t* end);
void __sanitizer_cov_pcs_init(const uintptr_t* first, const uintptr_t* end);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace winnow::fuzz {
namespace {

struct Fuzzer {
  std::string_view name;
  void (*run)(std::string_view input);
};

constexpr auto kFuzzers = std::to_array<Fuzzer>({
    {.name = "footer", .run = FuzzFooter},
    {.name = "page_header", .run = FuzzPageHeader},
    {.name = "page_index", .run = FuzzPageIndex},
    {.name = "decoders", .run = FuzzDecoders},
    {.name = "whole_file", .run = FuzzWholeFile},
    {.name = "avro", .run = FuzzAvro},
    {.name = "binary_row", .run = FuzzBinaryRow},
    {.name = "deletion_vector", .run = FuzzDeletionVector},
    {.name = "iceberg_metadata", .run = FuzzIcebergMetadata},
    {.name = "iceberg_manifest", .run = FuzzIcebergManifest},
    {.name = "delta_commit", .run = FuzzDeltaCommit},
    {.name = "delta_checkpoint", .run = FuzzDeltaCheckpoint},
    {.name = "index", .run = FuzzIndex},
    {.name = "runtime_filter", .run = FuzzRuntimeFilter},
});

const Fuzzer* chosen_fuzzer = nullptr;

int RunOnce(const uint8_t* data, size_t size) {
  Accepts([=] { chosen_fuzzer->run({reinterpret_cast<const char*>(data), size}); });
  return 0;
}

void AnnounceCounters() {
  // libFuzzer reports coverage only if each counter has an address and flags, though it needn't know them.
  static std::array<uintptr_t, 2 * kCounters> addresses;
  __sanitizer_cov_8bit_counters_init(block_counters.data(), block_counters.data() + block_counters.size());
  __sanitizer_cov_pcs_init(addresses.data(), addresses.data() + addresses.size());
}

}  // namespace
}  // namespace winnow::fuzz

int main(int argc, char** argv) {
  using namespace winnow::fuzz;
  chosen_fuzzer = std::ranges::find(kFuzzers, argc > 1 ? argv[1] : "", &Fuzzer::name);
  if (chosen_fuzzer == kFuzzers.end()) {
    std::fputs("The first argument must name a fuzzer.\n", stderr);
    return 2;
  }
  AnnounceCounters();
  argv[1] = argv[0];
  --argc;
  ++argv;
  return LLVMFuzzerRunDriver(&argc, &argv, RunOnce);
}
