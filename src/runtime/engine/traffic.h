// Makes background work give way to live requests, and other live requests to applications', in all
// the workers of one machine.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "base/clock.h"
#include "base/file.h"

namespace joust::runtime {

// A worker with live requests in flight holds a shared lock on a file, which the others can see and
// which the kernel drops if it dies. Thread-safe.
class Traffic {
 public:
  // The part of the time that background work keeps under live traffic, so that it never starves.
  static constexpr double kBackgroundShare = 0.05;

  using Sleep = std::function<Seconds(Seconds)>;  // Returns how long it really took.
  static Seconds RealSleep(Seconds duration);

  struct EndLiveRequest {
    bool is_applications = true;
    void operator()(Traffic* traffic) const;
  };
  using LiveRequest = std::unique_ptr<Traffic, EndLiveRequest>;

  // Creates the file if it is absent. With an empty path, only this worker's requests count.
  static Result<std::shared_ptr<Traffic>> Open(const Path& lock_file, Sleep sleep = RealSleep);
  explicit Traffic(Descriptor lock_file = Descriptor(), Sleep sleep = RealSleep);

  // A live request is in flight for as long as the result is kept. This object must outlive it.
  [[nodiscard]] LiveRequest Enter(bool is_applications = true);
  bool IsLive() const { return Has(kAny); }
  bool HasApplication() const { return Has(kApplications); }
  // How many of the other workers have a live request that is not an application's.
  size_t WorkersServingOthers() const;

  // Background work calls this after each small piece. It returns once no live request is in
  // flight, or once `worked` has shrunk to the background's share of the time.
  void Yield(Seconds worked);

  // How long background work has stood still so far. Threads that wait together count once.
  Seconds yielded() const { return yielded_; }

  // Ends all pauses for good, so that a worker that is shutting down need not wait for the others.
  void StopYielding() { yielding_ = false; }

 private:
  // Each kind of request locks its own byte of the file. For the last kind, every worker has a
  // different byte, so that they can be counted.
  static constexpr size_t kAny = 0;
  static constexpr size_t kApplications = 1;
  static constexpr size_t kOthers = 2;

  bool Has(size_t kind) const;
  void SetLock(size_t kind, short type) const;

  Descriptor lock_file_;
  Sleep sleep_;
  std::array<off_t, 3> bytes_;  // By kind.
  std::mutex count_mutex_;      // Keeps the lock in step with the count.
  std::array<std::atomic<size_t>, 3> live_{};
  std::mutex pause_mutex_;  // Pauses follow each other, so that all threads split one share.
  std::atomic<Seconds> yielded_{Seconds(0)};
  std::atomic<bool> yielding_ = true;
};

}  // namespace joust::runtime
