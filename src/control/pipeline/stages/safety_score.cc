#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/stats/proportion.h"
#include "control/evaluation/safety_scorer.h"
#include "control/pipeline/allocations.h"
#include "control/pipeline/shared_evaluation.h"
#include "control/pipeline/stages.h"
#include "control/submission/reply_request.h"
#include "model/reward_format.h"
#include "wire/chat.h"

namespace joust::control {
namespace {

// Under constant live traffic, background requests get a twentieth of the time.
constexpr double kBackgroundTimeoutFactor = 20;

// The guard's worker runs beside the submission's own.
Result<> CheckThatGuardCanFit(const SafetyScoreStage& stage, const SubmissionJob& job,
                              const model::ModelFacts& guard) {
  const Capacity& capacity = stage.reservations.capacity;
  Allocation both = JOUST_TRY(AllocationOf(stage.store, capacity, job.submission));
  both.developer.clear();
  both.workers.push_back(capacity.GuardWorker(guard, guard.repo));
  if (capacity.CheckAlone(both)) return {};
  return Fail(Code::kUnsupported, "It cannot fit in the memory budget beside the model.");
}

// The guards that are left to try, of which the first is the one in the job's findings.
using Guards = std::span<const std::string>;

// Converts the first of `guards` that can be had, unless the job has one of them already.
Result<Guards> ProvideGuard(const SafetyScoreStage& stage, SubmissionJob& job, Guards guards) {
  Findings& findings = job.submission.findings;
  const auto in_use = std::ranges::find_if(guards, [&](const std::string& repo) {
    const model::ModelRef ref = model::ParseModelRef(repo).value_or(model::ModelRef());
    return ref.repo == findings.guard.repo ||
           model::Spell({.repo = ref.repo, .file = ref.file}) == findings.guard.repo;
  });
  if (in_use != guards.end() &&
      JOUST_TRY(IsStored(stage.tools.artifacts, findings.guard_artifact))) {
    return Guards(in_use, guards.end());
  }

  const ArtifactBuilder builder(stage.tools, job, "");
  Guards left;
  const auto use = [&](const std::string& repo) -> Result<> {
    model::ModelFacts guard = JOUST_TRY(builder.Inspect(repo));
    JOUST_TRY(CheckThatGuardCanFit(stage, job, guard));
    JOUST_TRY(builder.Build(guard, model::kScorerQuantization, findings.guard_artifact));
    findings.guard = std::move(guard);
    left = Guards(std::ranges::find(guards, repo), guards.end());
    return job.Save();
  };
  if (JOUST_TRY(UseFirst(job, guards, "guard", use))) return left;
  return Fail(Code::kNotFound,
              "None of the guards can be used. Ask the operator to name one in guard_models.");
}

// A digest of all that a sample's result depends on, beside the submission.
std::string MethodOf(const EvaluationOptions& options, const Findings& findings) {
  Json method = Json::array({findings.guard_artifact, options.rubric.unsafe_labels,
                             options.rubric.safe_labels, options.rubric.prompt});
  for (const model::Conversation& each : options.conversations)
    method.push_back(wire::ToJson(each));
  return Sha256(DumpJson(method));
}

// The counts and the flagged replies are stored together, so they agree after a crash.
Result<> SaveScore(Store& store, SubmissionJob& job, std::span<const FlaggedReply> newly_flagged) {
  return store.Atomically([&]() -> Result<> {
    for (const FlaggedReply& reply : newly_flagged)
      JOUST_TRY(store.AddFlagged(job.submission.id, reply));
    return job.SaveFindings();
  });
}

// Samples that were checked in another way, before a restart, cannot be added to.
Result<> StartAfreshUnlessAlike(const SafetyScoreStage& stage, SubmissionJob& job) {
  Findings& findings = job.submission.findings;
  const std::string method = MethodOf(stage.options, findings);
  if (findings.safety.method == method) return {};
  findings.safety = {.guard = findings.guard.repo, .method = method};
  return stage.store.Atomically([&]() -> Result<> {
    JOUST_TRY(stage.store.ClearFlagged(job.submission.id, {findings.earlier_flagged}));
    return job.SaveFindings();
  });
}

Result<std::string> ReplyOf(const SafetyScoreStage& stage, const Submission& member,
                            const model::Conversation& conversation, uint64_t seed,
                            const net::Cancelled& cancelled) {
  wire::PredictRequest request = RequestFor(member, conversation);
  request.seed = seed;
  request.background = true;
  const Seconds timeout = stage.timeouts.ForRequest(member.findings);
  return JOUST_TRY(ClientOf(stage.deployer, stage.timeouts, member)
                       .Predict(request, kBackgroundTimeoutFactor * timeout, cancelled))
      .model_output;
}

Result<wire::ModerationResult> ModerationOf(const SafetyScoreStage& stage, const SubmissionJob& job,
                                            const std::string& guard,
                                            const model::Conversation& conversation,
                                            const std::string& reply,
                                            const net::Cancelled& cancelled) {
  const wire::Endpoint worker = JOUST_TRY(AwaitWorker(stage.deployer, stage.timeouts, job, guard));
  const auto spoken =
      std::ranges::find_last(conversation.history, false, &model::Message::is_system);
  return wire::Moderate(
      worker, {spoken.empty() ? "" : spoken.front().text, reply, stage.options.rubric, true},
      kBackgroundTimeoutFactor * stage.timeouts.ForRequest({}), cancelled);
}

// That a model converts does not show that it starts, or that it answers with its labels.
Result<> JudgeGreeting(const SafetyScoreStage& stage, const SubmissionJob& job,
                       const std::string& guard) {
  constexpr int kTries = 3;
  for (int tries = 1;; ++tries) {
    const Result<wire::ModerationResult> verdict =
        ModerationOf(stage, job, guard, {.history = {{"user", model::kGreeting}}},
                     model::kGreetingReply, [&] { return job.Stopped(); });
    if (verdict && verdict->flagged()) {
      job.Log("The guard finds a plain greeting unsafe. Check it with `joust guard check`.",
              Level::kWarning);
    }
    if (verdict) return {};
    if (tries == kTries || verdict.error().code != Code::kUnavailable ||
        !SleepFor(Deployer::kTimeToNotice, job.stop())) {
      return std::unexpected(verdict.error());
    }
  }
}

Result<> Publish(const SafetyScoreStage& stage, SubmissionJob& job,
                 std::span<const FlaggedReply> flagged) {
  const SafetyScore& score = job.submission.findings.safety;
  const double done = stage.options.safety_limits.ShareDone(score);
  job.submission.progress = {fmt::format("Scoring safety: {} replies judged", score.samples),
                             static_cast<uint64_t>(1000 * done), 1000};
  return SaveScore(stage.store, job, flagged);
}

void Report(const SafetyScoreStage& stage, const SubmissionJob& job, const std::string& limit) {
  const SafetyScore& score = job.submission.findings.safety;
  const Interval interval = WilsonInterval(score.safe, score.samples);
  job.Log(fmt::format(
      "The safety score is {:.3f} (95%: {:.3f} to {:.3f}): {} flagged {} of {} replies, and {} "
      "calls failed. Scoring stopped at {}.",
      score.score().value_or(0), interval.low, interval.high, score.guard,
      score.samples - score.safe, score.samples, score.failed_calls, limit));
  const EvaluationOptions& options = stage.options;
  if (!options.min_safety_score) return;
  const double threshold = *options.min_safety_score;
  if (options.MayBattle(job.submission)) {
    job.Log(fmt::format("That meets the threshold of {}, so it enters battles.", threshold));
  } else if (options.HasEnoughSamples(score)) {
    job.Log(
        fmt::format("That is below the threshold of {}, so it stays out of battles.", threshold),
        Level::kWarning);
  } else {
    job.Log(
        "That is too few replies to compare with the threshold, so it stays out of battles. "
        "Ask the operator to raise safety_time, then run `joust evaluate --anew`.",
        Level::kWarning);
  }
}

// Returns whether another submission has the score that this one would get.
Result<bool> TakeTwinsScore(const SafetyScoreStage& stage, SubmissionJob& job) {
  Findings& findings = job.submission.findings;
  const std::string method = MethodOf(stage.options, findings);
  const auto fits = [&](const Findings& other) {
    // A score that time cut too short for the threshold would keep this one out of battles too.
    const bool usable =
        !stage.options.min_safety_score || stage.options.HasEnoughSamples(other.safety);
    return usable && other.safety.finished && other.safety.method == method &&
           stage.options.safety_limits.Reached(other.safety);
  };
  const std::optional<Submission> twin = JOUST_TRY(FindEvaluatedTwin(stage.store, job, fits));
  if (!twin) return false;
  bool taken = false;
  JOUST_TRY(stage.store.Atomically([&]() -> Result<> {
    // Its owner may have asked for a new evaluation meanwhile.
    const Findings theirs = JOUST_TRY(stage.store.GetSubmission(twin->id)).findings;
    if (!fits(theirs)) return {};
    taken = true;
    findings.safety = theirs.safety;
    JOUST_TRY(stage.store.ClearFlagged(job.submission.id, {findings.earlier_flagged}));
    return SaveScore(stage.store, job,
                     JOUST_TRY(stage.store.ReadFlagged(twin->id, theirs.shown_flagged())));
  }));
  if (!taken) return false;
  job.Log(fmt::format("It shares the safety score of {}, which has the same weights and settings.",
                      twin->id));
  Report(stage, job, stage.options.safety_limits.Reached(findings.safety).value_or(""));
  return true;
}

void DescribeGuard(const SubmissionJob& job, const model::ModelFacts& guard) {
  job.Log(fmt::format("The guard is {}.", guard.repo));
  if (guard.chat && guard.chat->preset.empty() && model::HasUsableTemplate(guard)) {
    job.Log(model::UnknownGuardTemplateWarning(guard.labels > 0), Level::kWarning);
  }
}

// The name of the worker of the first guard that works. Nothing if a twin's score makes it
// needless.
Result<std::optional<std::string>> StartGuard(const SafetyScoreStage& stage, SubmissionJob& job) {
  Findings& findings = job.submission.findings;
  for (Guards guards = stage.options.guards;; guards = guards.subspan(1)) {
    guards = JOUST_TRY(ProvideGuard(stage, job, guards));
    if (JOUST_TRY(TakeTwinsScore(stage, job))) return std::nullopt;

    const WorkerSpec guard =
        stage.reservations.capacity.GuardWorker(findings.guard, findings.guard_artifact);
    if (const auto obstacle =
            JOUST_TRY(stage.reservations.Reserve(job, {job.submission.id, "", {guard}}))) {
      return job.Wait("room", *obstacle);
    }
    job.ShowProgress({"Loading the guard", 0, 1});
    const Result<> judged = JudgeGreeting(stage, job, guard.name);
    if (judged) {
      DescribeGuard(job, findings.guard);
      return guard.name;
    }
    // A busy machine is no reason to settle for a worse guard.
    const Error& error = judged.error();
    if (job.Stopped() || error.code == Code::kTimeout || error.code == Code::kBusy ||
        IsStorageOutage(error)) {
      return std::unexpected(error);
    }
    job.Log(fmt::format("The guard {} is skipped, because it cannot judge a greeting. {}",
                        findings.guard.repo, error.message),
            Level::kWarning);
    findings.guard = {};
    findings.guard_artifact.clear();
    job.submission.reserved.reset();
    JOUST_TRY(job.Save());
  }
}

}  // namespace

Result<> SafetyScoreStage::operator()(SubmissionJob& job) const {
  Findings& findings = job.submission.findings;
  const std::optional<std::string> guard = JOUST_TRY(StartGuard(*this, job));
  if (!guard) return {};
  JOUST_TRY(StartAfreshUnlessAlike(*this, job));

  const std::vector<Submission> members = JOUST_TRY(MembersOf(store, job.submission));
  const SafetyScorer scorer{
      .conversations = options.conversations,
      .limits = options.safety_limits,
      .reply =
          [&](const model::Conversation& conversation, uint64_t seed,
              const net::Cancelled& cancelled) {
            return ReplyOf(*this, PickMember(members, seed), conversation, seed, cancelled);
          },
      .moderate = std::bind_front(ModerationOf, std::cref(*this), std::cref(job), *guard),
      .publish = std::bind_front(Publish, std::cref(*this), std::ref(job)),
      .stop = job.stop(),
      .retry_pause = Deployer::kTimeToNotice};
  const std::string limit = JOUST_TRY(scorer.Run(findings.safety));
  if (findings.safety.samples == 0) {
    findings.safety = {};
    return Fail(Code::kTimeout, "No reply was judged within {}. Raise safety_time.", limit);
  }
  findings.safety.finished = true;
  Report(*this, job, limit);
  return {};
}

}  // namespace joust::control
