// Many scans at once, each on several threads, over one small cache. ThreadSanitizer runs these too.

#include <catch.hpp>
#include <future>
#include <thread>

#include "memory_scan.hpp"
#include "prune/condition.hpp"
#include "scan/top_n/key_collector.hpp"
#include "support.hpp"

namespace winnow::test {
namespace {

constexpr size_t kCopies = 3;
constexpr int32_t kIdsPerCopy = 7300;

class ThreadPerTask final : public IoPool {
 public:
  void Offer(std::function<void()> work) override {
    const std::scoped_lock lock(mutex_);
    threads_.emplace_back(std::move(work));
  }
  void Drain() override {
    std::vector<std::jthread> joined;
    const std::scoped_lock lock(mutex_);
    joined.swap(threads_);
  }

 private:
  std::mutex mutex_;
  std::vector<std::jthread> threads_;
};

/// Copies of one file, of which every third has a new version whenever it is asked for.
class RestlessLake : public Table, public ScanHost {
 public:
  RestlessLake(std::string bytes, bool is_remote, size_t copies = kCopies)
      : bytes_(std::move(bytes)), is_remote_(is_remote) {
    for (size_t copy = 0; copy < copies; ++copy) {
      paths_.push_back(std::to_string(copy));
    }
  }

  size_t file_count() const override { return paths_.size(); }
  const std::string& Path(size_t file) const override { return paths_[file]; }
  FileVersion Version(size_t file) override {
    const size_t version = file % 3 == 0 ? versions_.fetch_add(1, std::memory_order_relaxed) : 0;
    return {.size = bytes_.size(), .tag = std::to_string(version), .is_cacheable = true};
  }
  std::unique_ptr<InputFile> Open(size_t /*file*/, const FileVersion& /*version*/) override {
    return std::make_unique<MemoryFile>(bytes_, is_remote_ ? kRemoteRequestCost : MemoryFile::kNear);
  }
  std::optional<Scalar> Constant(size_t /*file*/, size_t /*column*/) override { return std::nullopt; }

  Allocator& allocator() override { return Allocator::System(); }
  std::unique_ptr<HostExpression> MakeExpression(size_t /*host_id*/) override { return nullptr; }
  std::optional<Predicate> CurrentHint() override { return std::nullopt; }
  std::unique_ptr<IoPool> MakeIoPool() override { return is_remote_ ? std::make_unique<ThreadPerTask>() : nullptr; }
  uint64_t ReadAheadBudget() override { return uint64_t{1} << 20; }
  void CheckInterrupt() override {}

 private:
  std::string bytes_;
  bool is_remote_;
  std::vector<std::string> paths_;
  std::atomic<size_t> versions_ = 0;
};

/// The same copies, each in a manifest of its own. All have the same bounds, so a top-N lists them while it runs.
class LakeWithManifests final : public RestlessLake {
 public:
  using RestlessLake::RestlessLake;

  size_t file_count() const override { return listed_; }
  FileInfo Info(size_t /*file*/) const override { return {.rows = kIdsPerCopy, .has_bounds = true}; }
  ColumnBounds FileBounds(size_t /*file*/, size_t column) const override { return ManifestBounds(0, column); }
  ColumnBounds ManifestBounds(size_t /*manifest*/, size_t column) const override {
    return column == 0 ? ColumnBounds::Between(Int128{0}, Int128{kIdsPerCopy}) : ColumnBounds{};
  }
  std::vector<UnlistedManifest> UnlistedManifests() const override {
    return std::vector<UnlistedManifest>(kCopies - listed_);
  }
  FileRange ListFiles(std::span<const size_t> manifests, IoPool* /*pool*/) override {
    const size_t first = listed_.fetch_add(manifests.size());
    return {.first = first, .end = first + manifests.size()};
  }

