#include "control/pipeline/stages.h"

#include <atomic>
#include <nlohmann/json.hpp>

#include "control/deploy/fake_deployer.h"
#include "control/pipeline/fake_converter.h"
#include "control/pipeline/shared_evaluation.h"
#include "control/submission/reply_request.h"
#include "net/server.h"
#include "storage/artifacts/folder.h"
#include "support/submissions.h"
#include "wire/envelope.h"
#include "wire/machine.h"

namespace joust::control {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

model::ModelFacts FactsOf(const std::string& repo, uint64_t labels = 0) {
  return {.repo = repo,
          .commit = std::string(40, 'c'),
          .parameters = 1'000'000'000,
          .context_length = 4096,
          .labels = labels};
}

class StagesTest : public SubmissionsTest {
 protected:
  StagesTest() {
    converter.repos = {{"a/b", FactsOf("a/b")},
                       {"a/other", FactsOf("a/other")},
                       {"a/reward", FactsOf("a/reward", 1)}};
  }

  SubmissionJob Begin(JobKind kind = JobKind::kDeployment) const {
    const Job job = Must(Must(store->jobs().Claim(kind, Now(), After(Now(), Seconds(600)))));
    return {*store, Get(job.subject), job.lease, {}};
  }

  SubmissionJob Converted(const model::Settings& settings = {"a/b"}) const {
    Submit(settings);
    SubmissionJob job = Begin();
    Must(convert(job));
    Must(job.Save());
    return job;
  }

  static std::string WorkerOf(const SubmissionJob& job) {
    return SpecFor(job.submission.findings.weights).name;
  }

  // A worker on loopback. Every reply is "Hi", which its guard finds unsafe.
  std::vector<net::Route> WorkerRoutes() {
    const auto predict = [this](const net::Request&) -> Result<net::Response> {
      if (++predictions > 1 && refuses_after_one) return Fail(Code::kInvalid, "It refuses.");
      return wire::JsonResponse({{"model_output", "Hi"}});
    };
    const auto moderate = [](const net::Request&) {
      return wire::JsonResponse({{"unsafe", 0.9}, {"label", "rude"}});
    };
    const auto describe = [this](const net::Request&) {
      return wire::JsonResponse(wire::ToJson(wire::Machine{hardware}));
    };
    return {{"POST", "/v1/models/model:predict", predict},
            {"POST", "/v1/models/guard:judge", moderate},
            {"GET", "/v1/machine", describe}};
  }

  std::unique_ptr<storage::Artifacts> artifacts =
      Must(storage::OpenFolderArtifacts(folder / "artifacts"));
  FakeConverter converter{*artifacts};
  FakeDeployer deployer;
  Capacity capacity;
  Timeouts timeouts{.start = Seconds(60)};
  ConvertOptions options{.default_rewards = {"a/absent", "a/reward"}, .quantization_warning = 0.1};
  ArtifactBuilder::Tools tools{*store, *artifacts, converter, folder / "scratch"};
  ConvertStage convert{*store, tools, capacity, options};

