#include "filter/text/text_search.hpp"

#include <algorithm>
#include <catch.hpp>
#include <cctype>
#include <string>
#include <vector>

#include "support.hpp"

namespace winnow::test {
namespace {

std::string RandomText(Random& random, size_t least, size_t most) {
  std::string text;
  for (size_t size = least + random.Below(most - least); text.size() < size;) {
    text += random.Pick<std::string>({"a", "a", "A", "b", "@", "`", std::string(1, '\0'), "\x03", "\xC4\xB0", "\xE4"});
  }
  return text;
}

std::string Lowered(std::string text) {
  std::ranges::transform(text, text.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
  return text;
}

TEST_CASE("Every kernel finds just the strings that hold a needle") {
  Random random(1);
  for (int round = 0; round < Rounds(3000); ++round) {
    const Needles needles{.any_of = {RandomText(random, 1, 6), RandomText(random, 3, 9)},
                          .in_any_case = random.OneIn(2)};
    const auto fold = [&](const std::string& text) { return needles.in_any_case ? Lowered(text) : text; };
    const uint32_t gap = random.OneIn(2) ? 4 : 0;
    const size_t count = 1 + random.Below(100);
    std::string page;
    std::vector<uint32_t> starts;
    std::vector<uint64_t> expected(MaskWords(count));
    for (size_t i = 0; i < count; ++i) {
      page += std::string("a\x03\0\0", gap);  // A match mustn't reach into a length, nor into the next string.
      starts.push_back(page.size());
      const std::string text = RandomText(random, 0, random.OneIn(9) ? 200 : 8);
      page += text;
      OrBit(expected.data(), i, std::ranges::any_of(needles.any_of, [&](const std::string& needle) {
              return fold(text).find(fold(needle)) != std::string::npos;
            }));
    }
    starts.push_back(page.size() + gap);
    const Buffer buffer(Allocator::System(), page.size());
    std::fill_n(std::ranges::copy(page, buffer.data()).out, Buffer::kPadding, 'a');
    for (const Kernels* kernels : SupportedKernels()) {
      std::vector<uint64_t> mask(expected.size());
      TextSearch(needles, *kernels).MarkPacked({.data = buffer.data(), .starts = starts, .gap = gap}, mask.data());
      REQUIRE(mask == expected);
      const auto has = [&](const std::string& needle) { return fold(page).find(fold(needle)) != std::string::npos; };
      REQUIRE(TextSearch(needles, *kernels).MayPassWithin({buffer.data(), page.size()}) ==
              std::ranges::any_of(needles.any_of, has));
    }
  }
}

TEST_CASE("A regular expression's needles are text that each match has") {
  using Texts = std::vector<std::string>;
  const auto needles = [](std::string_view pattern) { return NeedlesOfRegularExpression(pattern, false).any_of; };
  CHECK(needles(R"(^id=\d+ timed? out\.$)") == Texts{" time"});
  CHECK(needles("(refused|reset) by") == Texts{"refused", "reset"});
  CHECK(needles("(optional)?x{0,2}ab+c") == Texts{"ab"});
  CHECK(needles("abc|d*").empty());
  CHECK(needles(std::string(100'000, '(')).empty());
}

}  // namespace
}  // namespace winnow::test
