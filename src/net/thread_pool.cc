#include "net/thread_pool.h"

#include <pthread.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/log.h"

namespace joust::net {

ThreadPool::~ThreadPool() {
  std::unique_lock lock(mutex_);
  ending_ = true;
  for (const auto& idle : idle_) idle->wake.notify_one();
  emptied_.wait(lock, [this] { return threads_.empty(); });
}

void ThreadPool::Run(std::move_only_function<void()> task) {
  Threads retired;  // They are joined once the lock is released.
  std::unique_lock lock(mutex_);
  retired.swap(ended_);
  tasks_.push_back(std::move(task));
  if (idle_.empty()) {
    if (threads_.size() < max_threads_) AddThread();
    return;
  }
  const std::shared_ptr<IdleThread> idle = std::move(idle_.back());
  idle_.pop_back();
  idle->woken = true;
  lock.unlock();  // Or it would wake only to wait for the lock.
  idle->wake.notify_one();
}

void ThreadPool::AddThread() {
  const auto thread = threads_.emplace(threads_.end());
  try {
    *thread = std::jthread([this, thread] { Work(thread); });
  } catch (const std::system_error& error) {
    threads_.erase(thread);
    Log(Level::kWarning,
        fmt::format("A request waits, as no thread can be started ({}). Raise the limit on tasks.",
                    error.what()));
  }
}

void ThreadPool::Work(Threads::iterator self) {
  const auto idle = std::make_shared<IdleThread>();
  std::unique_lock lock(mutex_);
  while (!tasks_.empty() || WaitForTask(idle, lock)) {
    if (tasks_.empty()) continue;  // A thread that came free has taken it.
    std::move_only_function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
  }
  ended_.splice(ended_.end(), threads_, self);
  if (threads_.empty()) emptied_.notify_all();
}

// Returns whether it was woken for a task.
bool ThreadPool::WaitForTask(const std::shared_ptr<IdleThread>& idle,
                             std::unique_lock<std::mutex>& lock) {
  constexpr Seconds kLongestIdle{10};
  idle->woken = false;
  idle_.push_back(idle);
  idle->wake.wait_for(lock, kLongestIdle, [&] { return idle->woken || ending_; });
  if (!idle->woken) std::erase(idle_, idle);
  return idle->woken;
}

void PrepareForManyThreads() {
  // A stack counts in full against `ulimit -d`, and the usual size is 8 MiB.
  constexpr size_t kStackBytes = size_t{1} << 20;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
  // Newer kernels size a process's table of waiting threads by its processors, so on a small
  // machine each wake-up would search a long list. Older ones refuse the call, and do not need it.
  constexpr int kFutexHash = 78;
  constexpr unsigned long kSetSlots = 1;
  prctl(kFutexHash, kSetSlots, 2048UL, 0UL, 0UL);
}

}  // namespace joust::net
