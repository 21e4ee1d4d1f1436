#include "scan/skip/file_opener.hpp"

#include <algorithm>

namespace winnow {

PrunedFile FileOpener::Prune(size_t file, RowMatcher& matcher) {
  const ReadAhead* ahead = context_.read_ahead();
  if (ahead == nullptr) {
    const auto satisfied = JudgeUnopened(context_, file, matcher);
    return satisfied ? open_(context_, file, *satisfied) : PrunedFile();
  }
  std::unique_lock lock(mutex_);
  const size_t wanted = std::min(2 * taken_, ReadAhead::kMaxAhead) + 1;
  for (; next_ < context_.table.file_count() && (next_ <= file || on_their_way_.size() < wanted); ++next_) {
    if (is_left_out_ && is_left_out_(next_)) {
      continue;
    }
    if (const auto satisfied = JudgeUnopened(context_, next_, matcher)) {
      on_their_way_.try_emplace(next_, ahead->pool(),
                                [&context = context_, open = open_, next = next_, satisfied = *satisfied] {
                                  return open(context, next, satisfied);
                                });
    }
  }
  const auto io_task = on_their_way_.extract(file);
  taken_ += static_cast<size_t>(!io_task.empty());
  lock.unlock();
  return io_task.empty() ? PrunedFile() : io_task.mapped().Get();
}

}  // namespace winnow
