#include "scan/index/index_builder.hpp"

#include <algorithm>
#include <map>
#include <thread>
#include <unordered_map>
#include <unordered_set>

#include "index/merge.hpp"
#include "index/segment_writer.hpp"

namespace winnow {
namespace {

using index::SectionKind;
using namespace std::chrono_literals;

constexpr size_t kMaxHeldFiles = 50'000;
/// The share of the progress bar that stands for reading the files. The rest is for merging.
constexpr double kShareOfReading = 0.9;

/// A file that was written within this tick of the clock could change again and keep its times.
FileVersion AwaitSettledVersion(Table& table, size_t file) {
  FileVersion version = table.Version(file);
  const auto age =
      std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(version.changed_nanos);
  if (!version.is_cacheable && std::chrono::abs(age) < 50ms) {
    std::this_thread::sleep_for(20ms);
    version = table.Version(file);
  }
  return version;
}

void AddPostingsOf(const IndexPart& part, size_t number, std::span<const FileIndex* const> files,
                   index::SegmentWriter& writer) {
  index::PostingSection section{.kind = part.kind, .text = part.text, .transform = part.transform};
  std::vector<std::pair<uint32_t, std::span<const index::Term>>> zones;
  for (size_t file = 0; file < files.size(); ++file) {
    const FileIndex::Terms& of_file = files[file]->terms[number];
    section.leaves.push_back(of_file.leaf);
    uint32_t zone = writer.files()[file].first_zone;
    for (const std::optional<Buffer>& terms : of_file.zones) {
      if (terms) {
        zones.emplace_back(zone++, std::span(terms->As<index::Term>(), terms->size() / sizeof(index::Term)));
        section.postings += zones.back().second.size();
      } else {
        section.unknown_zones.push_back(zone++);
      }
    }
  }
  writer.AddPostings(std::move(section), [&](index::TermRange wanted, std::vector<index::Posting>& out) {
    for (const auto& [zone, terms] : zones) {
      for (auto term = std::ranges::lower_bound(terms, wanted.first); term != terms.end() && *term < wanted.end;
           ++term) {
        out.push_back(index::MakePosting(*term, zone));
      }
    }
  });
}

}  // namespace

IndexBuilder::IndexBuilder(ScanRequest request, const ScanEnvironment& environment, index::Index index,
                           ObjectStore& store, OutputFolder& folder, Options options)
    : context_(std::move(request), environment),
      index_(std::move(index)),
      store_(store),
      folder_(folder),
      options_(std::move(options)),
      parts_(IndexParts::Of(options_.definition, context_.request().columns)),
      pool_(store.MakeWorkerPool()) {
  context_.ListAllFiles();
  result_.files = context_.table.file_count();
  stamps_.resize(result_.files);
  for (const index::StoredSegment& stored : index_.segments) {
    known_segments_.insert(stored.name);
  }
}

std::optional<index::Entry> IndexBuilder::FindCurrent(const index::Index& index, size_t file) const {
  const bool goes_by_size = index::GoesBySize(context_.table.Path(file), context_.table.Info(file).is_immutable);
  return index.FindEntry(index.NameOf(context_.table.Path(file)), [&](index::Entry entry) {
    return index::Describes(index[entry].stamp, stamps_[file], goes_by_size) &&
           index.HeadOf(entry).definition == options_.definition;
  });
}

void IndexBuilder::IndexIfNew(size_t file) {
  const std::string& path = context_.table.Path(file);
  try {
    stamps_[file] = index::Stamp::Of(AwaitSettledVersion(context_.table, file));
    if (FindCurrent(index_, file)) {
      return;
    }
    FileIndex made = RetryingIfChanged([&] {
      return NamingFile(path, [&] {
        const ScanFile opened(context_, file);
        const bool goes_by_size = index::GoesBySize(path, context_.table.Info(file).is_immutable);
        if (!goes_by_size && !index::Stamp::Of(opened.version()).shows_changes()) {
          throw Unsupported("its store gives it no version that is sure to show a change");
        }
        context_.table.RowGroupsOf(file, opened.footer());
        return IndexFile(opened, parts_, pool_.get());
      });
    });
    made.entry.name = index_.NameOf(path);
    stamps_[file] = made.entry.stamp;
    held_bytes_ += made.memory_used();
    const std::scoped_lock lock(mutex_);
    held_.emplace_back(file, std::move(made));
  } catch (const Unsupported& obstacle) {
    const std::scoped_lock lock(mutex_);
    ++result_.files_not_indexed;
    result_.reason = path + ": " + obstacle.what();
  } catch (const FileError& error) {
    // A file that is half written, or that compaction has just removed, must not keep all later ones out of the index.
    const bool is_damaged = error.kind() == FileError::Kind::kMalformed;
    if (!is_damaged && store_.Exists(path)) {
      throw;
    }
    stamps_[file] = {};
    const std::scoped_lock lock(mutex_);
    damage_ = is_damaged && !damage_ ? std::current_exception() : damage_;
  }
}

void IndexBuilder::IndexSomeFiles() {
  constexpr auto kTurn = 250ms;
  const auto end_of_turn = Clock::now() + kTurn;
  // Threads that mostly wait for a store may be more than there are cores.
  IoPool* const waiting = context_.io_pool();
  const size_t threads = waiting != nullptr ? std::max(ReadAhead::kMaxAhead / 2, options_.threads) : options_.threads;
  const size_t end_of_round = next_file_ + 4 * threads;
  std::atomic<bool> has_failed = false;
  RunTogether(waiting != nullptr ? waiting : pool_.get(), threads, [&](size_t /*thread*/) {
    while (!has_failed && held_bytes_ < options_.memory && (next_file_ < end_of_round || Clock::now() < end_of_turn)) {
      const size_t file = next_file_++;
      if (file >= result_.files) {
        return;
      }
      try {
        context_.host.CheckInterrupt();
        IndexIfNew(file);
      } catch (...) {
        has_failed = true;
        throw;
      }
    }
  });
}

void IndexBuilder::WriteSegment() {
  last_written_ = Clock::now();
  auto held = std::exchange(held_, {});
  held_bytes_ = 0;
  if (held.empty()) {
    return;
  }
  std::ranges::sort(held, {}, [](const auto& each) { return each.first; });
  std::vector<const FileIndex*> files;
  std::vector<index::FileEntry> entries;
  Readers readers = Readers::Everyone();
  for (const auto& [number, file] : held) {
    files.push_back(&file);
    entries.push_back(file.entry);
    readers.Narrow(readers_.Of(index_.PathOf(file.entry.name)));
  }
  const std::string name = index_.NewSegmentName();
  index::SegmentWriter writer(folder_.Create(name, readers), options_.definition, std::move(entries), pool_.get());
  for (size_t part = 0; part < parts_.postings.size(); ++part) {
    AddPostingsOf(parts_.postings[part], part, files, writer);
  }
  if (parts_.has_totals) {
    writer.AddRecords(SectionKind::kTotals, [next = files.begin()]() mutable { return (*next++)->totals; });
  }
  writer.AddRecords(SectionKind::kCatalog, [next = files.begin()]() mutable { return (*next++)->catalog; });
  writer.Finish();
  known_segments_.insert(name);
  result_.files_added += held.size();
  index::Index::ForgetAbsence(store_, index_.location);
}

bool IndexBuilder::Step() {
  if (next_file_ >= result_.files) {
    WriteSegment();
    if (options_.is_in_scope) {
      Tidy();
    }
    if (damage_) {
      std::rethrow_exception(damage_);
    }
    progress_ = 1;
    return false;
  }
  try {
    IndexSomeFiles();
  } catch (const FileError&) {
    WriteSegment();  // The next run then starts from the file that has failed.
    throw;
  }
  progress_ = kShareOfReading * std::min(1.0, static_cast<double>(next_file_) / static_cast<double>(result_.files));
  // A run that is stopped then loses at most a third of its work, and one that isn't writes few segments.
  const auto now = Clock::now();
  const bool is_due = now - last_written_ > std::max<Clock::duration>(1s, (now - started_) / 3);
  if (is_due || held_bytes_ >= options_.memory || held_.size() >= kMaxHeldFiles) {
    WriteSegment();
  }
  return true;
}

std::vector<IndexBuilder::Judged> IndexBuilder::JudgeSegments(const index::Index& now) {
  std::unordered_map<std::string, std::optional<index::Entry>> listed;
  for (size_t file = 0; file < result_.files; ++file) {
    listed.emplace(now.NameOf(context_.table.Path(file)), FindCurrent(now, file));
  }
  std::vector<Judged> segments;
  std::unordered_set<std::string_view> unlisted;
  for (const index::StoredSegment& stored : now.segments) {
    Judged judged{.input = {.stored = stored, .is_kept = {}}};
    for (const index::FileEntry& file : stored.segment->head().files) {
      const std::string path = now.PathOf(file.name);
      bool is_kept = false;
      if (const auto found = listed.find(file.name); found != listed.end()) {
        const Readers readers = readers_.Of(path);
        is_kept = found->second && &now[*found->second] == &file;
        judged.readers_of_all.Narrow(readers);
        judged.readers_of_kept.Narrow(is_kept ? readers : Readers::Everyone());
      } else if (unlisted.insert(file.name).second) {
        is_kept = !options_.is_in_scope(path);
        judged.files_gone += static_cast<uint64_t>(!is_kept);
        judged.has_others |= is_kept;
      }
      judged.input.is_kept.push_back(is_kept);
    }
    segments.push_back(std::move(judged));
  }
  return segments;
}

void IndexBuilder::Tidy() {
  index::Index now = index::Index::Open(store_, index_.location);
  std::erase_if(now.segments, [&](const auto& stored) { return !known_segments_.contains(stored.name); });
  for (const std::string& name : index_.damaged) {
    folder_.Remove(name);
  }
  const auto remove = [&](const Judged& segment) {
    folder_.Remove(segment.input.stored.name);
    result_.files_forgotten += segment.files_gone;
  };
  std::map<std::string, Judged> by_name;
  std::vector<index::MergeInput> mergeable;
  for (Judged& segment : JudgeSegments(now)) {
    const index::StoredSegment& stored = segment.input.stored;
    if (segment.input.kept_files() == 0) {
      remove(segment);
      continue;
    }
    folder_.Restrict(stored.name, segment.readers_of_all);
    // Another table's file may have been replaced, so only the segment itself tells who could read what it has.
    segment.readers_of_kept.Narrow(segment.has_others ? readers_.Of(stored.path) : Readers::Everyone());
    if (stored.segment->head().definition == options_.definition && !stored.segment->head().has_unknown_sections) {
      mergeable.push_back(segment.input);
      by_name.emplace(stored.name, segment);
    }
  }
  for (const std::vector<index::MergeInput>& inputs : index::PlanMerges(std::move(mergeable))) {
    Readers readers = Readers::Everyone();
    for (const index::MergeInput& input : inputs) {
      readers.Narrow(by_name.at(input.stored.name).readers_of_kept);
    }
    try {
      index::Merge(inputs, store_, pool_.get(), folder_.Create(now.NewSegmentName(), readers));
      std::ranges::for_each(inputs, [&](const index::MergeInput& input) { remove(by_name.at(input.stored.name)); });
    } catch (const index::BadMergeInput& input) {
      if (input.is_damaged) {
        folder_.Remove(input.name);
        result_.reason = input.what() + std::string(". It was removed, and the next run indexes its files again");
      }
    }
  }
  folder_.Sweep(/*is_dropped=*/false);
  index::Index::ForgetAbsence(store_, index_.location);
  for (const index::StoredSegment& stored : index::Index::Open(store_, index_.location).segments) {
    result_.bytes += stored.segment->version.size;
  }
}

}  // namespace winnow
