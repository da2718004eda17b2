#include "control/submission/submission.h"

#include "support/testing.h"
#include "wire/field_json.h"

namespace joust::control {
namespace {

using enum Status;

TEST(Transition, ChaiversesLifeOfASubmissionIsAllowed) {
  const std::array life{kPending, kDeployed, kInactive, kProtected, kInactive, kTorndown};
  for (size_t i = 1; i < life.size(); ++i) EXPECT_TRUE(CheckTransition("x", life[i - 1], life[i]));
}

TEST(Transition, FailedAndTorndownAreFinal) {
  for (const Status from : {kFailed, kTorndown}) {
    for (const Status to : {kPending, kDeployed, kFailed, kInactive, kProtected, kTorndown}) {
      EXPECT_TRUE(Fails(CheckTransition("x", from, to), Code::kConflict, "submit the model again"));
    }
  }
}

TEST(Transition, ARefusalSaysWhatToDo) {
  EXPECT_TRUE(
      Fails(CheckTransition("x", kDeployed, kTorndown), Code::kConflict, "Deactivate it first"));
}

// Databases hold these keys, so none may change.
TEST(Findings, AreReadAndWrittenUnderTheirStoredKeys) {
  Json stored = Json::parse(R"({
    "model": {"repo": "a/b", "commit": "c", "base": "d/e", "file": "f", "file_bytes": 1,
      "adapter": {"why_merged": "s", "bytes": 21, "rank": 22, "base_is_restricted": true},
      "restricted": true, "architecture": "g", "parameters": 2, "context_length": 3, "labels": 4,
      "cache_bytes_per_token": 5, "chat": {"has_template": true, "preset": "h", "markers": ["i"],
                                           "end_tokens": [], "wrong_mistral_regex": true}},
    "model_artifact": "j", "reward_artifact": "k", "hosted": "l", "guard_artifact": "m",
    "quantization": {"kl_divergence": 0.25, "top_token_agreement": 0.5, "tokens": 6},
    "warm_up_seconds": 1.5, "stage_seconds": {"stress_check": 2.5}, "was_deployed": true,
    "latency": {"target": 2, "shared_machine": false, "spent": 7, "finished": true,
      "hardware": {"processor": "n", "threads": 8, "gpu_counts": {"o": 9}},
      "levels": [{"batch_size": 10, "throughput": 11, "latency_mean": 12, "latency_p50": 13,
                  "latency_p90": 14, "requests": 15}]},
    "safety": {"guard": "p", "method": "q", "drawn": 19, "samples": 18, "safe": 17,
               "failed_calls": 16, "spent": 20, "finished": true},
    "waiting": "r", "evaluates_alone": true, "warned_of_retirement": true})");
  stored["reward"] = stored["guard"] = stored["model"];
  stored["guard"]["chat"] = nullptr;
  stored["earlier_latency"] = stored["latency"];
  stored["earlier_safety"] = stored["safety"];
  stored["earlier_flagged"] = 23;
  const auto findings = wire::FromJson<Findings>(stored);
  EXPECT_EQ(wire::ToJson(findings), stored);
  EXPECT_EQ(findings.weights, (Weights{"j", "k", "", "l"}));
  EXPECT_EQ(findings.stage_times.at(Stage::kStressCheck), Seconds(2.5));
  EXPECT_EQ(findings.latency.levels.at(0),
            (LatencyLevel{10, Seconds(12), Seconds(13), Seconds(14), 11, 15}));
}

TEST(Findings, KeepTheirDefaultsForWhatARowLacksOrMistypes) {
  const Json odd = Json::parse(R"({"model": {"parameters": -1, "repo": 2}, "latency": [],
    "stage_seconds": {"withdrawn_stage": 1}, "was_deployed": "yes", "withdrawn_key": 1})");
  EXPECT_EQ(wire::FromJson<Findings>(odd), Findings());
}

TEST(WorkerSpec, IsStoredWithoutItsUpstream) {
  const WorkerSpec spec{"w", {"m", "r", "g"}, 5, {"https://host/v1", "model", "secret"}};
  EXPECT_EQ(wire::ToJson(spec),
            Json::parse(R"({"name": "w", "model": "m", "reward": "r", "guard": "g", "memory": 5,
                                                "vllm": null, "shared_reward": null})"));
}

}  // namespace
}  // namespace joust::control
