#include "service/arena.h"

#include <algorithm>
#include <future>

#include "base/hash.h"
#include "rating/matchmaking.h"

namespace joust {
namespace {

Result<> RequireServing(const Submission& submission) {
  if (IsServing(submission.status)) return {};
  return Fail(Code::kConflict, "{} is {}, so it cannot chat. Choose a deployed submission.",
              submission.id, kStatusNames[submission.status]);
}

}  // namespace

Result<Prediction> Arena::Ask(const Submission& submission, const ChatRequest& request) {
  const Settings& settings = submission.settings;
  const Seconds timeout = timeouts_.ForRequest(submission.findings);
  const auto attempt = [&]() -> Result<Prediction> {
    const Endpoint worker = JOUST_TRY(
        deployer_.Await(SpecFor(submission.findings.weights).name, timeout, request.cancelled));
    return Predict(worker,
                   {request.conversation, settings.formatter, settings.reward_formatter,
                    settings.generation, request.seed},
                   timeout, request.cancelled);
  };
  Result<Prediction> outcome = attempt();
  if (outcome || outcome.error().code != Code::kUnavailable) return outcome;
  // The worker may have died under the request. Its successor gets one try.
  SleepFor(Deployer::kTimeToNotice);
  JOUST_TRY(store_.GetSubmission(submission.id).and_then(RequireServing));
  return attempt();
}

Result<Arena::Answer> Arena::Chat(const std::string& id, const ChatRequest& request) {
  Submission submission = JOUST_TRY(store_.GetSubmission(id));
  JOUST_TRY(RequireServing(submission));
  Prediction prediction = JOUST_TRY(Ask(submission, request));
  return Answer{std::move(submission), std::move(prediction)};
}

Result<std::vector<Submission>> Arena::Contenders() {
  const std::vector<Submission> deployed = JOUST_TRY(store_.ListSubmissions({Status::kDeployed}));
  if (deployed.size() < 2) {
    return Fail(Code::kConflict,
                "A battle needs two deployed models, and there {}. Submit or redeploy another.",
                deployed.empty() ? "are none" : "is one");
  }
  // Nobody waits for a worker to start while there are two that are ready.
  const auto unready = [&](const Submission& submission) {
    const auto worker = deployer_.Find(SpecFor(submission.findings.weights).name);
    return !worker || worker->phase != WorkerState::Phase::kReady;
  };
  std::vector<Submission> ready = deployed;
  std::erase_if(ready, unready);
  return ready.size() >= 2 ? ready : deployed;
}

Result<Battle> Arena::StartBattle(const std::string& owner, const ChatRequest& request) {
  const std::vector<Submission> contenders = JOUST_TRY(Contenders());
  const auto [first, second] = PickPair(contenders.size(), RandomSeed());
  const Submission& a = contenders[first];
  const Submission& b = contenders[second];
  auto pending = std::async(std::launch::async, [&] { return Ask(b, request); });
  const Prediction from_a = JOUST_TRY(Ask(a, request));
  const Prediction from_b = JOUST_TRY(pending.get());
  Battle battle{.id = RandomHex(16),
                .created = Now(),
                .owner = owner,
                .user_id = request.user_id,
                .conversation = request.conversation,
                .a = {a.id, from_a.model_output},
                .b = {b.id, from_b.model_output}};
  JOUST_TRY(store_.AddBattle(battle));
  return battle;
}

}  // namespace joust
