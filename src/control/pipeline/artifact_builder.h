#pragma once

#include <functional>
#include <span>
#include <string>

#include "control/pipeline/converter.h"
#include "control/pipeline/submission_job.h"
#include "model/reward_head.h"

namespace joust::control {

// Turns sources into artifacts for one job, to whose log and progress it reports. For one thread.
class ArtifactBuilder {
 public:
  struct Tools {
    Store& store;
    storage::Artifacts& artifacts;
    Converter& converter;
    Path scratch;                        // Each builder has a folder of its own in here.
    std::optional<uint64_t> disk_quota;  // In bytes, for all artifacts.
    std::optional<uint64_t>
        developer_disk_quota;  // Likewise, for those of one developer's submissions.
  };

  // `token` is the developer's, for repos of their choosing. What it fetched is removed at the end,
  // with whatever else the converter has left. `tools` and `job` must outlive it.
  ArtifactBuilder(const Tools& tools, SubmissionJob& job, const std::string& token);
  ArtifactBuilder(const ArtifactBuilder&) = delete;
  ~ArtifactBuilder();

  // From now on, each model gets this head in place of its own.
  Result<> UseHead(const model::RewardHead& head);

  // As the Converter's.
  Result<model::ModelFacts> Inspect(const std::string& source,
                                    model::Quantization quantization = model::kScorerQuantization,
                                    const std::string& base = "") const {
    return tools_.converter.Inspect(context_, source, quantization, base);
  }
  Result<> Mirror(const model::ModelFacts& model, const std::string& organisation) const {
    return tools_.converter.Mirror(context_, model, organisation);
  }
  Result<model::QuantizationCost> Measure(const model::ModelFacts& model,
                                          const std::string& artifact, uint64_t memory) const {
    return tools_.converter.Measure(context_, model, artifact, memory);
  }

  // Converts it, unless it is stored already. `artifact` is the member of the job's findings that
  // is to name it. Without a `quantization`, the result is a checkpoint for vLLM.
  Result<> Build(const model::ModelFacts& model, std::optional<model::Quantization> quantization,
                 std::string& artifact) const;
  // Likewise, but only the adapter, and not its base.
  Result<> BuildAdapter(const model::ModelFacts& model, std::string& artifact) const;
  // Converts it in place of one of the submission's artifacts that has been lost. No quota applies.
  Result<> Rebuild(const model::ModelFacts& model, model::Quantization quantization,
                   const std::string& artifact) const;

 private:
  model::ModelFacts KeyOf(const model::ModelFacts& model, const ConverterContext& context) const;
  // `form` is what the log calls the result, and `bytes` about its size.
  Result<> ConvertUnlessStored(const ConverterContext& context, const model::ModelFacts& model,
                               model::Quantization quantization, const std::string& artifact,
                               std::string_view form, uint64_t bytes) const;
  ConverterContext ContextFor(const model::ModelFacts& model, bool is_writer) const;
  Result<> CheckQuota(uint64_t bytes) const;
  Result<> CheckDevelopersQuota(uint64_t bytes) const;

  const Tools& tools_;
  SubmissionJob& job_;
  ConverterContext context_;
  std::string head_digest_;
};

// Whether it is there and sound. False for an empty name. It fails only for an outage of S3, or at
// `stop`.
Result<bool> IsStored(storage::Artifacts& artifacts, const std::string& artifact,
                      const std::stop_token& stop = {});

// What its model's artifact is made from.
model::ModelFacts ConvertedModel(const Findings& findings);

// Calls `use` with each repo until one serves, and logs those passed over as `kind`. Returns
// whether one did.
Result<bool> UseFirst(const SubmissionJob& job, std::span<const std::string> repos,
                      std::string_view kind,
                      const std::function<Result<>(const std::string&)>& use);

}  // namespace joust::control
