#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace joust::net {

// Threads for tasks that block. No task waits behind another while a thread may still be added.
// A task goes to the thread that went idle
// last, so those of a past burst stay idle, and end. Thread-safe.
class ThreadPool {
 public:
  explicit ThreadPool(size_t max_threads) : max_threads_(max_threads) {}
  ThreadPool(const ThreadPool&) = delete;
  ~ThreadPool();  // Finishes all tasks.

  // Returns at once. With every thread busy the task waits its turn. It must not throw.
  void Run(std::move_only_function<void()> task);

 private:
  using Threads = std::list<std::jthread>;

  struct IdleThread {
    std::condition_variable wake;
    bool woken = false;
  };

  void AddThread();
  void Work(Threads::iterator self);
  bool WaitForTask(const std::shared_ptr<IdleThread>& idle, std::unique_lock<std::mutex>& lock);

  size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable emptied_;
  std::deque<std::move_only_function<void()>> tasks_;
  std::vector<std::shared_ptr<IdleThread>> idle_;  // The latest last.
  bool ending_ = false;
  Threads threads_;
  Threads ended_;  // To be joined.
};

// Readies the process for a thousand threads. It applies to those that are started later.
void PrepareForManyThreads();

}  // namespace joust::net
