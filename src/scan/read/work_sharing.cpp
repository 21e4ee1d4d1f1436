#include "scan/read/work_sharing.hpp"

namespace winnow {

WorkSharing::MayNeedHelp::MayNeedHelp(WorkSharing& work_sharing) : work_sharing_(work_sharing) {
  const std::scoped_lock lock(work_sharing_.mutex_);
  ++work_sharing_.may_need_help_;
}

WorkSharing::MayNeedHelp::~MayNeedHelp() {
  const std::scoped_lock lock(work_sharing_.mutex_);
  if (--work_sharing_.may_need_help_ == 0) {
    ++work_sharing_.lulls_;
    work_sharing_.changed_.notify_all();
  }
}

void WorkSharing::RunNextTask(Job& job, std::unique_lock<std::mutex>& lock) {
  const size_t index = job.started++;
  if (job.started == job.count) {
    std::erase(open_jobs_, &job);
  }
  lock.unlock();
  std::exception_ptr failure;
  try {
    job.task(index);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  job.failure = job.failure ? job.failure : failure;
  if (++job.ended == job.count) {
    changed_.notify_all();
  }
}

void WorkSharing::Share(size_t count, const std::function<void(size_t)>& task) {
  if (count == 0) {
    return;
  }
  Job job{.task = task, .count = count};
  std::unique_lock lock(mutex_);
  open_jobs_.push_back(&job);
  changed_.notify_all();
  while (job.started < job.count) {
    RunNextTask(job, lock);
  }
  changed_.wait(lock, [&] { return job.ended == job.count; });
  if (job.failure) {
    std::rethrow_exception(job.failure);
  }
}

void WorkSharing::Help() {
  std::unique_lock lock(mutex_);
  for (const size_t lulls_before = lulls_; may_need_help_ > 0 && lulls_ == lulls_before;) {
    if (open_jobs_.empty()) {
      changed_.wait(lock);
    } else {
      RunNextTask(*open_jobs_.front(), lock);
    }
  }
}

}  // namespace winnow
