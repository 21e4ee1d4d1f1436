#pragma once

#include <algorithm>
#include <catch.hpp>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "types/buffer.hpp"

namespace winnow::test {

/// Seeded, so that a failure repeats.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t Bits() { return engine_(); }
  size_t Below(size_t end) { return engine_() % end; }
  bool OneIn(size_t odds) { return Below(odds) == 0; }
  template <class T>
  T Pick(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

/// A sanitizer slows a test tenfold, and finds its faults in the first rounds. The plain build runs them all.
constexpr int Rounds(int all) { return WINNOW_SANITIZED ? all / 10 : all; }

/// What lies in a folder of `../shared/data`, by name. Without it, the test says that it is skipped.
inline std::vector<std::filesystem::path> SharedFiles(std::string_view name) {
  const auto folder = std::filesystem::path(WINNOW_SHARED) / "data" / name;
  if (!exists(folder)) {
    REQUIRE(std::getenv("CI") == nullptr);
    WARN("Skipped: needs " << folder);
    return {};
  }
  std::vector<std::filesystem::path> files{std::filesystem::directory_iterator(folder), {}};
  std::ranges::sort(files);
  return files;
}

inline std::string ContentsOf(const std::filesystem::path& file) {
  return (std::ostringstream() << std::ifstream(file).rdbuf()).str();
}

inline Bytes BytesOf(std::string_view text) {
  Buffer buffer(Allocator::System(), text.size());
  std::ranges::copy(text, buffer.data());
  return Bytes(std::move(buffer));
}

}  // namespace winnow::test
