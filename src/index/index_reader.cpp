#include "index/index_reader.hpp"

#include "index/catalog.hpp"

namespace winnow::index {
namespace {

class ObservedFile final : public InputFile {
 public:
  ObservedFile(std::unique_ptr<InputFile> file, const IndexReader::Observer& observer)
      : file_(std::move(file)), observer_(observer) {}

  uint64_t size() const override { return file_->size(); }
  uint64_t request_cost() const override { return file_->request_cost(); }
  void Read(ByteRange range, uint8_t* out) override {
    file_->Read(range, out);
    observer_.on_read(range.size);
  }

 private:
  std::unique_ptr<InputFile> file_;
  const IndexReader::Observer& observer_;
};

}  // namespace

std::optional<Entry> IndexReader::Find(const std::string& path, const FileVersion& version, bool is_immutable) const {
  const Stamp now = Stamp::Of(version);
  const bool goes_by_size = GoesBySize(path, is_immutable);
  return index_.FindEntry(index_.NameOf(path),
                          [&](Entry entry) { return Describes(index_[entry].stamp, now, goes_by_size); });
}

InputFile& IndexReader::FileOf(uint32_t segment) {
  return *segments_[segment].file.Get([&]() -> std::unique_ptr<InputFile> {
    const StoredSegment& stored = index_.segments[segment];
    return std::make_unique<ObservedFile>(store_.Open(stored.path, stored.segment->version), observer_);
  });
}

std::string_view IndexReader::Record(SectionKind kind, Entry entry) {
  std::string_view record;
  Try(entry.segment, kind, [&] {
    record = index_.segments[entry.segment].segment->Record(kind, entry.file,
                                                            [&]() -> InputFile& { return FileOf(entry.segment); });
  });
  return record;
}

std::string_view IndexReader::Footer(Entry entry) {
  const std::string_view record = Record(SectionKind::kCatalog, entry);
  std::string_view footer;
  Try(entry.segment, SectionKind::kCatalog, [&] { footer = record.empty() ? record : FooterIn(record); });
  return footer;
}

std::optional<std::vector<Posting>> IndexReader::FindPostings(uint32_t segment, const PostingSection& section,
                                                              std::span<const Term> terms, IoPool* pool) {
  std::vector<TermRange> ranges;
  for (const uint64_t term : terms) {
    ranges.push_back({.first = term, .end = term + 1});
  }
  std::vector<Posting> postings;
  const bool is_read = Try(segment, section.kind, [&] {
    index_.segments[segment].segment->ReadPostings(section, ranges, FileOf(segment), pool, postings);
  });
  return is_read ? std::optional(std::move(postings)) : std::nullopt;
}

}  // namespace winnow::index
