#include "control/pipeline/artifact_builder.h"

#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/text.h"
#include "control/deploy/capacity.h"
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
  const ConverterContext context =
      ContextFor(model, &artifact == &job_.submission.findings.weights.model);
  const model::ModelFacts key = KeyOf(model, context);
  artifact = quantization ? model::ArtifactName(key, *quantization) : model::CheckpointName(key);
  const model::Quantization profile = quantization.value_or(model::Quantization::kF16);
  return ConvertUnlessStored(
      context, model, profile, artifact,
      quantization ? model::kQuantizationNames[profile] : "safetensors for vLLM",
      WeightBytes(model, profile));
}

Result<> ArtifactBuilder::BuildAdapter(const model::ModelFacts& model,
                                       std::string& artifact) const {
  artifact = model::AdapterName(KeyOf(model, context_));
  return ConvertUnlessStored(context_, model, model::Quantization::kF16, artifact, "a GGUF adapter",
                             model.adapter.value_or(model::AdapterFacts()).bytes);
}

Result<> ArtifactBuilder::Rebuild(const model::ModelFacts& model, model::Quantization quantization,
                                  const std::string& artifact) const {
  const bool is_writer = artifact == job_.submission.findings.weights.model;
  JOUST_TRY(tools_.converter.Convert(ContextFor(model, is_writer), model, quantization, artifact));
  job_.Log(fmt::format("Converted {} again.", model.repo));
  return {};
}

ConverterContext ArtifactBuilder::ContextFor(const model::ModelFacts& model, bool is_writer) const {
  ConverterContext context = context_;
  context.fix_mistral_regex = is_writer && job_.submission.settings.fix_mistral_regex &&
                              model.chat && model.chat->wrong_mistral_regex;
  return context;
}

// The facts that name its artifact.
model::ModelFacts ArtifactBuilder::KeyOf(const model::ModelFacts& model,
                                         const ConverterContext& context) const {
  model::ModelFacts key = model;
  key.commit += head_digest_;
  if (context.fix_mistral_regex) key.commit += " with Tekken's pattern";
  // What only a developer's token could open is that developer's alone.
  if (model.restricted && !context.token.empty()) key.commit += " of " + job_.submission.developer;
  return key;
}

Result<> ArtifactBuilder::CheckQuota(uint64_t bytes) const {
  if (!tools_.disk_quota) return {};
  const uint64_t quota = *tools_.disk_quota;
  uint64_t used = 0;
  for (const std::string& name : JOUST_TRY(tools_.artifacts.List()))
    used += tools_.artifacts.SizeOf(name).value_or(0);
  if (used + bytes <= quota) return {};
  return Fail(
      Code::kNoSpace,
      "Its converted file needs about {}, and the disk quota of {} has {} left. Tear down an "
      "inactive submission, or ask the operator to raise disk_mb.",
      FormatBytes(bytes), FormatBytes(quota), FormatBytes(quota - std::min(quota, used)));
}

Result<> ArtifactBuilder::CheckDevelopersQuota(uint64_t bytes) const {
  using enum Status;
  if (!tools_.developer_disk_quota) return {};
  const uint64_t quota = *tools_.developer_disk_quota;
  const std::string& developer = job_.submission.developer;
  std::set<std::string> names;
  for (const Submission& each :
       JOUST_TRY(tools_.store.ListSubmissions({kPending, kDeployed, kProtected, kInactive}))) {
    if (each.developer == developer) names.insert_range(ArtifactsOf(each.findings.weights));
  }
  uint64_t used = 0;
  for (const std::string& name : names) used += tools_.artifacts.SizeOf(name).value_or(0);
  if (used + bytes <= quota) return {};
  return Fail(Code::kNoSpace,
              "Its converted file needs about {}, and {} has {} left of a developer's disk quota. "
              "Tear down an "
              "inactive submission, or ask the operator to raise developer_disk_mb.",
              FormatBytes(bytes), developer, FormatBytes(quota - std::min(quota, used)));
}

Result<> ArtifactBuilder::ConvertUnlessStored(const ConverterContext& context,
                                              const model::ModelFacts& model,
                                              model::Quantization quantization,
                                              const std::string& artifact, std::string_view form,
                                              uint64_t bytes) const {
  JOUST_TRY(tools_.store.WithArtifactLock([&] { return job_.SaveFindings(); }));
  const bool ready_file = !model.file.empty();
  if (JOUST_TRY(IsStored(tools_.artifacts, artifact, context.stop))) {
    job_.Log(ready_file ? fmt::format("{} is already stored.", model.repo)
                        : fmt::format("{} is already converted to {}.", model.repo, form));
    return {};
  }
  JOUST_TRY(CheckQuota(bytes));
  JOUST_TRY(CheckDevelopersQuota(bytes));
  JOUST_TRY(tools_.converter.Convert(context, model, quantization, artifact));
  job_.Log(ready_file ? fmt::format("Stored {}.", model.file)
                      : fmt::format("Converted {} to {}.", model.repo, form));
  return {};
}

Result<bool> IsStored(storage::Artifacts& artifacts, const std::string& artifact,
                      const std::stop_token& stop) {
  if (artifact.empty()) return false;
  // Verify() alone may be late to see that another server has removed it.
  const Result<> sound = artifacts.SizeOf(artifact).and_then(
      [&](uint64_t) { return artifacts.Verify(artifact, stop); });
  if (!sound && (storage::IsS3Outage(sound.error()) || stop.stop_requested()))
    return std::unexpected(sound.error());
  return sound.has_value();
}

model::ModelFacts ConvertedModel(const Findings& findings) {
  return findings.weights.adapter.empty() ? findings.model : model::BaseOf(findings.model);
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
