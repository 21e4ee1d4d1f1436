// A segment's checksums would stop nearly every input, so the parsers behind them get theirs directly.

#include <algorithm>
#include <numeric>

#include "fuzzers.hpp"
#include "index/catalog.hpp"
#include "index/record.hpp"
#include "index/segment.hpp"
#include "index/totals.hpp"

namespace winnow::fuzz {
namespace {

class SegmentBytes final : public InputFile {
 public:
  explicit SegmentBytes(std::string_view bytes) : bytes_(bytes) {}

  uint64_t size() const override { return bytes_.size(); }
  uint64_t request_cost() const override { return 64; }
  void Read(ByteRange range, uint8_t* out) override {
    Promised(ByteRange{.size = size()}.Contains(range), "a read lies within its file");
    std::ranges::copy(bytes_.substr(range.offset, range.size), out);
  }

 private:
  std::string_view bytes_;
};

void FuzzWholeSegment(std::string_view bytes) {
  SegmentBytes file(bytes);
  const index::Segment segment(file);
  for (uint32_t number = 0; number < segment.head().files.size(); ++number) {
    for (const auto kind : {index::SectionKind::kCatalog, index::SectionKind::kTotals}) {
      Accepts([&] { segment.Record(kind, number, [&]() -> InputFile& { return file; }); });
    }
  }
  for (const index::PostingSection& section : segment.head().postings) {
    const index::TermRange all{.end = uint64_t{1} << 32};
    std::vector<index::Posting> postings;
    Accepts([&] { segment.ReadPostings(section, {&all, 1}, file, nullptr, postings); });
  }
}

void FuzzHead(std::string_view bytes) {
  constexpr uint64_t kBodyBytes = 1 << 20;
  const std::string again = index::Head::Decode(bytes, kBodyBytes).Encode();
  Promised(index::Head::Decode(again, kBodyBytes).Encode() == again, "a head survives being written and read");
}

void FuzzPostings(Input in) {
  const index::PostingBlocks blocks{.bits = in.Take<uint8_t>() % 16U, .zones = in.Take<uint16_t>()};
  const uint64_t block = in.Take<uint16_t>() % blocks.count();
  const auto decode = [&](std::string bytes) {
    std::vector<index::Posting> postings;
    const size_t size = bytes.size();
    bytes.append(Buffer::kPadding, '\0');
    blocks.Decode(block, std::string_view(bytes).substr(0, size), {.end = uint64_t{1} << 32}, postings);
    return postings;
  };
  const std::vector<index::Posting> postings = decode(std::string(in.rest()));
  Promised(std::ranges::adjacent_find(postings, std::greater_equal()) == postings.end(), "postings ascend");
  Promised(decode(blocks.Encode(block, postings)) == postings, "postings survive being written and read");
}

/// The input has a file's totals, and then its record in the catalog.
void FuzzRecords(std::string_view bytes) {
  index::RecordReader in(bytes);
  index::RecordReader totals_of_file(in.View());
  const std::string_view record = in.View();
  parquet::SchemaPool schemas;
  const parquet::Footer footer(std::string(index::FooterIn(record)), schemas);
  std::vector<size_t> leaves(footer.schema()->leaves().size());
  std::iota(leaves.begin(), leaves.end(), 0);
  Accepts([&] { index::RecallFacts(record, footer, leaves); });
  for (size_t row_group = 0; row_group < footer.row_groups().size(); ++row_group) {
    const index::Totals totals(totals_of_file.View(), footer, row_group);
    for (const size_t leaf : leaves) {
      if (const index::Totals::Measure* measure = totals.FindMeasure(leaf)) {
        const size_t groups =
            measure->is_float ? totals.Read<double>(*measure).size() : totals.Read<int64_t>(*measure).size();
        Promised(groups == totals.rows().size(), "each group has its totals");
      }
    }
  }
}

}  // namespace

void FuzzIndex(std::string_view input) {
  Input in(input);
  switch (in.Take<uint8_t>() % 4) {
    case 0:
      return FuzzWholeSegment(in.rest());
    case 1:
      return FuzzHead(in.rest());
    case 2:
      return FuzzPostings(in);
    default:
      return FuzzRecords(in.rest());
  }
}

}  // namespace winnow::fuzz
