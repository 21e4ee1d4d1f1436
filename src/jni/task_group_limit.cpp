#include "jni/task_group_limit.hpp"

#include <utility>

#include "jni/process.hpp"
#include "jni/spark_types.hpp"

namespace winnow::jni {
namespace {

/// `max_bytes` trades the number of groups that can be tracked against memory outside the heap, which each running task
/// takes. `expected_rows` is a guess, as Spark doesn't tell a task how many rows it will get. A higher guess makes the
/// throttle more hopeful that groups will fill up.
constexpr GroupBoundaries::Options kOptionsOfTask{.max_bytes = size_t{64} << 20, .expected_rows = 4'000'000};

}  // namespace

TaskGroupLimit::TaskGroupLimit(MessageReader& in)
    : limiter_(ReadBoundaries(in)),
      columns_(types_.size()),
      grouped_(boundaries()->limit().groups, boundaries()->limit().order, Process::Get()) {}

SortOrder TaskGroupLimit::ReadOrder(MessageReader& in) {
  return SortOrder(in.List([&] {
    return SortKey{
        .storage = StorageOf(types_.emplace_back(ReadType(in))), .descending = in.Flag(), .nulls_first = in.Flag()};
  }));
}

std::shared_ptr<GroupBoundaries> TaskGroupLimit::ReadBoundaries(MessageReader& in) {
  GroupLimit limit{.groups = ReadOrder(in),
                   .order = ReadOrder(in),
                   .count = static_cast<uint32_t>(in.Number()),
                   .kind = static_cast<RankKind>(in.Number())};
  return std::make_shared<GroupBoundaries>(std::move(limit), Process::Get(), kOptionsOfTask);
}

RowSet TaskGroupLimit::Offer(size_t count) {
  const RowSet all = RowSet::Run(0, count);
  if (!limiter_.Admits(count)) {
    return all;
  }
  grouped_.Read(all, [&](size_t key, RowSet /*all*/, ColumnBatch& out) { std::swap(out, columns_[key]); });
  const size_t kept =
      limiter_.Offer(grouped_, count, kept_.data(), [](uint32_t* /*rows*/, size_t size) { return size; });
  limiter_.ReviewIfDue([] { return size_t{0}; });
  return RowSet::List(kept_.data(), kept);
}

}  // namespace winnow::jni
