// Times the Bloom filter's probe in each instruction set, and prints a Markdown table.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <vector>

#include "filter/kernels/kernels.hpp"
#include "filter/runtime/hash_filter.hpp"

namespace {

using winnow::kBatchRows;

std::vector<uint64_t> RandomHashes(size_t count, uint64_t seed) {
  std::vector<uint64_t> hashes(count);
  std::ranges::generate(hashes, std::mt19937_64(seed));
  return hashes;
}

/// Returns the best rate of several runs, in millions of probes a second.
double ProbeRate(const winnow::Kernels& kernels, const winnow::BloomFilter& filter,
                 const std::vector<uint64_t>& hashes) {
  double best = 0;
  for (int run = 0; run < 15; ++run) {
    const auto start = std::chrono::steady_clock::now();
    for (size_t first = 0; first < hashes.size(); first += kBatchRows) {
      winnow::BatchMask mask{};
      kernels.probe(filter.blocks(), &hashes[first], kBatchRows, mask.data());
    }
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    best = std::max(best, static_cast<double>(hashes.size()) / time.count());
  }
  return best;
}

}  // namespace

int main() {
  const std::vector<uint64_t> probes = RandomHashes(2048 * kBatchRows, 0);
  std::puts("\n## The Bloom filter's probe\n");
  std::puts(
      "| keys | filter, KB | kernels | million probes a second | speed-up |\n| ---: | ---: | --- | ---: | ---: |");
  for (const size_t keys : {20'000, 200'000'000}) {
    winnow::BloomFilter filter(winnow::BloomFilter::BlocksFor(keys, 0.01));
    constexpr size_t kKeysAtOnce = 20'000;
    for (size_t added = 0; added < keys; added += kKeysAtOnce) {
      filter.Add(RandomHashes(kKeysAtOnce, added + 1));
    }
    const double portable = ProbeRate(winnow::kPortableKernels, filter, probes);
    for (const winnow::Kernels* kernels : winnow::SupportedKernels()) {
      const double rate = kernels == &winnow::kPortableKernels ? portable : ProbeRate(*kernels, filter, probes);
      std::printf("| %zu | %zu | %s | %.0f | %.1fx |\n", keys, filter.memory_used() / 1000, kernels->name, rate,
                  rate / portable);
    }
  }
}
