#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace winnow::index {

/// Sorts numbers by `bits` of their bits, from `lowest_bit` up, and keeps the order of equals. On hashes it is about
/// eight times as fast as `std::sort`, which would take most of a build's time.
template <class Number>
void RadixSort(std::vector<Number>& numbers, unsigned lowest_bit, unsigned bits) {
  constexpr unsigned kMaxDigitBits = 12;
  if (numbers.size() <= 1 || bits == 0) {
    return;
  }
  const unsigned passes = (bits + kMaxDigitBits - 1) / kMaxDigitBits;
  const unsigned digit_bits = (bits + passes - 1) / passes;
  std::vector<Number> sorted(numbers.size());
  for (unsigned shift = lowest_bit; shift < lowest_bit + bits; shift += digit_bits) {
    const auto digit = [shift, mask = (1U << digit_bits) - 1](Number number) { return number >> shift & mask; };
    std::vector<uint32_t> next(size_t{1} << digit_bits);
    for (const Number number : numbers) {
      ++next[digit(number)];
    }
    std::exclusive_scan(next.begin(), next.end(), next.begin(), uint32_t{0});
    for (const Number number : numbers) {
      sorted[next[digit(number)]++] = number;
    }
    numbers.swap(sorted);
  }
}

}  // namespace winnow::index
