#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "artifacts/artifacts.h"
#include "base/file.h"
#include "base/progress.h"
#include "deploy/remote_jobs.h"
#include "protocol/job.h"

namespace joust {

// Reads Hub repos in a child process or a remote job, so that a bad file cannot take the server
// down.
//
// The Hub client has retried by the time it gives up, so every error from here is final.
struct Converter {
  Path program;  // joust-worker
  Seconds freeze_timeout;
  Reporter reporter;
  std::stop_token stop;
  Artifacts& artifacts;
  RemoteJobs* remote_jobs = nullptr;
  Path scratch;  // A folder that nothing else uses. It need not exist yet.

  // A developer's token. Its cache is in `scratch`, so that nobody else gets what it fetched.
  std::string token;

  Path head;  // If set, a trained head in JSON, which replaces the model's own.
  bool fix_mistral_regex = false;

  // `profile` chooses among ready GGUF files. `base`, if it is given, pins an adapter's base.
  Result<ModelFacts> Inspect(const std::string& source, Profile profile,
                             const std::string& base) const;
  Result<> Convert(const ModelFacts& model, Profile profile, const std::string& artifact) const;
  Result<> Mirror(const ModelFacts& model, const std::string& organisation) const;
  // What `artifact` has lost. On this machine it takes at most `memory` bytes, and puts a 16-bit
  // copy in `scratch`.
  Result<QuantizationCost> Measure(const ModelFacts& model, const std::string& artifact,
                                   uint64_t memory) const;

 private:
  using Attempt = std::function<Result<>(const std::function<void(const JobEvent&)>& on_event)>;

  bool IsRemote(const ModelFacts& model) const;

  // Each returns the job's last event of this kind.
  template <typename Answer = ModelFacts>
  Result<Answer> Run(std::vector<std::string> arguments) const;
  template <typename Answer = ModelFacts>
  Result<Answer> RunRemotely(RemoteJob job) const;
  template <typename Answer>
  Result<Answer> Follow(const Attempt& run) const;
};

}  // namespace joust
