#include "control/service/arena.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "base/hash.h"

namespace joust::control {

namespace {

// A client that hangs up, a deactivation and a crowd are not the model's fault. Nor is a
// conversation that its rival refuses too.
bool IsOwnFault(const Error& error, const Result<Answer>& rival) {
  if (error.code == Code::kInvalid) return rival.has_value();
  return error.code != Code::kCancelled && error.code != Code::kConflict &&
         error.code != Code::kBusy;
}

// The time comes first, so that the battles of one commit share their pages of the database's
// indexes. The other 80 bits keep a visitor from guessing another's battle.
std::string NewBattleId() {
  return fmt::format("{:012x}{}", Now().time_since_epoch().count(), RandomHex(10));
}

std::set<std::string> ReadyWorkers(Deployer& deployer) {
  std::set<std::string> names;
  for (WorkerState& worker : deployer.Observe()) {
    if (worker.phase == WorkerState::Phase::kReady) names.insert(std::move(worker.name));
  }
  return names;
}

// Whether its reply would not wait for a worker to start.
Result<bool> IsReady(Store& store, const Submission& submission,
                     const std::set<std::string>& ready_workers) {
  const auto has_worker = [&](const Submission& member) {
    return ready_workers.contains(SpecFor(member.findings.weights).name);
  };
  if (!submission.settings.is_blend()) return has_worker(submission);
  return std::ranges::all_of(JOUST_TRY(MembersOf(store, submission)), has_worker);
}

// Leaves out hosted models, unless too few others are left: their refusal then names the cause.
std::shared_ptr<const std::vector<Submission>> AbleToContinue(
    std::shared_ptr<const std::vector<Submission>> serving) {
  auto able = std::make_shared<std::vector<Submission>>(*serving);
  std::erase_if(*able, [](const Submission& each) {
    return each.settings.is_hosted() || !IsInRotation(each);
  });
  if (able->size() < 2) return serving;
  return able;
}

}  // namespace

Arena::Arena(Store& store, Deployer& deployer, Responder& responder, Leaderboard& leaderboard,
             const EvaluationOptions& evaluation, ArenaOptions options)
    : store_(store),
      deployer_(deployer),
      responder_(responder),
      leaderboard_(leaderboard),
      evaluation_(evaluation),
      options_(std::move(options)) {
  if (options_.voter_rate) limiter_.emplace(*options_.voter_rate);
}

// The limit is on battles, so that a vote on replies already read is never turned away. An
// application that names no user speaks for many.
Result<> Arena::CheckRate(const std::string& owner, const std::string& user_id) {
  if (!limiter_ || user_id.empty()) return {};
  const Seconds wait = limiter_->Take(Sha256(arena::VoterName(owner, user_id)), Now());
  if (wait == Seconds(0)) return {};
  return Fail({.code = Code::kBusy, .retry_after = wait},
              "A voter may have {} battles a minute. Try again in {:.0f} s.",
              options_.voter_rate.value_or(0), std::ceil(wait.count()));
}

Result<std::vector<const Submission*>> Arena::Contenders(std::span<const Submission> serving) {
  std::vector<const Submission*> deployed;
  for (const Submission& submission : serving) {
    if (IsInRotation(submission)) deployed.push_back(&submission);
  }
  if (deployed.size() < 2) {
    return Fail(Code::kConflict,
                "A battle needs two deployed models, and there {}. Submit or redeploy another.",
                deployed.empty() ? "are none" : "is one");
  }
  std::erase_if(deployed, [&](const auto* each) { return !evaluation_.MayBattle(*each); });
  if (deployed.size() < 2) {
    return Fail(Code::kConflict,
                "A battle needs two models that have passed the safety threshold, and {} has. Wait "
                "for those being scored, and run `joust evaluate` on any that has no score.",
                deployed.empty() ? "none" : "only one");
  }
  // Nobody waits for a worker to start, or for a model that keeps failing, while there are two
  // others.
  const std::set<std::string> ready_workers = ReadyWorkers(deployer_);
  std::vector<const Submission*> ready;
  for (const Submission* submission : deployed) {
    if (breaker_.IsOpen(submission->id, Now())) continue;
    if (JOUST_TRY(IsReady(store_, *submission, ready_workers))) ready.push_back(submission);
  }
  return ready.size() >= 2 ? ready : deployed;
}

Result<std::pair<const Submission*, const Submission*>> Arena::PickSides(
    std::span<const Submission> serving) {
  const std::vector<const Submission*> contenders = JOUST_TRY(Contenders(serving));
  const std::vector ids(std::from_range, std::views::transform(contenders, &Submission::id));
  const std::shared_ptr<const Board> board = JOUST_TRY(leaderboard_.Recent());
  const auto [a, b] =
      arena::Matchmaker(board->plain, board->estimates, ids, options_.matching).Pick(RandomSeed());
  return std::pair(contenders[a], contenders[b]);
}

Result<> Arena::Count(const std::string& id, const Result<Answer>& own,
                      const Result<Answer>& rival) {
  if (!own && !IsOwnFault(own.error(), rival)) return {};
  JOUST_TRY(store_.battles().CountAttempt(id, !own));
  // A voter must not be able to keep a model out of battles with conversations that it refuses.
  if (!own && own.error().code == Code::kInvalid) return {};
  if (!breaker_.Record(id, !own, Now())) return {};
  return store_.AppendLog(
      id, Level::kWarning,
      "It keeps failing in battles, so it is tried once a minute until it replies again. " +
          own.error().message);
}

Result<arena::Battle> Arena::StartBattle(const std::string& owner, const ChatRequest& request) {
  JOUST_TRY(CheckRate(owner, request.user_id));
  std::shared_ptr<const std::vector<Submission>> serving = JOUST_TRY(store_.Serving());
  if (request.conversation.continue_final_message) serving = AbleToContinue(std::move(serving));
  const std::pair sides = JOUST_TRY(PickSides(*serving));
  const Submission& a = *sides.first;
  const Submission& b = *sides.second;
  const std::pair answers = JOUST_TRY(responder_.RespondWithBoth(a, b, request));
  const Result<Answer>& from_a = answers.first;
  const Result<Answer>& from_b = answers.second;
  if (!from_a || !from_b) {
    const auto count_a = [&] { return Count(a.id, from_a, from_b); };
    const auto count_b = [&] { return Count(b.id, from_b, from_a); };
    JOUST_TRY(store_.Together(
        [&] { return a.id < b.id ? count_a().and_then(count_b) : count_b().and_then(count_a); }));
    return std::unexpected(from_a ? from_b.error() : from_a.error());
  }

  arena::Battle battle{.id = NewBattleId(),
                       .created = Now(),
                       .owner = owner,
                       .user_id = request.user_id,
                       .conversation = Abridged(request.conversation),
                       .a = {a.id, from_a->prediction.model_output},
                       .b = {b.id, from_b->prediction.model_output},
                       .conversation_id = ConversationIdOf(request)};
  JOUST_TRY(store_.battles().Add(battle));
  for (const std::string& id : {a.id, b.id}) breaker_.Record(id, false, Now());
  ++battles_held_;
  return battle;
}

}  // namespace joust::control
