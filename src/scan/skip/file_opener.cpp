#include "scan/skip/file_opener.hpp"

#include <algorithm>

namespace winnow {

PrunedFile FileOpener::Prune(size_t file, RowMatcher& matcher) {
  const ReadAhead* ahead = context_.read_ahead();
  if (ahead == nullptr) {
    const auto proofs = JudgeUnopened(context_, file, matcher);
    return proofs ? open_(context_, file, *proofs) : PrunedFile();
  }
  std::unique_lock lock(mutex_);
  const size_t wanted = std::min(2 * taken_, ReadAhead::kMostAhead) + 1;
  for (; next_ < context_.table.file_count() && (next_ <= file || on_their_way_.size() < wanted); ++next_) {
    if (const auto proofs = JudgeUnopened(context_, next_, matcher)) {
      on_their_way_.try_emplace(
          next_, ahead->pool(),
          [&context = context_, open = open_, next = next_, proofs = *proofs] { return open(context, next, proofs); });
    }
  }
  const auto errand = on_their_way_.extract(file);
  taken_ += static_cast<size_t>(!errand.empty());
  lock.unlock();
  return errand.empty() ? PrunedFile() : errand.mapped().Get();
}

}  // namespace winnow