 private:
  std::atomic<size_t> listed_ = 0;
};

/// What a host's operators do with the rows that get to them.
void FeedBack(const Feedback& ordering, HeapColumn& sink, size_t count) {
  const RowSet all = RowSet::Run(0, count);
  const auto read = [&](size_t column, RowSet rows, ColumnBatch& out) {
    std::vector<Cell> cells;
    rows.ForEach([&](size_t /*i*/, size_t row) { cells.emplace_back(Int128{sink.Child(column).As<int32_t>()[row]}); });
    WriteCells(Storage::kInt32, cells, out);
  };
  if (ordering.boundary) {
    KeyCollector(*ordering.boundary).Offer(all, ordering.boundary->Current().get(), read);
    return;
  }
  GroupedKeys keys(ordering.groups->limit().groups, ordering.order(), Allocator::System());
  keys.Read(all, [&](size_t key, RowSet rows, ColumnBatch& out) { read(1 - key, rows, out); });
  PositionBatch kept;
  ordering.groups->Offer(keys, all, kept.data());
}

/// In ascending order.
std::vector<int32_t> IdsOf(const ScanRequest& request, RestlessLake& lake, MetadataCache& cache) {
  ScanCounters counters;
  Scan scan(request, {.table = lake, .host = lake, .metadata = cache, .counters = counters});
  const auto work = [&] {
    Scan::Worker worker(scan);
    std::vector<int32_t> ids;
    HeapColumn sink;
    for (Scan::Step step; (step = worker.Next(sink)).kind != Scan::Step::Kind::kDone;) {
      ids.insert(ids.end(), sink.Child(0).As<int32_t>(), sink.Child(0).As<int32_t>() + step.rows);
      if (step.rows > 0 && !request.feedback.empty()) {
        FeedBack(request.feedback[0], sink, step.rows);
      }
    }
    return ids;
  };
  std::array<std::future<std::vector<int32_t>>, 3> workers;
  std::ranges::generate(workers, [&] { return std::async(std::launch::async, work); });
  std::vector<int32_t> ids;
  for (auto& worker : workers) {
    std::ranges::copy(worker.get(), std::back_inserter(ids));
  }
  std::ranges::sort(ids);
  return ids;
}

struct Question {
  ScanRequest request;
  size_t least_rows = 0;  ///< So many of the least ids must be there.
  int32_t least_id = 0;
};

Question QuestionOf(size_t shape) {
  const ColumnType integer{.id = TypeId::kInt32};
  Question question{.request = {}, .least_rows = 2 * kCopies};
  ScanRequest& request = question.request;
  request.columns = {{.name = "id", .type = integer},
                     {.name = "month", .type = integer},
                     {.name = "date_string_col", .type = {.id = TypeId::kText}}};
  request.output = {0, 1, 2};
  const auto keep = [&](Comparison comparison, int32_t id) {
    request.filters.push_back({.predicate = Condition::Compare(0, comparison, Int128{id}).is_true, .columns = {0}});
    question.least_id = id;
  };
  const SortOrder order({{.storage = Storage::kInt32}});
  switch (shape % 8) {
    case 0:
      question.least_rows = kCopies * kIdsPerCopy;
      break;
    case 1:
      keep(Comparison::kEqual, 1234);
      question.least_rows = kCopies;
      break;
    case 2:
      keep(Comparison::kEqual, 77);
      question.least_rows = 2;
      request.limit = {.count = question.least_rows, .any_order = shape >= 8};
      break;
    case 3:
      keep(Comparison::kGreaterOrEqual, 3000);
      [[fallthrough]];
    case 4:
      request.top_n = {.order = order, .columns = {0}, .count = question.least_rows};
      break;
    case 5:
      request.top_n = {.order = order, .columns = {0}, .count = TopN::kAllRows, .is_sorted = true};
      break;
    case 6:
      request.feedback = {{.boundary = std::make_shared<SharedBoundary>(order, 2 * kCopies, false, Rule::kTopNFeedback),
                           .columns = {0}}};
      break;
    default:
      request.feedback = {{.columns = {0},
                           .groups = std::make_shared<GroupBoundaries>(
                               GroupLimit{.groups = order, .order = order, .count = 2 * kCopies}, Allocator::System(),
                               GroupBoundaries::Options{.max_bytes = 1 << 20, .threads = shape >= 8 ? 1U : 16U}),
                           .group_columns = {1},
                           .looks_up_rows = shape >= 8}};
  }
  return question;
}

void CheckAnswer(const Question& question, std::vector<int32_t> ids) {
  std::vector<int32_t> expected(question.least_rows);
  for (size_t i = 0; i < expected.size(); ++i) {
    expected[i] = question.least_id + static_cast<int32_t>(i / kCopies);
  }
  ids.resize(std::min(ids.size(), expected.size()));
  CHECK(ids == expected);
}

TEST_CASE("Sixteen scans share a cache while its files are replaced") {
  const bool is_remote = GENERATE(false, true);
  const size_t cache_bytes = GENERATE(size_t{20'000}, size_t{1} << 24);
  for (const auto& path : SharedFiles("parquet-testing/data")) {
    if (path.filename() != "alltypes_tiny_pages.parquet") {
      continue;
    }
    RestlessLake lake(ContentsOf(path), is_remote);
    MetadataCache cache(std::make_shared<CacheMemory>(cache_bytes));
    std::vector<std::pair<Question, std::future<std::vector<int32_t>>>> scans;
    for (size_t shape = 0; shape < 16; ++shape) {
      const Question question = QuestionOf(shape);
      scans.emplace_back(question,
                         std::async(std::launch::async, IdsOf, question.request, std::ref(lake), std::ref(cache)));
    }
    for (auto& [question, answer] : scans) {
      CheckAnswer(question, answer.get());
    }
  }
}

TEST_CASE("The threads of a scan list its manifests while they read") {
  const bool is_remote = GENERATE(false, true);
  for (const auto& path : SharedFiles("parquet-testing/data")) {
    for (size_t shape = 0; shape < 16 && path.filename() == "alltypes_tiny_pages.parquet"; ++shape) {
      LakeWithManifests lake(ContentsOf(path), is_remote);
      MetadataCache cache(std::make_shared<CacheMemory>(size_t{1} << 24));
      const Question question = QuestionOf(shape);
      CheckAnswer(question, IdsOf(question.request, lake, cache));
    }
  }
}

// One thread takes the workers' turns, so a worker that waited for another would hang the test.
TEST_CASE("Sixteen workers that are equally fast get equal shares of the rows") {
  constexpr size_t kWorkers = 16;
  constexpr size_t kFiles = 160;
  const size_t shape = GENERATE(0, 6, 7);  // In file order, and under the two kinds of feedback, which never comes.
  for (const auto& path : SharedFiles("parquet-testing/data")) {
    if (path.filename() != "alltypes_tiny_pages.parquet") {
      continue;
    }
    RestlessLake lake(ContentsOf(path), /*is_remote=*/false, kFiles);
    MetadataCache cache(std::make_shared<CacheMemory>(size_t{1} << 24));
    ScanCounters counters;
    Scan scan(QuestionOf(shape).request, {.table = lake, .host = lake, .metadata = cache, .counters = counters});
    std::array<std::optional<Scan::Worker>, kWorkers> workers;
    std::ranges::for_each(workers, [&](auto& worker) { worker.emplace(scan); });
    std::array<size_t, kWorkers> rows{};
    HeapColumn sink;
    for (size_t turn = 0, done = 0; done < kWorkers; ++turn) {
      if (auto& worker = workers[turn % kWorkers]) {
        const Scan::Step step = worker->Next(sink);
        rows[turn % kWorkers] += step.rows;
        if (step.kind == Scan::Step::Kind::kDone) {
          worker.reset();
          ++done;
        }
      }
    }
    CHECK(counters.rows_out == kFiles * kIdsPerCopy);
    CHECK(std::ranges::max(rows) <= std::ranges::min(rows) * 5 / 4);
  }
}

TEST_CASE("Shared work is done once, whoever helps, and its error reaches the thread that asked") {
  WorkSharing sharing;
  std::vector<int> runs(500);
  std::optional<WorkSharing::MayNeedHelp> asking(std::in_place, sharing);
  std::array<std::jthread, 3> helpers;
  std::ranges::generate(helpers, [&] { return std::jthread([&] { sharing.Help(); }); });
  sharing.Share(runs.size(), [&](size_t task) { ++runs[task]; });
  CHECK_THROWS_AS(sharing.Share(50, [](size_t task) { Require(task != 40, "it fails"); }), FormatError);
  asking.reset();
  CHECK(runs == std::vector<int>(500, 1));
}

TEST_CASE("An I/O task runs once, though its pool and several readers want it") {
  ThreadPerTask pool;
  int runs = 0;
  const IoTask<int> task(pool, [&] { return ++runs; });
  std::array<std::future<int>, 3> readers;
  std::ranges::generate(readers, [&] { return std::async(std::launch::async, [&] { return int{task.Get()}; }); });
  for (auto& reader : readers) {
    CHECK(reader.get() == 1);
  }
  pool.Drain();
  CHECK(runs == 1);
}

}  // namespace
}  // namespace winnow::test
