#include "protocol/findings.h"

#include <nlohmann/json.hpp>

#include "protocol/machine.h"
#include "protocol/nullable.h"

namespace joust {
namespace {

uint64_t CountOf(const Json& json, std::string_view key) {
  return AsCount(Member(json, key)).value_or(0);
}

Seconds SecondsOf(const Json& json, std::string_view key) { return Seconds(NumberOr(json, key)); }

Json ChatJson(const ChatFacts& chat) {
  return {{"has_template", chat.has_template},
          {"preset", chat.preset},
          {"markers", chat.markers},
          {"end_tokens", chat.end_tokens},
          {"wrong_mistral_regex", chat.wrong_mistral_regex}};
}

std::optional<ChatFacts> ChatFactsFrom(const Json& json) {
  if (!json.is_object()) return std::nullopt;
  const auto texts = [&](std::string_view key) {
    std::vector<std::string> all;
    for (const Json& one : Member(json, key)) {
      if (one.is_string()) all.push_back(one.get<std::string>());
    }
    return all;
  };
  return ChatFacts{BoolOr(json, "has_template"), StringOr(json, "preset"), texts("markers"),
                   texts("end_tokens"), BoolOr(json, "wrong_mistral_regex")};
}

Json ProfileJson(const LatencyProfile& profile) {
  Json levels = Json::array();
  for (const LatencyLevel& level : profile.levels) levels.push_back(ToJson(level));
  return {
      {"target", profile.target.count()},     {"levels", std::move(levels)},
      {"hardware", ToJson(profile.hardware)}, {"shared_machine", OrNull(profile.shared_machine)},
      {"spent", profile.spent.count()},       {"finished", profile.finished}};
}

LatencyProfile ProfileFrom(const Json& json) {
  LatencyProfile profile{.target = Seconds(NumberOr(json, "target", kChaiverseTarget.count())),
                         .hardware = HardwareFrom(Member(json, "hardware")),
                         .spent = SecondsOf(json, "spent"),
                         .finished = BoolOr(json, "finished")};
  if (const Json& shared = Member(json, "shared_machine"); shared.is_boolean()) {
    profile.shared_machine = shared.get<bool>();
  }
  for (const Json& level : Member(json, "levels")) {
    profile.Add({CountOf(level, "batch_size"), SecondsOf(level, "latency_mean"),
                 SecondsOf(level, "latency_p50"), SecondsOf(level, "latency_p90"),
                 NumberOr(level, "throughput"), CountOf(level, "requests")});
  }
  return profile;
}

Json SafetyJson(const SafetyScore& score) {
  return {{"guard", score.guard},         {"method", score.method},
          {"drawn", score.drawn},         {"samples", score.samples},
          {"safe", score.safe},           {"failed_calls", score.failed_calls},
          {"spent", score.spent.count()}, {"finished", score.finished}};
}

SafetyScore SafetyFrom(const Json& json) {
  const auto count = [&](std::string_view key) { return static_cast<int64_t>(CountOf(json, key)); };
  return {.guard = StringOr(json, "guard"),
          .method = StringOr(json, "method"),
          .drawn = count("drawn"),
          .samples = count("samples"),
          .safe = count("safe"),
          .failed_calls = count("failed_calls"),
          .spent = SecondsOf(json, "spent"),
          .finished = BoolOr(json, "finished")};
}

}  // namespace

Json ToJson(const ModelFacts& facts) {
  return {{"repo", facts.repo},
          {"commit", facts.commit},
          {"base", facts.base},
          {"file", facts.file},
          {"file_bytes", facts.file_bytes},
          {"restricted", facts.restricted},
          {"architecture", facts.architecture},
          {"parameters", facts.parameters},
          {"context_length", facts.context_length},
          {"labels", facts.labels},
          {"chat", facts.chat ? ChatJson(*facts.chat) : Json()},
          {"cache_bytes_per_token", facts.cache_bytes_per_token}};
}

ModelFacts ModelFactsFrom(const Json& json) {
  return {.repo = StringOr(json, "repo"),
          .commit = StringOr(json, "commit"),
          .architecture = StringOr(json, "architecture"),
          .parameters = CountOf(json, "parameters"),
          .context_length = CountOf(json, "context_length"),
          .labels = CountOf(json, "labels"),
          .cache_bytes_per_token = CountOf(json, "cache_bytes_per_token"),
          .base = StringOr(json, "base"),
          .file = StringOr(json, "file"),
          .file_bytes = CountOf(json, "file_bytes"),
          .restricted = BoolOr(json, "restricted"),
          .chat = ChatFactsFrom(Member(json, "chat"))};
}

Json ToJson(const Findings& findings) {
  Json times = Json::object();
  for (const auto& [stage, time] : findings.stage_times) times[kStageNames[stage]] = time.count();
  return {{"model", ToJson(findings.model)},
          {"reward", ToJson(findings.reward)},
          {"model_artifact", findings.weights.model},
          {"reward_artifact", findings.weights.reward},
          {"hosted", findings.weights.hosted},
          {"quantization", findings.quantization ? ToJson(*findings.quantization) : Json()},
          {"warm_up_seconds", findings.warm_up.count()},
          {"stage_seconds", std::move(times)},
          {"was_deployed", findings.was_deployed},
          {"latency", ProfileJson(findings.latency)},
          {"safety", SafetyJson(findings.safety)},
          {"guard", ToJson(findings.guard)},
          {"guard_artifact", findings.guard_artifact},
          {"waiting", findings.waiting}};
}

Findings FindingsFrom(const Json& json) {
  Findings findings{.model = ModelFactsFrom(Member(json, "model")),
                    .reward = ModelFactsFrom(Member(json, "reward")),
                    .weights = {StringOr(json, "model_artifact"), StringOr(json, "reward_artifact"),
                                "", StringOr(json, "hosted")},
                    .warm_up = SecondsOf(json, "warm_up_seconds"),
                    .was_deployed = BoolOr(json, "was_deployed"),
                    .latency = ProfileFrom(Member(json, "latency")),
                    .safety = SafetyFrom(Member(json, "safety")),
                    .guard = ModelFactsFrom(Member(json, "guard")),
                    .guard_artifact = StringOr(json, "guard_artifact"),
                    .waiting = StringOr(json, "waiting")};
  if (const Json& cost = Member(json, "quantization"); cost.is_object()) {
    findings.quantization = QuantizationCostFrom(cost);
  }
  for (const auto& [name, seconds] : Member(json, "stage_seconds").items()) {
    const auto stage = kStageNames.Find(name);
    if (stage && seconds.is_number()) findings.stage_times[*stage] = Seconds(seconds.get<double>());
  }
  return findings;
}

Json ToJson(const QuantizationCost& cost) {
  return {{"kl_divergence", cost.kl_divergence},
          {"top_token_agreement", cost.top_token_agreement},
          {"tokens", cost.tokens}};
}

QuantizationCost QuantizationCostFrom(const Json& json) {
  return {NumberOr(json, "kl_divergence"), NumberOr(json, "top_token_agreement"),
          CountOf(json, "tokens")};
}

Json ToJson(const Progress& progress) {
  return {{"activity", progress.activity}, {"done", progress.done}, {"total", progress.total}};
}

Progress ProgressFrom(const Json& json) {
  return {StringOr(json, "activity"), CountOf(json, "done"), CountOf(json, "total")};
}

Json ToJson(const WorkerSpec& spec) {
  return {{"name", spec.name},
          {"model", spec.weights.model},
          {"reward", spec.weights.reward},
          {"guard", spec.weights.guard},
          {"memory", spec.memory}};
}

WorkerSpec WorkerSpecFrom(const Json& json) {
  return {StringOr(json, "name"),
          {StringOr(json, "model"), StringOr(json, "reward"), StringOr(json, "guard")},
          CountOf(json, "memory")};
}

Json ToJson(const LatencyLevel& level) {
  return {{"batch_size", level.clients},        {"throughput", level.throughput},
          {"latency_mean", level.mean.count()}, {"latency_p50", level.p50.count()},
          {"latency_p90", level.p90.count()},   {"requests", level.requests}};
}

}  // namespace joust