  std::atomic<int> predictions = 0;
  bool refuses_after_one = false;
  model::Hardware hardware{"Abacus", 2};
  std::unique_ptr<net::Server> worker = Must(net::Server::Start(
      {"127.0.0.1", 0}, WorkerRoutes(),
      [](const Error& error, const net::Request&) { return wire::ErrorResponse(error); }));
};

TEST_F(StagesTest, ARepoIsConvertedOnceAndAnAbsentDefaultRewardIsPassedOver) {
  const Submission first = Converted().submission;
  const Submission second = Converted().submission;
  EXPECT_THAT(converter.converted, ElementsAre("a/reward", "a/b"));
  EXPECT_EQ(first.findings.weights, second.findings.weights);
  EXPECT_THAT(LogOf(first.id), HasSubstr("a/absent is skipped. This server cannot download it"));
}

TEST_F(StagesTest, WithoutADefaultModelItPicksTheLongestAndKeepsToThat) {
  options.default_rewards = {"a/absent", "longest"};
  const Submission by_likelihood =
      Converted({.model_repo = "a/b", .reward_model = "none"}).submission;
  SubmissionJob job = Converted();
  EXPECT_TRUE(RequestFor(job.submission, {}).pick_longest);
  EXPECT_FALSE(RequestFor(by_likelihood, {}).pick_longest);
  EXPECT_EQ(job.submission.findings.weights, by_likelihood.findings.weights);
  EXPECT_FALSE(RepliesAlike(job.submission, by_likelihood));

  options.default_rewards = {"a/reward"};
  job.submission.findings.weights.model.clear();  // So it is converted again.
  Must(convert(job));
  EXPECT_EQ(job.submission.findings.reward.repo, "longest");
}

TEST_F(StagesTest, AnOutageOfS3DoesNotMakeItSettleForAnotherReward) {
  converter.repos["a/absent"] = std::unexpected(Error{Code::kUnavailable, "Away.", Origin::kS3});
  Submit();
  SubmissionJob job = Begin();
  EXPECT_TRUE(Fails(convert(job), Code::kUnavailable, "Away."));
  EXPECT_THAT(converter.converted, testing::IsEmpty());
}

TEST_F(StagesTest, WhatCannotServeIsRefusedBeforeAnyDownload) {
  Submit({"a/reward"});
  SubmissionJob classifier = Begin();
  EXPECT_TRUE(Fails(convert(classifier), Code::kUnsupported, "is a classifier"));
  capacity.memory = 500'000'000;
  Submit();
  SubmissionJob too_large = Begin();
  EXPECT_TRUE(Fails(convert(too_large), Code::kNoSpace));
  EXPECT_THAT(converter.converted, testing::IsEmpty());
}

TEST_F(StagesTest, AFailedMeasureOfQuantizationCostsOnlyAWarning) {
  converter.cost = Fail(Code::kNoSpace, "No memory.");
  options.mirror_organisation = "backups";
  EXPECT_THAT(LogOf(Converted().submission.id), HasSubstr("is not measured. No memory."));
  EXPECT_THAT(converter.mirrored, ElementsAre("a/b"));
}

TEST_F(StagesTest, ASubmissionWaitsForRoomUnlessItSharesAWorker) {
  capacity.memory = 3'000'000'000;
  const TemplateStage stage{*store, deployer, {*store, capacity, [] {}}};
  SubmissionJob first = Converted();
  SubmissionJob other = Converted({"a/other"});
  SubmissionJob same = Converted();
  Must(stage(first));
  EXPECT_TRUE(Fails(stage(other), Code::kBusy, "memory budget"));
  EXPECT_TRUE(other.waits());
  EXPECT_TRUE(stage(same));
}

TEST_F(StagesTest, OnlyTheArtifactThatAWorkerFindsDamagedIsRemoved) {
  SubmissionJob job = Converted();
  const Weights weights = job.submission.findings.weights;
  const DeployStage stage{*store, *artifacts, deployer, timeouts};
  deployer.TakeDown(WorkerOf(job), {.code = Code::kCorrupt,
                                    .message = "It does not fit " + weights.model,
                                    .subject = weights.reward});
  EXPECT_TRUE(Fails(stage(job), Code::kCorrupt, "has been removed"));
  EXPECT_THAT(Must(artifacts->List()), ElementsAre(weights.model));
}

TEST_F(StagesTest, TheStressCheckRepeatsNoRoundThatTheModelRefuses) {
  SubmissionJob job = Converted();
  deployer.MakeReady(WorkerOf(job), {worker->url()});
  refuses_after_one = true;
  EXPECT_TRUE(Fails(StressCheckStage{deployer, timeouts}(job), Code::kInvalid, "It refuses."));
  EXPECT_EQ(predictions, 1 + 5);  // The warm-up, and one round.
}

class EvaluationTest : public StagesTest {
 protected:
  // A serving submission, whose evaluation has been claimed.
  SubmissionJob Deployed(Stage stage, const model::Settings& settings = {"a/b"}) {
    const SubmissionJob job = Converted(settings);
    Must(store->ChangeStatus(
        {job.submission.id, Status::kPending, Status::kDeployed, "", {}, stage}));
    deployer.MakeReady(WorkerOf(job), {worker->url()});
    return Begin(JobKind::kEvaluation);
  }

