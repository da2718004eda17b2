#pragma once

#include "control/deploy/deployer.h"
#include "wire/completion.h"

namespace joust::control {

// Asks for one submission's replies. Its worker gets its adapter whenever it turns out to lack it,
// and the worker of a shared reward model scores the candidates. Thread-safe. The deployer must
// outlive it.
class ModelClient {
 public:
  // `patience` is for a worker that is starting. Requests with one `affinity` go to the same
  // replicas.
  ModelClient(Deployer& deployer, WorkerSpec spec, Seconds patience, std::string affinity = "")
      : deployer_(deployer),
        spec_(std::move(spec)),
        patience_(patience),
        affinity_(std::move(affinity)) {}

  // Its requests then tell the deployer whether the workers hang.
  void ReportSilence() { reports_silence_ = true; }

  // Waits for its workers, with the errors of Deployer::Await(), and sends the adapter. Returns the
  // worker that writes.
  Result<wire::Endpoint> Prepare(const net::Cancelled& cancelled) const;

  // These wait for the workers too, and are otherwise as their namesakes in `wire`.
  Result<wire::Prediction> Predict(wire::PredictRequest request, Seconds timeout,
                                   const net::Cancelled& cancelled,
                                   const wire::TextSink& sink = {}) const;
  Result<wire::CompletionUsage> Complete(wire::CompletionRequest request, Seconds timeout,
                                         const net::Cancelled& cancelled,
                                         const wire::SendEvent& send) const;

 private:
  template <typename T>
  using Call = std::function<Result<T>(const wire::Endpoint&)>;

  // `begun` is whether some of the answer has come.
  template <typename T>
  Result<T> Ask(const std::string& worker, const net::Cancelled& cancelled, const bool& begun,
                const Call<T>& call) const;
  template <typename T>
  Result<T> AskWriter(const net::Cancelled& cancelled, const bool& begun,
                      const Call<T>& call) const;

  Deployer& deployer_;
  WorkerSpec spec_;
  Seconds patience_;
  std::string affinity_;
  bool reports_silence_ = false;
};

}  // namespace joust::control
