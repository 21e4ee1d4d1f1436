#include "jni/group_limiter.hpp"

#include <utility>

#include "jni/process.hpp"

namespace winnow::jni {
namespace {

/// Spark doesn't tell a task how many rows it will get.
constexpr GroupBoundaries::Options kOptionsOfTask{.max_bytes = size_t{64} << 20, .expected_rows = 4'000'000};

}  // namespace

GroupLimiter::GroupLimiter(MessageReader& in)
    : boundaries_(ReadBoundaries(in)),
      columns_(types_.size()),
      grouped_(boundaries_->limit().groups, boundaries_->limit().order, Process::Get()) {}

SortOrder GroupLimiter::ReadOrder(MessageReader& in) {
  return SortOrder(in.List([&] {
    return SortKey{
        .storage = StorageOf(types_.emplace_back(in.Type())), .descending = in.Flag(), .nulls_first = in.Flag()};
  }));
}

std::shared_ptr<GroupBoundaries> GroupLimiter::ReadBoundaries(MessageReader& in) {
  GroupLimit limit{.groups = ReadOrder(in),
                   .order = ReadOrder(in),
                   .count = static_cast<uint32_t>(in.Number()),
                   .kind = static_cast<RankKind>(in.Number())};
  return std::make_shared<GroupBoundaries>(std::move(limit), Process::Get(), kOptionsOfTask);
}

RowSet GroupLimiter::Offer(size_t count) {
  const RowSet all = RowSet::Run(0, count);
  if (!boundaries_->throttle().Admits(count)) {
    return all;
  }
  grouped_.Read(all, [&](size_t key, RowSet /*all*/, ColumnBatch& out) { std::swap(out, columns_[key]); });
  size_t kept = boundaries_->Select(grouped_, all, boundaries_->limit().keeps_ties(), kept_.data());
  kept = boundaries_->Offer(grouped_, RowSet::List(kept_.data(), kept), kept_.data());
  if (rows_kept_ += kept; rows_kept_ >= review_at_) {
    boundaries_->throttle().Review(/*dropped=*/0);
    review_at_ = 2 * rows_kept_;
  }
  return RowSet::List(kept_.data(), kept);
}

}  // namespace winnow::jni
