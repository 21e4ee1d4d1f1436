#include "index/segment.hpp"

#include <algorithm>

#include "encoding/deflate.hpp"
#include "index/record.hpp"

namespace winnow::index {
namespace {

/// One request fetches this many neighbouring blocks of records from an object store. That is a few MB at most.
constexpr size_t kBlocksInRequest = 128;

Bytes ReadBytes(InputFile& file, ByteRange range) {
  Buffer buffer(Allocator::System(), range.size);
  if (range.size > 0) {
    file.Read(range, buffer.data());
  }
  return Bytes(std::move(buffer));
}

std::vector<std::string> DecodeBlock(const RecordBlock& block, const Bytes& stored) {
  const std::string_view bytes = Unseal(stored.view(), block.range.offset);
  const std::string plain = block.is_compressed ? Inflate(bytes, block.plain_bytes) : "";
  std::vector<std::string> records = RecordReader(block.is_compressed ? plain : bytes).Texts();
  Require(records.size() == block.files, "a block has the wrong number of records");
  return records;
}

}  // namespace

Segment::Segment(InputFile& file) {
  const uint64_t size = file.size();
  Require(size >= sizeof(Trailer), "it is cut short");
  tail_range_.size = std::min(size, file.is_remote() ? kRemoteRequestCost : sizeof(Trailer));
  tail_range_.offset = size - tail_range_.size;
  tail_ = ReadBytes(file, tail_range_);
  const auto trailer = Load<Trailer>(tail_.data() + tail_.size() - sizeof(Trailer));
  Require(trailer.magic == Trailer::kMagic, "it is cut short, or is no part of an index");
  if (trailer.version != Trailer::kVersion) {
    throw Unsupported("it has version " + std::to_string(trailer.version) + " of the format, which this release lacks");
  }
  Require(trailer.head_bytes <= size - sizeof(Trailer) && trailer.plain_head_bytes <= Head::kMaxPlainBytes,
          "its head claims to be larger than the file");
  const ByteRange range{.offset = size - sizeof(Trailer) - trailer.head_bytes, .size = trailer.head_bytes};
  const Bytes stored = Read({&range, 1}, file, nullptr)[0];
  head_ = Head::Decode(Inflate(Unseal(stored.view(), range.offset), trailer.plain_head_bytes), range.offset);

  std::unordered_map<uint64_t, uint32_t> by_layout;
  by_name_.reserve(head_.files.size());
  for (uint32_t number = 0; number < head_.files.size(); ++number) {
    by_name_.emplace(head_.files[number].name, number);
    first_alike_.push_back(by_layout.try_emplace(head_.files[number].layout, number).first->second);
  }
  catalog_.resize(head_.catalog.size());
  totals_.resize(head_.totals.size());
  bytes = sizeof(Segment) + tail_.size() + 4 * size_t{trailer.plain_head_bytes};
}

std::optional<uint32_t> Segment::Find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Bytes> Segment::Read(std::span<const ByteRange> ranges, InputFile& file, IoPool* pool) const {
  std::vector<ByteRange> requests;
  std::vector<size_t> request_of;
  for (const ByteRange range : ranges) {
    // Requests run side by side, so one more is put at a quarter of its usual cost.
    if (requests.empty() || range.offset < requests.back().offset ||
        range.offset > requests.back().end() + file.request_cost() / 4) {
      requests.push_back(range);
    }
    requests.back().size = std::max(requests.back().end(), range.end()) - requests.back().offset;
    request_of.push_back(requests.size() - 1);
  }
  std::vector<Bytes> answers(requests.size());
  RunTogether(requests.size() > 1 ? pool : nullptr, requests.size(), [&](size_t i) {
    answers[i] = tail_range_.Contains(requests[i])
                     ? tail_.Slice(requests[i].offset - tail_range_.offset, requests[i].size)
                     : ReadBytes(file, requests[i]);
  });
  std::vector<Bytes> pieces;
  pieces.reserve(ranges.size());
  for (size_t i = 0; i < ranges.size(); ++i) {
    pieces.push_back(answers[request_of[i]].Slice(ranges[i].offset - requests[request_of[i]].offset, ranges[i].size));
  }
  return pieces;
}

Bytes Segment::FetchBlock(SectionKind kind, size_t block, InputFile& file) const {
  const RecordSection& blocks = head_.Records(kind);
  if (!file.is_remote()) {
    return ReadBytes(file, blocks[block].range);
  }
  std::deque<LoadedBlock>& loaded = Loaded(kind);
  const std::scoped_lock lock(fetch_mutex_);
  if (loaded[block].stored.data() == nullptr) {
    const size_t first = block / kBlocksInRequest * kBlocksInRequest;
    std::vector<ByteRange> ranges;
    for (size_t i = first; i < std::min(blocks.size(), first + kBlocksInRequest); ++i) {
      ranges.push_back(blocks[i].range);
    }
    size_t next = first;
    for (Bytes& stored : Read(ranges, file, nullptr)) {
      bytes_of_records_ += stored.size();
      loaded[next++].stored = std::move(stored);
    }
  }
  return std::exchange(loaded[block].stored, {});
}

std::string_view Segment::Record(SectionKind kind, uint32_t file, const Open& open) const {
  const RecordSection& blocks = head_.Records(kind);
  if (blocks.empty()) {
    return {};
  }
  const size_t block = std::ranges::upper_bound(blocks, file, {}, &RecordBlock::first_file) - blocks.begin() - 1;
  LoadedBlock& loaded = Loaded(kind)[block];
  if (!loaded.is_decoded) {
    const std::scoped_lock lock(loaded.mutex);
    if (!loaded.is_decoded) {
      loaded.records = DecodeBlock(blocks[block], FetchBlock(kind, block, open()));
      bytes_of_records_ += blocks[block].plain_bytes;
      loaded.is_decoded = true;
    }
  }
  return loaded.records[file - blocks[block].first_file];
}

std::vector<std::string> Segment::ReadRecords(const RecordBlock& block, InputFile& file) {
  return DecodeBlock(block, ReadBytes(file, block.range));
}

void Segment::ReadPostings(const PostingSection& section, std::span<const TermRange> wanted, InputFile& file,
                           IoPool* pool, std::vector<Posting>& out) const {
  const PostingBlocks& blocks = section.blocks;
  const ByteRange all_blocks{.offset = section.range.offset, .size = section.range.size - section.directory_bytes()};
  // A small section takes one request in the place of two rounds of them.
  const Bytes whole =
      section.range.size <= 2 * file.request_cost() ? Read({&section.range, 1}, file, pool)[0] : Bytes();
  const auto read = [&](std::span<const ByteRange> ranges) {
    if (whole.size() == 0) {
      return Read(ranges, file, pool);
    }
    std::vector<Bytes> pieces(ranges.size());
    std::ranges::transform(ranges, pieces.begin(), [&](ByteRange range) {
      return whole.Slice(range.offset - section.range.offset, range.size);
    });
    return pieces;
  };
  const auto offset_at = [](const Bytes& offsets, size_t i) {
    return Load<uint64_t>(offsets.data() + i * sizeof(uint64_t));
  };

  std::vector<ByteRange> ranges;
  for (const TermRange terms : wanted) {
    const uint64_t first = blocks.BlockOf(terms.first);
    ranges.push_back({.offset = all_blocks.end() + first * sizeof(uint64_t),
                      .size = (blocks.BlockOf(terms.end - 1) - first + 2) * sizeof(uint64_t)});
  }
  const std::vector<Bytes> directories = read(ranges);
  for (size_t i = 0; i < wanted.size(); ++i) {
    const uint64_t start = offset_at(directories[i], 0);
    ranges[i] = {.offset = start,
                 .size = offset_at(directories[i], directories[i].size() / sizeof(uint64_t) - 1) - start};
    Require(all_blocks.Contains(ranges[i]), "a block of postings lies outside its section");
  }
  const std::vector<Bytes> stored = read(ranges);
  for (size_t i = 0; i < wanted.size(); ++i) {
    for (size_t next = 1; next < directories[i].size() / sizeof(uint64_t); ++next) {
      const uint64_t start = offset_at(directories[i], next - 1);
      const uint64_t block = blocks.BlockOf(wanted[i].first) + next - 1;
      const Bytes sealed = stored[i].Slice(start - ranges[i].offset, offset_at(directories[i], next) - start);
      blocks.Decode(block, Unseal(sealed.view(), section.range.offset + block), wanted[i], out);
    }
  }
}

}  // namespace winnow::index
