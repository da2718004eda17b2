#include "control/pipeline/artifact_builder.h"

#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "wire/reward.h"

namespace joust::control {

ArtifactBuilder::ArtifactBuilder(const Tools& tools, SubmissionJob& job, const std::string& token)
    : tools_(tools),
      job_(job),
      context_{.reporter = {[&job](Level level, const std::string& text) { job.Log(text, level); },
                            [&job](const Progress& progress) { job.ShowProgress(progress); }},
               .stop = job.stop(),
               .scratch = tools.scratch / RandomHex(8),
               .token = token} {}

ArtifactBuilder::~ArtifactBuilder() { LogIfFailed(RemoveAll(context_.scratch)); }

Result<> ArtifactBuilder::UseHead(const model::RewardHead& head) {
  const std::string json = DumpJson(wire::ToJson(head));
  head_digest_ = Sha256(json);
  context_.head = context_.scratch / "head.json";
  JOUST_TRY(CreateFolders(context_.scratch));
  return WriteFile(context_.head, json);
}

Result<> ArtifactBuilder::Build(const model::ModelFacts& model,
                                std::optional<model::Quantization> quantization,
                                std::string& artifact) const {
  const Submission& submission = job_.submission;
  ConverterContext context = context_;
  context.fix_mistral_regex = submission.settings.fix_mistral_regex &&
                              model == submission.findings.model && model.chat &&
                              model.chat->wrong_mistral_regex;
  model::ModelFacts key = model;
  key.commit += head_digest_;
  if (context.fix_mistral_regex) key.commit += " with Tekken's pattern";
  // What only a developer's token could open is that developer's alone.
  if (model.restricted && !context.token.empty()) key.commit += " of " + submission.developer;
  artifact = quantization ? model::ArtifactName(key, *quantization) : model::CheckpointName(key);

  JOUST_TRY(tools_.store.WithArtifactLock([&] { return job_.SaveFindings(); }));
  const std::string_view name =
      quantization ? model::kQuantizationNames[*quantization] : "safetensors for vLLM";
  const bool ready_file = !model.file.empty();
  if (JOUST_TRY(IsStored(tools_.artifacts, artifact))) {
    job_.Log(ready_file ? fmt::format("{} is already stored.", model.repo)
                        : fmt::format("{} is already converted to {}.", model.repo, name));
    return {};
  }
  JOUST_TRY(tools_.converter.Convert(context, model,
                                     quantization.value_or(model::Quantization::kF16), artifact));
  job_.Log(ready_file ? fmt::format("Stored {}.", model.file)
                      : fmt::format("Converted {} to {}.", model.repo, name));
  return {};
}

Result<bool> IsStored(storage::Artifacts& artifacts, const std::string& artifact) {
  if (artifact.empty()) return false;
  const Result<uint64_t> size = artifacts.SizeOf(artifact);
  if (!size && storage::IsS3Outage(size.error())) return std::unexpected(size.error());
  return size.has_value();
}

Result<bool> UseFirst(const SubmissionJob& job, std::span<const std::string> repos,
                      std::string_view kind,
                      const std::function<Result<>(const std::string&)>& use) {
  for (const std::string& repo : repos) {
    const Result<> outcome = use(repo);
    if (outcome) return true;
    const Error& error = outcome.error();
    if (job.Stopped() || error.code == Code::kNoSpace || IsStorageOutage(error)) {
      return std::unexpected(error);
    }
    // The operator chose the repo, so the Hub's refusal and its remedy are for the operator's log.
    const bool refused = error.origin == Origin::kHub && !error.transient();
    if (refused) Log(Level::kInfo, error.message);
    job.Log(fmt::format("The {} {} is skipped. {}", kind, repo,
                        refused ? "This server cannot download it from the Hub." : error.message));
  }
  return false;
}

}  // namespace joust::control
