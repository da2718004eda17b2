#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "control/submission/submission.h"
#include "wire/predict.h"

namespace joust::control {

// One worker, as its Deployer last saw it.
struct WorkerState {
  enum class Phase : uint8_t { kStarting, kReady, kDown };

  std::string name;
  Phase phase = Phase::kStarting;
  Time since;
  wire::Endpoint endpoint;         // While it is ready.
  Error failure;                   // Why it is down.
  int failures = 0;                // Since it was last ready.
  std::vector<std::string> notes;  // What it said while it loaded, such as which backend it chose.
  std::vector<std::string> replicas;  // If it may have several: the URL of each ready one.
  std::string obstacle;               // What it is waiting for, if that is known.

  // The same replica for the same `conversation`, on any server and for as long as it is ready.
  wire::Endpoint EndpointFor(std::string_view conversation) const;
};

inline constexpr Names<WorkerState::Phase, 3> kPhaseNames{{"starting", "ready", "down"}};

// Runs workers. It restarts nothing by itself: PlanDeployment() decides that. Thread-safe.
class Deployer {
 public:
  // After this long, a worker that has died no longer shows as ready.
  static constexpr Seconds kTimeToNotice{1};

  virtual ~Deployer() = default;

  // Returns at once. Replaces a worker of that name that is down, keeping its count of failures.
  // Whatever goes wrong shows in the worker's state.
  virtual void Start(const WorkerSpec& spec) = 0;
  // The worker is gone from Observe() on return, though its process or pod may take longer. An
  // unknown name is ignored.
  virtual void Stop(const std::string& name) = 0;
  // Every worker that has been started and not stopped. It makes no request, so it is cheap enough
  // for each battle.
  virtual std::vector<WorkerState> Observe() = 0;
  virtual std::optional<WorkerState> Find(const std::string& name);  // One of those.

  // Tells it of a request, sent at `asked`, that the worker has answered or has let time out. A
  // worker that only ever does the latter may be taken down as hung.
  virtual void NoteRequest(const std::string& /*name*/, Time /*asked*/, bool /*answered*/) {}

  // Has a worker load an adapter among the artifacts. It fails as wire::UploadAdapter() does.
  virtual Result<> SendAdapter(const wire::Endpoint& worker, const std::string& artifact,
                               const net::Cancelled& cancelled) = 0;

  // Whether such a worker would get GPUs if it were started now. False if it cannot tell. It may
  // take seconds.
  virtual bool HasGpuRoomFor(const WorkerSpec& /*spec*/) { return false; }

  // Waits while the worker is absent, starting, or down for a reason that a restart may cure. It
  // fails with kUnavailable if the worker cannot start, and else with kTimeout or kCancelled.
  Result<wire::Endpoint> Await(const std::string& name, Seconds timeout,
                               const net::Cancelled& cancelled, std::string_view conversation = "");
};

}  // namespace joust::control
