#include "index/head.hpp"

#include <algorithm>

#include "index/record.hpp"

namespace winnow::index {
namespace {

constexpr const char* kBadHead = "its head contradicts itself";

std::string EncodeRecords(const RecordSection& blocks) {
  RecordWriter out;
  out.List(blocks, [&](const RecordBlock& block) {
    out.Number(block.files).Number(block.range.offset).Number(block.range.size).Number(block.plain_bytes);
    out.Number(block.is_compressed ? 1 : 0);
  });
  return out.Take();
}

std::string EncodePostings(const PostingSection& section) {
  RecordWriter out;
  out.Text(section.text).Texts(section.transform.json_path).Number(section.transform.lowers ? 1 : 0);
  out.List(section.leaves, [&](uint32_t leaf) { out.Number(leaf); });
  out.List(section.unknown_zones, [&](uint32_t zone) { out.Number(zone); });
  out.Number(section.postings).Number(section.blocks.bits).Number(section.range.offset).Number(section.range.size);
  return out.Take();
}

ByteRange ReadRange(RecordReader& in, uint64_t body_bytes) {
  const ByteRange range{.offset = in.Number(), .size = in.Number()};
  Require(ByteRange{.size = body_bytes}.Contains(range), "a section lies outside the file");
  return range;
}

RecordSection DecodeRecords(RecordReader in, const Head& head, uint64_t body_bytes) {
  uint64_t files = 0;
  RecordSection blocks = in.List([&] {
    const RecordBlock block{.first_file = static_cast<uint32_t>(files),
                            .files = in.Count(),
                            .range = ReadRange(in, body_bytes),
                            .plain_bytes = in.Count(),
                            .is_compressed = in.Number() != 0};
    files += block.files;
    Require(block.files > 0 && block.plain_bytes <= Head::kMaxPlainBytes, kBadHead);
    return block;
  });
  Require(blocks.empty() || files == head.files.size(), kBadHead);
  return blocks;
}

PostingSection DecodePostings(SectionKind kind, RecordReader in, const Head& head, uint64_t body_bytes) {
  PostingSection section{.kind = kind,
                         .text = in.Text(),
                         .transform = {.json_path = in.Texts(), .lowers = in.Number() != 0},
                         .leaves = in.List([&] { return in.Count(); }),
                         .unknown_zones = in.List([&] { return in.Count(); }),
                         .postings = in.Number(),
                         .blocks = {.bits = in.Count(), .zones = head.zones()},
                         .range = ReadRange(in, body_bytes)};
  Require(section.leaves.size() == head.files.size() && section.blocks.bits <= PostingBlocks::kMaxBits &&
              section.directory_bytes() <= section.range.size && section.postings / 8 <= section.range.size &&
              std::ranges::is_sorted(section.unknown_zones) &&
              (section.unknown_zones.empty() || section.unknown_zones.back() < head.zones()),
          kBadHead);
  return section;
}

}  // namespace

Stamp Stamp::Of(const FileVersion& version) {
  if (!version.is_cacheable) {
    return {.size = version.size};
  }
  if (version.inode == 0) {
    return {.size = version.size, .tag = version.store_tag};
  }
  return {.size = version.size,
          .modified_nanos = version.modified_nanos,
          .changed_nanos = version.changed_nanos,
          .inode = version.inode};
}

std::string Head::Encode() const {
  RecordWriter out;
  out.Texts(definition.keys).Texts(definition.words).Texts(definition.totals);
  out.List(files, [&](const FileEntry& file) {
    const Stamp& stamp = file.stamp;
    out.Text(file.name).Number(stamp.size).Signed(stamp.modified_nanos).Signed(stamp.changed_nanos);
    out.Number(stamp.inode).Text(stamp.tag).Fixed(file.layout).Number(file.zones);
  });
  for (const SectionKind kind : {SectionKind::kCatalog, SectionKind::kTotals}) {
    out.Number(static_cast<uint64_t>(kind)).Text(EncodeRecords(Records(kind)));
  }
  for (const PostingSection& section : postings) {
    out.Number(static_cast<uint64_t>(section.kind)).Text(EncodePostings(section));
  }
  return out.Take();
}

Head Head::Decode(std::string_view bytes, uint64_t body_bytes) {
  RecordReader in(bytes);
  Head head{.definition = {.keys = in.Texts(), .words = in.Texts(), .totals = in.Texts()}, .files = {}};
  uint64_t zones = 0;
  head.files = in.List([&] {
    FileEntry file{.name = in.Text(),
                   .stamp = {.size = in.Number(),
                             .modified_nanos = in.Signed(),
                             .changed_nanos = in.Signed(),
                             .inode = in.Number(),
                             .tag = in.Text()},
                   .layout = in.Fixed<uint64_t>(),
                   .zones = in.Count(),
                   .first_zone = static_cast<uint32_t>(zones)};
    zones += file.zones;
    // That many zones hold 2^44 rows. A search takes a bit for each.
    Require(zones <= uint64_t{1} << 28, kBadHead);
    return file;
  });
  while (!in.is_done()) {
    const uint64_t number = in.Number();
    const RecordReader section(in.View());
    switch (const auto kind = static_cast<SectionKind>(std::min<uint64_t>(number, UINT8_MAX))) {
      case SectionKind::kCatalog:
      case SectionKind::kTotals:
        (kind == SectionKind::kCatalog ? head.catalog : head.totals) = DecodeRecords(section, head, body_bytes);
        break;
      case SectionKind::kKeys:
      case SectionKind::kWords:
        head.postings.push_back(DecodePostings(kind, section, head, body_bytes));
        break;
      default:
        head.has_unknown_sections = true;
    }
  }
  return head;
}

}  // namespace winnow::index