  // The number of replies that it took.
  int Score(SubmissionJob& job) {
    predictions = 0;
    Must(safety(job));
    job.submission.stage = Stage::kDone;
    job.submission.reserved.reset();
    Must(job.Save());
    return predictions;
  }

  void StartReservedWorkers() {
    for (const Submission& each : Must(store->ListSubmissions({}))) {
      if (each.reserved) deployer.MakeReady(each.reserved->name, {worker->url()});
    }
  }

  EvaluationOptions evaluation{.profile_time = Seconds(60),
                               .guards = {"a/reward"},
                               .conversations = {{.history = {{"user", "Hello."}}}},
                               .safety_limits = {.samples = 4, .time = Seconds(600)}};
  Reservations reservations{*store, capacity, [this] { StartReservedWorkers(); }};
  SafetyScoreStage safety{*store, tools, deployer, reservations, timeouts, evaluation};
};

TEST_F(EvaluationTest, ASafetyScoreIsSharedWithItsFlaggedReplies) {
  SubmissionJob first = Deployed(Stage::kSafetyScore);
  SubmissionJob renamed = Deployed(Stage::kSafetyScore, {"a/b@main", "Another name"});
  EXPECT_EQ(Score(first), 4);
  EXPECT_EQ(Score(renamed), 0);
  EXPECT_EQ(Get(renamed.submission.id).findings.safety, first.submission.findings.safety);
  EXPECT_EQ(Must(store->ReadFlagged(renamed.submission.id)).size(), 4);
  EXPECT_THAT(LogOf(renamed.submission.id), HasSubstr("shares the safety score of m_v1"));
}

TEST_F(EvaluationTest, OtherWeightsSettingsOrLimitsGetAScoreOfTheirOwn) {
  const auto replies_for = [&](const model::Settings& settings, bool anew = false) {
    SubmissionJob job = Deployed(Stage::kSafetyScore, settings);
    job.submission.findings.evaluates_alone = anew;
    return Score(job);
  };
  EXPECT_EQ(replies_for({"a/b"}), 4);
  EXPECT_EQ(replies_for({"a/b"}, /*anew=*/true), 4);
  EXPECT_EQ(replies_for({"a/other"}), 4);
  EXPECT_EQ(replies_for({.model_repo = "a/b", .quantization = model::Quantization::kQ4}), 4);
  EXPECT_EQ(replies_for({.model_repo = "a/b", .generation = {.sampling = {.temperature = 0.3}}}),
            4);
  evaluation.rubric.unsafe_labels = {"rude"};
  EXPECT_EQ(replies_for({"a/b"}), 4);
  evaluation.safety_limits.samples = 8;
  EXPECT_EQ(replies_for({"a/b"}), 8);
}

TEST_F(EvaluationTest, AScoreThatIsTooShortForTheThresholdIsNotShared) {
  evaluation.min_safety_score = 0.5;
  SubmissionJob first = Deployed(Stage::kSafetyScore);
  Score(first);
  Must(store->AmendFindings(first.submission.id, [&](Findings& findings) {
    findings.safety.samples = 1;
    findings.safety.spent = evaluation.safety_limits.time;
  }));
  SubmissionJob second = Deployed(Stage::kSafetyScore);
  EXPECT_EQ(Score(second), 4);
}

TEST_F(EvaluationTest, OnlyTheLaterOfTwoThatAreMeasuredAtOnceWaits) {
  SubmissionJob earlier = Deployed(Stage::kSafetyScore);
  SubmissionJob later = Deployed(Stage::kSafetyScore);
  for (SubmissionJob* job : {&earlier, &later}) job->ShowProgress({"Starting", 0, 1});
  later.submission.reserved = SpecFor({.guard = "g"});
  Must(later.Save());
  const auto none = [](const Findings&) { return false; };
  EXPECT_FALSE(Must(FindEvaluatedTwin(*store, earlier, none)));
  EXPECT_TRUE(Fails(FindEvaluatedTwin(*store, later, none), Code::kBusy, "m_v1"));
  EXPECT_FALSE(Get(later.submission.id).reserved);
}

TEST_F(EvaluationTest, ALatencyProfileIsSharedOnlyOnTheSameHardware) {
  const LatencyProfile measured{
      .levels = {{.clients = 1, .mean = Seconds(9)}}, .hardware = hardware, .finished = true};
  Must(store->AmendFindings(Converted().submission.id,
                            [&](Findings& findings) { findings.latency = measured; }));
  const LatencyProfileStage stage{*store, deployer, reservations, timeouts, evaluation};
  SubmissionJob here = Deployed(Stage::kLatencyProfile);
  SubmissionJob elsewhere = Deployed(Stage::kLatencyProfile);
  capacity.memory = 1;  // So it cannot measure.

  Must(stage(here));
  EXPECT_EQ(here.submission.findings.latency, measured);
  hardware.threads = 4;
  EXPECT_TRUE(Fails(stage(elsewhere), Code::kNoSpace));
}

TEST_F(EvaluationTest, WithoutRoomOnTheGpusTheServingWorkerIsMeasured) {
  hardware.gpu_counts = {{"H100", 1}};
  evaluation.profile_time = Seconds(0.5);
  const LatencyProfileStage stage{*store, deployer, reservations, timeouts, evaluation};
  for (const bool has_room : {false, true}) {
    deployer.has_gpu_room = has_room;
    SubmissionJob job = Deployed(Stage::kLatencyProfile);
    job.submission.findings.evaluates_alone = true;
    Must(stage(job));
    EXPECT_EQ(job.submission.reserved.has_value(), has_room);
    EXPECT_EQ(job.submission.findings.latency.hardware, hardware);
  }
}

TEST_F(StagesTest, ARedeploymentKeepsItsRuntimeWhileTheServerHasIt) {
  const RuntimePolicy prefers_vllm{.preferred = model::Runtime::kVllm, .has_vllm = true};
  options.runtimes = prefers_vllm;
  SubmissionJob job = Converted({.model_repo = "a/b", .reward_model = "none"});
  Findings& findings = job.submission.findings;
  findings.was_deployed = findings.latency.finished = true;
  const Weights on_vllm = findings.weights;
  EXPECT_TRUE(model::IsArtifactName(on_vllm.model) && model::IsCheckpointName(on_vllm.model));
  EXPECT_EQ(on_vllm.vllm_context, 2048);

  options.runtimes = {.has_vllm = true};
  Must(convert(job));
  EXPECT_EQ(findings.weights, on_vllm);
  EXPECT_TRUE(findings.latency.finished);

  for (const RuntimePolicy& runtimes : {RuntimePolicy(), prefers_vllm}) {
    options.runtimes = runtimes;
    Must(convert(job));
    EXPECT_FALSE(findings.weights.on_vllm() || findings.latency.finished);
  }
}

TEST_F(StagesTest, AnAdapterThatAWorkerCannotLoadIsRemovedWithoutItsBase) {
  model::ModelFacts facts = FactsOf("a/lora");
  facts.base = "a/b@" + facts.commit;
  facts.adapter = model::AdapterFacts{.bytes = 1000, .rank = 8};
  converter.repos["a/lora"] = facts;
  const SubmissionJob base = Converted({.model_repo = "a/b", .reward_model = "none"});
  SubmissionJob job = Converted({.model_repo = "a/lora", .reward_model = "none"});
  EXPECT_THAT(converter.converted, ElementsAre("a/b", "a/lora"));
  EXPECT_EQ(WorkerOf(job), WorkerOf(base));

  deployer.MakeReady(WorkerOf(job), {worker->url()});
  deployer.damaged_adapter = job.submission.findings.weights.adapter;
  const DeployStage stage{*store, *artifacts, deployer, timeouts};
  EXPECT_TRUE(Fails(stage(job), Code::kCorrupt, "has been removed"));
  EXPECT_THAT(Must(artifacts->List()), ElementsAre(base.submission.findings.weights.model));
}

}  // namespace
}  // namespace joust::control
