#include "index/segment_writer.hpp"

#include <algorithm>

#include "encoding/deflate.hpp"
#include "index/radix_sort.hpp"
#include "index/record.hpp"

namespace winnow::index {
namespace {

/// A slice is 2^5 neighbouring blocks of postings, which are sorted together within the CPU's cache.
constexpr unsigned kSliceBits = 5;
constexpr uint64_t kSlicesAtOnce = 128;
/// Larger blocks of records compress better, but a query that wants one file's record decompresses a whole block.
constexpr size_t kRecordBlockBytes = size_t{64} << 10;

struct EncodedSlice {
  std::string bytes;
  std::vector<uint64_t> block_sizes;
  uint64_t postings = 0;
};

EncodedSlice EncodeSlice(const PostingSection& section, uint64_t first_block, uint64_t block_count,
                         const SegmentWriter::Collect& collect) {
  const PostingBlocks& blocks = section.blocks;
  std::vector<Posting> postings;
  collect({.first = blocks.FirstTermOf(first_block), .end = blocks.FirstTermOf(first_block + block_count)}, postings);
  RadixSort(postings, 32, static_cast<unsigned>(std::countr_zero(blocks.FirstTermOf(block_count))));
  EncodedSlice slice{.bytes = {}, .block_sizes = {}, .postings = postings.size()};
  auto first = postings.begin();
  for (uint64_t block = first_block; block < first_block + block_count; ++block) {
    const auto end = std::partition_point(first, postings.end(),
                                          [&](Posting posting) { return blocks.BlockOf(TermOf(posting)) <= block; });
    std::string bytes = blocks.Encode(block, {std::exchange(first, end), end});
    Seal(bytes, section.range.offset + block);
    slice.bytes += bytes;
    slice.block_sizes.push_back(bytes.size());
  }
  return slice;
}

}  // namespace

SegmentWriter::SegmentWriter(std::unique_ptr<OutputFile> file, Definition definition, std::vector<FileEntry> files,
                             IoPool* pool)
    : file_(std::move(file)), head_{.definition = std::move(definition), .files = std::move(files)}, pool_(pool) {
  uint32_t zones = 0;
  for (FileEntry& entry : head_.files) {
    entry.first_zone = std::exchange(zones, zones + entry.zones);
  }
}

ByteRange SegmentWriter::Append(std::string_view bytes) {
  file_->Append(bytes);
  return {.offset = std::exchange(size_, size_ + bytes.size()), .size = bytes.size()};
}

void SegmentWriter::AddPostings(PostingSection section, const Collect& collect) {
  section.blocks = PostingBlocks::For(std::exchange(section.postings, 0), head_.zones());
  section.range.offset = size_;
  const uint64_t in_slice = std::min(section.blocks.count(), uint64_t{1} << kSliceBits);
  RecordWriter directory;
  for (uint64_t first = 0; first < section.blocks.count(); first += kSlicesAtOnce * in_slice) {
    std::vector<EncodedSlice> slices(std::min(kSlicesAtOnce, (section.blocks.count() - first) / in_slice));
    RunTogether(pool_, slices.size(),
                [&](size_t i) { slices[i] = EncodeSlice(section, first + i * in_slice, in_slice, collect); });
    for (const EncodedSlice& slice : slices) {
      uint64_t offset = Append(slice.bytes).offset;
      for (const uint64_t size : slice.block_sizes) {
        directory.Fixed(std::exchange(offset, offset + size));
      }
      section.postings += slice.postings;
    }
  }
  section.range.size = Append(directory.Fixed(size_).bytes()).end() - section.range.offset;
  head_.postings.push_back(std::move(section));
}

void SegmentWriter::AddRecords(SectionKind kind, const std::function<std::string()>& next_record) {
  for (uint32_t first = 0; first < head_.files.size();) {
    std::vector<std::string> records;
    for (size_t size = 0; size < kRecordBlockBytes && first + records.size() < head_.files.size();) {
      size += records.emplace_back(next_record()).size() + 1;
    }
    std::string plain = RecordWriter().Texts(records).Take();
    std::string compressed = Deflate(plain);
    // A small gain is not worth the time that every query would spend on decompressing.
    RecordBlock block{.first_file = first,
                      .files = static_cast<uint32_t>(records.size()),
                      .range = {},
                      .plain_bytes = static_cast<uint32_t>(plain.size()),
                      .is_compressed = compressed.size() < plain.size() / 2};
    std::string& stored = block.is_compressed ? compressed : plain;
    Seal(stored, size_);
    block.range = Append(stored);
    (kind == SectionKind::kCatalog ? head_.catalog : head_.totals).push_back(block);
    first += block.files;
  }
}

void SegmentWriter::Finish() {
  const std::string plain = head_.Encode();
  std::string stored = Deflate(plain);
  Seal(stored, size_);
  Append(stored);
  const Trailer trailer{.head_bytes = static_cast<uint32_t>(stored.size()),
                        .plain_head_bytes = static_cast<uint32_t>(plain.size())};
  Append(RecordWriter().Fixed(trailer).bytes());
  file_->Publish();
}

}  // namespace winnow::index
