#include "filter/kernels/kernels.hpp"

#include <catch.hpp>

#include "support.hpp"

namespace winnow::test {
namespace {

/// Calls `check(kernels, count)` for each set that this CPU runs, and sizes on both sides of each vector and word.
template <class Check>
void ForEachSetAndSize(const Check& check) {
  for (const Kernels* kernels : SupportedKernels()) {
    for (const size_t count : {0, 1, 3, 7, 8, 9, 15, 16, 17, 63, 64, 65, 127, 128, 1000, 2048}) {
      CAPTURE(kernels->name, count);
      check(*kernels, count);
    }
  }
}

/// Of exactly this size, so that the sanitizers catch a kernel that goes further than it may.
template <class T>
std::vector<T> RandomValues(Random& random, size_t count, uint64_t modulus = 0) {
  std::vector<T> values(count);
  std::ranges::generate(values, [&] { return static_cast<T>(modulus == 0 ? random.Bits() : random.Below(modulus)); });
  return values;
}

template <class T>
const uint8_t* BytesAt(const std::vector<T>& values) {
  return reinterpret_cast<const uint8_t*>(values.data());
}

TEST_CASE("Unpacking gives the bits one by one would") {
  Random random(6);
  ForEachSetAndSize([&](const Kernels& kernels, size_t count) {
    for (unsigned width = 0; width <= 32; ++width) {
      const auto packed = RandomValues<uint8_t>(random, (count * width + 7) / 8 + Buffer::kPadding);
      std::vector<uint32_t> expected(count);
      for (size_t bit = 0; bit < count * width; ++bit) {
        expected[bit / width] |= ((packed[bit / 8] >> (bit % 8)) & 1U) << (bit % width);
      }
      std::vector<uint32_t> out(count + 15);
      kernels.unpack(packed.data(), width, count, out.data());
      out.resize(count);
      CAPTURE(width);
      REQUIRE(out == expected);
      REQUIRE(kernels.largest(expected.data(), count) == (count == 0 ? 0 : std::ranges::max(expected)));
    }
  });
}

TEMPLATE_TEST_CASE("Gathering gives the entry at each index", "", uint32_t, uint64_t) {
  Random random(7);
  const auto table = RandomValues<TestType>(random, 300);
  ForEachSetAndSize([&](const Kernels& kernels, size_t count) {
    const auto indices = RandomValues<uint32_t>(random, count, table.size());
    std::vector<TestType> expected(count);
    std::ranges::transform(indices, expected.begin(), [&](uint32_t index) { return table[index]; });
    std::vector<TestType> out(count);
    (sizeof(TestType) == 4 ? kernels.gather32 : kernels.gather64)(BytesAt(table), indices.data(), count,
                                                                  reinterpret_cast<uint8_t*>(out.data()));
    REQUIRE(out == expected);
  });
}

TEMPLATE_TEST_CASE("Comparing equals its portable twin", "", uint32_t, uint64_t) {
  Random random(8);
  ForEachSetAndSize([&](const Kernels& kernels, size_t count) {
    for (int round = 0; round < 20; ++round) {
      const auto values = RandomValues<TestType>(random, count, round % 2 == 0 ? 0 : 9);
      const auto ends = RandomValues<TestType>(random, 2, round % 2 == 0 ? 0 : 5);
      const auto earlier_bits = RandomValues<uint64_t>(random, MaskWords(count), round % 4 < 2 ? 1 : 0);
      const auto run = [&](const Kernels& set) {
        auto mask = earlier_bits;
        if constexpr (sizeof(TestType) == 4) {
          set.in_range32(BytesAt(values), count, ends[0], ends[1], mask.data());
        } else {
          set.in_range64(BytesAt(values), count, ends[0], ends[1], mask.data());
        }
        return mask;
      };
      REQUIRE(run(kernels) == run(kPortableKernels));
    }
  });
}

TEST_CASE("Probing finds each hash that was added, and equals its portable twin") {
  Random random(17);
  ForEachSetAndSize([&](const Kernels& kernels, size_t count) {
    const auto hashes = RandomValues<uint64_t>(random, count);
    std::vector<BloomBlock> blocks(1 + count / 100);
    for (size_t i = 0; i < count; i += 2) {
      blocks[BloomBlock::IndexOf(hashes[i], blocks.size())].Add(hashes[i]);
    }
    std::vector<uint64_t> mask(MaskWords(count));
    std::vector<uint64_t> expected(mask);
    kernels.probe(blocks, hashes.data(), count, mask.data());
    kPortableKernels.probe(blocks, hashes.data(), count, expected.data());
    REQUIRE(mask == expected);
    for (size_t i = 0; i < count; i += 2) {
      REQUIRE(GetBit(mask.data(), i));
    }
  });
}

TEMPLATE_TEST_CASE("Hashing integers equals a plain loop", "", int32_t, int64_t) {
  Random random(11);
  ForEachSetAndSize([&](const Kernels& set, size_t count) {
    const auto values = RandomValues<TestType>(random, count);
    std::vector<uint64_t> hashes(count);
    (sizeof(TestType) == 4 ? set.hash32 : set.hash64)(BytesAt(values), count, hashes.data());
    for (size_t i = 0; i < count; ++i) {
      REQUIRE(hashes[i] == MixBits(static_cast<uint64_t>(int64_t{values[i]})));
    }
  });
}

TEST_CASE("Looking up codes and selecting rows equal a plain loop") {
  Random random(9);
  const size_t words = GENERATE(1, 5, 17, 32, 33, 200);
  ForEachSetAndSize([&](const Kernels& kernels, size_t count) {
    const auto passing = RandomValues<uint64_t>(random, words);
    const auto codes = RandomValues<uint32_t>(random, count, passing.size() * 64);
    std::vector<uint64_t> mask(MaskWords(count));
    kernels.look_up(passing, codes.data(), count, mask.data());

    const auto listed = RandomValues<uint32_t>(random, count);
    for (const RowSet rows : {RowSet::Run(70, count), RowSet::List(listed.data(), count)}) {
      std::vector<uint32_t> expected;
      for (size_t i = 0; i < count; ++i) {
        if (GetBit(passing.data(), codes[i])) {
          expected.push_back(rows[i]);
        }
      }
      std::vector<uint32_t> out(expected.size() + 16);
      out.resize(kernels.select(mask.data(), rows, out.data()));
      REQUIRE(out == expected);
    }
  });
}

TEST_CASE("Expanding values to their marked places equals a plain loop") {
  Random random(10);
  ForEachSetAndSize([&](const Kernels& kernels, size_t count) {
    const auto mask = RandomValues<uint64_t>(random, MaskWords(count));
    const auto values = RandomValues<uint32_t>(random, count + 16);
    for (const uint32_t* given : {values.data(), static_cast<const uint32_t*>(nullptr)}) {
      std::vector<uint32_t> expected(count);
      uint32_t next = 0;
      for (uint32_t i = 0; i < count; ++i) {
        if (GetBit(mask.data(), i)) {
          expected[i] = given != nullptr ? given[next] : next;
          ++next;
        }
      }
      std::vector<uint32_t> out(count + 15);
      kernels.expand(mask.data(), count, given, out.data());
      out.resize(count);
      REQUIRE(out == expected);

      if (given != nullptr) {
        std::vector<uint32_t> in_place(count + 16);
        std::copy_n(given, next, &in_place[count - next]);
        kernels.expand(mask.data(), count, &in_place[count - next], in_place.data());
        in_place.resize(count);
        REQUIRE(in_place == expected);
      }
    }
  });
}

}  // namespace
}  // namespace winnow::test
