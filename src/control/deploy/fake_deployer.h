// For tests of policy.
#pragma once

#include <map>
#include <mutex>
#include <ranges>
#include <string>
#include <vector>

#include <atomic>
#include "control/deploy/deployer.h"

namespace joust::control {

// A Deployer without processes. A worker is starting from Start() on, until the test says how it
// fares. Thread-safe.
class FakeDeployer final : public Deployer {
 public:
  void Start(const WorkerSpec& spec) override {
    const std::scoped_lock lock(mutex_);
    WorkerState& state = workers_[spec.name];
    state = {.name = spec.name, .since = Now(), .failures = state.failures};
  }

  void Stop(const std::string& name) override {
    const std::scoped_lock lock(mutex_);
    workers_.erase(name);
  }

  std::vector<WorkerState> Observe() override {
    const std::scoped_lock lock(mutex_);
    return {std::from_range, std::views::values(workers_)};
  }

  Result<> SendAdapter(const wire::Endpoint& /*worker*/, const std::string& artifact,
                       const net::Cancelled& /*cancelled*/) override {
    if (artifact != damaged_adapter) return {};
    return Fail({.code = Code::kCorrupt, .subject = artifact}, "It is damaged.");
  }

  bool HasGpuRoomFor(const WorkerSpec& /*spec*/) override { return has_gpu_room; }

  // These two need no Start() before them.
  void MakeReady(const std::string& name, const wire::Endpoint& endpoint = {}) {
    const std::scoped_lock lock(mutex_);
    workers_[name] = {
        .name = name, .phase = WorkerState::Phase::kReady, .since = Now(), .endpoint = endpoint};
  }

  void TakeDown(const std::string& name, const Error& failure) {
    const std::scoped_lock lock(mutex_);
    WorkerState& state = workers_[name];
    state = {.name = name,
             .phase = WorkerState::Phase::kDown,
             .since = Now(),
             .failure = failure,
             .failures = state.failures + 1};
  }

  std::atomic<bool> has_gpu_room = false;
  std::string damaged_adapter;

 private:
  std::mutex mutex_;
  std::map<std::string, WorkerState> workers_;
};

}  // namespace joust::control
