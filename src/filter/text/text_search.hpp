#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "filter/kernels/kernels.hpp"
#include "filter/text/needles.hpp"
#include "filter/value_filter.hpp"

namespace winnow {

/// Passes the strings that hold one of some needles. Immutable, so threads share it.
class TextSearch final : public ValueTest {
 public:
  /// There must be a needle, and none may be empty.
  explicit TextSearch(const Needles& needles, const Kernels& kernels = ActiveKernels(), bool null_passes = false);

  const Needles& sought() const { return sought_; }

  bool null_passes() const override { return null_passes_; }
  void Mark(const uint8_t* values, size_t count, uint64_t* mask) const override;
  bool takes_packed_strings() const override { return true; }
  bool MayPassWithin(std::span<const uint8_t> bytes) const override;
  void MarkPacked(const PackedStrings& strings, uint64_t* mask) const override;

 private:
  struct Needle {
    std::string text;
    TextProbe probe;
    bool starts_beyond_ascii = false;
  };

  bool IsAt(const Needle& needle, const uint8_t* text) const;
  /// Returns where the needle first lies whole in the text from `at` on, or else the text's size.
  size_t Find(const Needle& needle, std::span<const uint8_t> text, size_t at) const;
  /// Calls `visit(needle)` until that returns true, but not with needles that the text plainly lacks.
  template <class Visit>
  bool AnyNeedleFor(std::span<const uint8_t> text, const Visit& visit) const;

  Needles sought_;
  const Kernels& kernels_;
  std::vector<Needle> needles_;
  bool in_any_case_;
  bool null_passes_;
};

}  // namespace winnow
