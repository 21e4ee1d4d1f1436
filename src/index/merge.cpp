#include "index/merge.hpp"

#include <algorithm>
#include <limits>

#include "index/segment_writer.hpp"

namespace winnow::index {
namespace {

// A larger segment would save a read or two, but take too long to open or to write again.
constexpr uint64_t kMaxSegmentBytes = uint64_t{4} << 30;
constexpr size_t kMaxSegmentFiles = 200'000;
/// One of this size is written again in about a second, and so at once when a file is gone.
constexpr uint64_t kSmallSegmentBytes = uint64_t{64} << 20;
constexpr uint32_t kDroppedZone = std::numeric_limits<uint32_t>::max();

uint64_t SizeOf(const MergeInput& input) { return input.stored.segment->version.size; }

/// One input, with the numbers that its zones will have.
class OpenInput {
 public:
  OpenInput(const MergeInput& input, ObjectStore& store, uint32_t& next_zone) : input_(input) {
    Guarded([&] { file_ = store.Open(input.stored.path, input.stored.segment->version); });
    for (size_t file = 0; file < head().files.size(); ++file) {
      for (uint32_t zone = 0; zone < head().files[file].zones; ++zone) {
        new_zones_.push_back(input.is_kept[file] ? next_zone++ : kDroppedZone);
      }
    }
  }

  const Head& head() const { return input_.stored.segment->head(); }

  template <class T>
  void AppendKept(const std::vector<T>& for_each_file, std::vector<T>& out) const {
    for (size_t file = 0; file < for_each_file.size(); ++file) {
      if (input_.is_kept[file]) {
        out.push_back(for_each_file[file]);
      }
    }
  }

  void Describe(size_t number, PostingSection& merged) const {
    Guarded([&] {
      Require(number < head().postings.size() && head().postings[number].kind == merged.kind &&
                  head().postings[number].transform == merged.transform,
              "its sections don't match its definition");
    });
    const PostingSection& own = head().postings[number];
    AppendKept(own.leaves, merged.leaves);
    for (const uint32_t zone : own.unknown_zones) {
      if (new_zones_[zone] != kDroppedZone) {
        merged.unknown_zones.push_back(new_zones_[zone]);
      }
    }
    merged.postings += own.postings * input_.kept_files() / head().files.size();
  }

  void Collect(size_t number, TermRange terms, std::vector<Posting>& out) const {
    std::vector<Posting> own;
    Guarded([&] { input_.stored.segment->ReadPostings(head().postings[number], {&terms, 1}, *file_, nullptr, own); });
    for (const Posting posting : own) {
      if (const uint32_t zone = new_zones_[ZoneOf(posting)]; zone != kDroppedZone) {
        out.push_back(MakePosting(TermOf(posting), zone));
      }
    }
  }

  /// Returns the records of the kept files in one block, or of all kept files if the section is missing.
  std::vector<std::string> KeptRecords(SectionKind kind, size_t number) const {
    if (head().Records(kind).empty()) {
      return std::vector<std::string>(input_.kept_files());
    }
    const RecordBlock& block = head().Records(kind)[number];
    std::vector<std::string> kept;
    Guarded([&] {
      uint32_t file = block.first_file;
      for (std::string& record : Segment::ReadRecords(block, *file_)) {
        if (input_.is_kept[file++]) {
          kept.push_back(std::move(record));
        }
      }
    });
    return kept;
  }

 private:
  template <class Work>
  void Guarded(const Work& work) const {
    try {
      NamingFile(input_.stored.path, work);
    } catch (const FileError& error) {
      throw BadMergeInput(error, input_.stored.name);
    }
  }

  const MergeInput& input_;
  std::unique_ptr<InputFile> file_;
  std::vector<uint32_t> new_zones_;
};

void MergeRecords(SectionKind kind, const std::vector<OpenInput>& inputs, SegmentWriter& writer) {
  auto input = inputs.begin();
  size_t block = 0;
  std::vector<std::string> records;
  size_t next = 0;
  writer.AddRecords(kind, [&] {
    while (next == records.size()) {
      records = input->KeptRecords(kind, block++);
      next = 0;
      if (block >= input->head().Records(kind).size()) {
        ++input;
        block = 0;
      }
    }
    return std::move(records[next++]);
  });
}

}  // namespace

/// Each segment that stays is over twice as large as all smaller ones together. So there are few, and a posting is
/// written only a few times over, however small the steps in which the table grows.
std::vector<std::vector<MergeInput>> PlanMerges(std::vector<MergeInput> segments) {
  std::ranges::sort(segments, std::greater(), SizeOf);
  uint64_t of_smaller = 0;
  for (const MergeInput& segment : segments) {
    of_smaller += SizeOf(segment);
  }
  std::vector<std::vector<MergeInput>> groups;
  uint64_t bytes = 0;
  size_t files = 0;
  const auto is_stale = [](const MergeInput& segment) {
    const size_t dead = segment.is_kept.size() - segment.kept_files();
    return SizeOf(segment) <= kSmallSegmentBytes ? dead > 0 : 4 * dead >= segment.is_kept.size();
  };
  for (MergeInput& segment : segments) {
    of_smaller -= SizeOf(segment);
    const bool is_full = 2 * SizeOf(segment) > kMaxSegmentBytes || 2 * segment.is_kept.size() > kMaxSegmentFiles;
    if (!is_stale(segment) && (is_full || (groups.empty() && SizeOf(segment) > 2 * of_smaller))) {
      continue;
    }
    if (groups.empty() || bytes + SizeOf(segment) > kMaxSegmentBytes ||
        files + segment.kept_files() > kMaxSegmentFiles) {
      groups.emplace_back();
      bytes = files = 0;
    }
    bytes += SizeOf(segment);
    files += segment.kept_files();
    groups.back().push_back(std::move(segment));
  }
  std::erase_if(groups, [&](const auto& group) { return group.size() == 1 && !is_stale(group[0]); });
  for (std::vector<MergeInput>& group : groups) {  // Files that are read together then tend to share a block.
    std::ranges::sort(group, {}, [](const MergeInput& input) { return input.stored.segment->head().files[0].name; });
  }
  return groups;
}

void Merge(std::span<const MergeInput> inputs, ObjectStore& store, IoPool* pool, std::unique_ptr<OutputFile> out) {
  std::vector<OpenInput> opened;
  std::vector<FileEntry> files;
  uint32_t zones = 0;
  for (const MergeInput& input : inputs) {
    const OpenInput& each = opened.emplace_back(input, store, zones);
    each.AppendKept(each.head().files, files);
  }
  const Head& first = opened.front().head();
  SegmentWriter writer(std::move(out), first.definition, std::move(files), pool);
  for (size_t number = 0; number < first.postings.size(); ++number) {
    const PostingSection& sample = first.postings[number];
    PostingSection merged{.kind = sample.kind, .text = sample.text, .transform = sample.transform};
    for (const OpenInput& input : opened) {
      input.Describe(number, merged);
    }
    writer.AddPostings(std::move(merged), [&](TermRange terms, std::vector<Posting>& postings) {
      store.CheckInterrupt();
      for (const OpenInput& input : opened) {
        input.Collect(number, terms, postings);
      }
    });
  }
  if (!first.definition.totals.empty()) {
    MergeRecords(SectionKind::kTotals, opened, writer);
  }
  MergeRecords(SectionKind::kCatalog, opened, writer);
  writer.Finish();
}

}  // namespace winnow::index
