#include "control/service/arena.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include <fmt/ranges.h>

#include "base/hash.h"
#include "control/pipeline/residency.h"
#include "control/pipeline/submission_job.h"
#include "control/service/abridgement.h"
#include "control/service/submissions.h"
#include "control/trial/checks.h"
#include "storage/artifacts/artifacts.h"

namespace joust::control {

namespace {

// A client that hangs up, a deactivation, a crowd and our own storage are not the model's fault.
// Nor is a conversation that every model refuses.
bool IsOwnFault(const Error& error, bool another_replied) {
  if (error.code == Code::kInvalid) return another_replied;
  return error.code != Code::kCancelled && error.code != Code::kConflict &&
         error.code != Code::kBusy && !IsStorageOutage(error) && !storage::IsLostArtifact(error);
}

std::string WhySetAside(const Submission& submission, const Error& error) {
  if (error.code != Code::kInvalid) {
    return "It keeps failing in battles, so it is tried once a minute until it replies again. " +
           error.message;
  }
  // A host's refusal may quote the conversation.
  return fmt::format(
      "It keeps refusing a caller's conversations that other models answer, so that caller gets it "
      "once a minute until it replies. {}",
      submission.settings.is_hosted() ? "Its host has the cause." : error.message);
}

std::string NameInBreaker(const model::Caller& caller) {
  return fmt::format("{} {}", model::kCallerKindNames[caller.kind], caller.name);
}

size_t BytesToStore(const arena::Battle& battle) {
  // The user's id is stored with the battle, with its vote, and in indexes.
  size_t bytes = 4 * battle.user_id.size() + battle.given_conversation_id.size();
  for (const auto& [key, value] : battle.tags) bytes += key.size() + value.size();
  if (!battle.has_texts) return bytes;
  return bytes + StoredBytesOf(battle.conversation) + battle.a.reply.size() + battle.b.reply.size();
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

bool IsUnloaded(const Submission* submission) { return submission->findings.residency.unloaded; }

// For a lineup with fewer than two that are ready, and some that are unloaded.
std::unexpected<Error> AskForTwoLoaded(Store& store, std::vector<const Submission*> lineup,
                                       ptrdiff_t ready, std::span<const WorkerState> workers) {
  const ptrdiff_t coming = ready + std::ranges::count_if(lineup, [&](const Submission* each) {
                             return IsLoading(*each, workers);
                           });
  std::erase_if(lineup, std::not_fn(IsUnloaded));
  std::ranges::sort(lineup, {},
                    [](const Submission* each) { return each->findings.residency.since; });
  Seconds wait(2);
  for (const Submission* each : std::views::take(lineup, 2 - std::min(coming, 2Z))) {
    wait = std::max(wait, AskToLoad(store, *each).error().retry_after.value_or(wait));
  }
  return Fail({.code = Code::kUnavailable, .retry_after = wait},
              "Models take turns in memory, and two for this battle are being loaded. Try again in "
              "{:.0f} s.",
              wait.count());
}

// Leaves out hosted models, unless too few others are left: their refusal then names the cause.
std::vector<const Submission*> AbleToContinue(const std::vector<const Submission*>& lineup) {
  std::vector<const Submission*> able = lineup;
  std::erase_if(able, [](const Submission* each) { return each->settings.is_hosted(); });
  return able.size() < 2 ? lineup : able;
}

arena::Contender SideOf(const Submission& submission, const wire::Prediction& prediction) {
  const auto chosen = std::ranges::find(prediction.candidates, prediction.model_output,
                                        &wire::Prediction::Candidate::text);
  const bool is_cut = chosen != prediction.candidates.end() && chosen->hit_limit;
  return {submission.id, prediction.model_output, is_cut ? BitsOf(std::array{Flaw::kCut}) : 0};
}

}  // namespace

Arena::Arena(Store& store, Deployer& deployer, Responder& responder, Leaderboard& leaderboard,
             CircuitBreaker& breaker, StorageQuota& quota, const EvaluationOptions& evaluation,
             ArenaOptions options, bool stores_texts)
    : store_(store),
      deployer_(deployer),
      responder_(responder),
      leaderboard_(leaderboard),
      breaker_(breaker),
      quota_(quota),
      evaluation_(evaluation),
      options_(std::move(options)),
      stores_texts_(stores_texts) {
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

Result<Arena::Lineup> Arena::LineupOfPool(const BattleCall& call, const Lineup& visible,
                                          std::vector<std::string>& warnings) {
  Lineup named;
  for (const std::string& id : call.pool) {
    const auto found = std::ranges::find(visible, id, &Submission::id);
    if (found != visible.end() && evaluation_.MayBattle(**found)) {
      named.push_back(*found);
      continue;
    }
    const Submission absent = JOUST_TRY(GetVisible(store_, call.viewer, id));
    warnings.push_back(
        IsInRotation(absent)
            ? fmt::format("{} has not passed the safety threshold, so it cannot battle.", id)
            : fmt::format("{} is {}, so it cannot battle.", id, kStatusNames[absent.status]));
  }
  if (named.size() >= 2) return named;
  return Fail(Code::kConflict, "{} Name two that can.", fmt::join(warnings, " "));
}

Result<bool> Arena::IsReady(const Submission& submission,
                            const std::set<std::string>& ready_workers) {
  const auto has_workers = [&](const Submission& member) {
    const Weights& weights = member.findings.weights;
    const std::scoped_lock lock(mutex_);
    auto& [named_for, names] = worker_names_[member.id];
    if (names.empty() || named_for != weights) {
      const WorkerSpec spec = SpecFor(named_for = weights);
      names.assign_range(std::views::transform(WithRewardWorkers({&spec, 1}), &WorkerSpec::name));
    }
    return std::ranges::all_of(
        names, [&](const std::string& name) { return ready_workers.contains(name); });
  };
  if (!submission.settings.is_blend()) return has_workers(submission);
  return std::ranges::all_of(JOUST_TRY(MembersOf(store_, submission)), has_workers);
}

Result<Arena::Lineup> Arena::Contenders(Lineup deployed, const std::string& caller) {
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
    if (IsUnloaded(submission) || breaker_.IsOpen(submission->id, Now(), caller)) continue;
    if (JOUST_TRY(IsReady(*submission, ready_workers))) ready.push_back(submission);
  }
  if (ready.size() >= 2) return ready;
  if (std::ranges::none_of(deployed, IsUnloaded)) return deployed;
  return AskForTwoLoaded(store_, std::move(deployed), std::ssize(ready), deployer_.Observe());
}

Result<std::shared_ptr<const arena::Matchmaker>> Arena::MatchmakerFor(const Lineup& contenders) {
  const auto ids = std::views::transform(contenders, &Submission::id);
  const std::shared_ptr<const Board> board = JOUST_TRY(leaderboard_.Recent());
  std::unique_lock lock(mutex_);
  std::shared_ptr<const Matching> matching = latest_matching_;
  lock.unlock();
  if (!matching || matching->board != board || !std::ranges::equal(matching->ids, ids)) {
    const std::vector kept(std::from_range, ids);
    matching = std::make_shared<const Matching>(
        board, kept, arena::Matchmaker(board->plain, board->estimates, kept, options_.matching));
    lock.lock();
    latest_matching_ = matching;
  }
  return std::shared_ptr<const arena::Matchmaker>(matching, &matching->matchmaker);
}

Result<std::pair<const Submission*, const Submission*>> Arena::PickSides(
    Lineup lineup, const std::string& caller) {
  const Lineup contenders = JOUST_TRY(Contenders(std::move(lineup), caller));
  const auto [a, b] = JOUST_TRY(MatchmakerFor(contenders))->Pick(RandomSeed());
  return std::pair(contenders[a], contenders[b]);
}

Result<> Arena::AskUntilBothReply(Lineup lineup, const ChatRequest& request,
                                  std::vector<Attempt>& attempts) {
  constexpr size_t kMostPairs = 3;
  constexpr Seconds kLatestStart{60};
  const std::string caller = NameInBreaker(request.caller);
  std::pair sides = JOUST_TRY(PickSides(lineup, caller));
  for (const Stopwatch stopwatch;;) {
    auto [from_a, from_b] =
        JOUST_TRY(responder_.RespondWithBoth(*sides.first, *sides.second, request));
    if (!from_a) std::erase(lineup, sides.first);
    if (!from_b) std::erase(lineup, sides.second);
    Result<> outcome = (from_a ? from_b : from_a).transform([](const Answer&) {});
    attempts.push_back({sides.first, std::move(from_a)});
    attempts.push_back({sides.second, std::move(from_b)});
    if (outcome || outcome.error().code == Code::kCancelled || IsOutage(outcome.error()))
      return outcome;
    if (attempts.size() == 2 * kMostPairs || stopwatch.Elapsed() > kLatestStart) return outcome;
    const std::shared_ptr<const std::vector<Submission>> serving = JOUST_TRY(store_.Serving());
    std::erase_if(lineup, [&](const Submission* each) {
      return !std::ranges::contains(*serving, each->id, &Submission::id);
    });
    const auto others = PickSides(lineup, caller);
    if (!others) return outcome;
    sides = *others;
  }
}

// Each is a transaction of its own, so that two battles cannot deadlock over their models' rows.
Result<> Arena::CountAttempts(std::span<const Attempt> attempts, bool any_replied,
                              const model::Caller& caller) {
  const std::string name = NameInBreaker(caller);
  for (const auto& [submission, answer] : attempts) {
    // A crowd may have kept it from replying. Even so, this caller need not wait for it each time.
    if (!answer && answer.error().code == Code::kBusy)
      breaker_.Record(submission->id, true, Now(), name);
    if (!answer && !IsOwnFault(answer.error(), any_replied)) continue;
    // A visitor must not be able to harm a model with conversations that it refuses.
    const bool is_refusal = !answer && answer.error().code == Code::kInvalid;
    if (!is_refusal || caller.is_application())
      JOUST_TRY(store_.battles().CountAttempt(submission->id, !answer));
    if (!breaker_.Record(submission->id, !answer, Now(), answer || is_refusal ? name : ""))
      continue;
    JOUST_TRY(store_.AppendLog(submission->id, Level::kWarning,
                               WhySetAside(*submission, answer.error())));
  }
  return {};
}

Result<HeldBattle> Arena::StartBattle(const BattleCall& call, const ChatRequest& request) {
  JOUST_TRY(CheckRate(call.owner, request.user_id));
  JOUST_TRY(quota_.Check(request.caller));
  const std::shared_ptr<const std::vector<Submission>> serving =
      JOUST_TRY(store_.ServingSince(request.age));
  Lineup lineup;
  for (const Submission& each : *serving) {
    if (IsInRotation(each) && MaySee(call.viewer, each)) lineup.push_back(&each);
  }
  std::vector<std::string> warnings;
  if (!call.pool.empty()) lineup = JOUST_TRY(LineupOfPool(call, lineup, warnings));
  if (request.conversation.continue_final_message) lineup = AbleToContinue(lineup);

  std::vector<Attempt> attempts;
  const Result<> replied = AskUntilBothReply(std::move(lineup), request, attempts);
  const bool any_replied =
      std::ranges::any_of(attempts, [](const Attempt& each) { return each.answer.has_value(); });
  JOUST_TRY(CountAttempts(std::span(attempts).first(attempts.size() - (replied ? 2 : 0)),
                          any_replied, request.caller));
  JOUST_TRY(replied);

  const Attempt& a = attempts[attempts.size() - 2];
  const Attempt& b = attempts.back();
  arena::Battle battle{.id = NewBattleId(),
                       .created = Now(),
                       .owner = call.owner,
                       .user_id = request.user_id,
                       .conversation = Abridged(request.conversation),
                       .a = SideOf(*a.submission, a.answer->prediction),
                       .b = SideOf(*b.submission, b.answer->prediction),
                       .conversation_id = ConversationIdOf(request),
                       // Anyone may use the console, and an id has no limit of its own.
                       .given_conversation_id = call.owner.empty() ? "" : request.conversation_id,
                       .tags = request.tags,
                       .has_texts = stores_texts_};
  CheckBattle(request.conversation, battle);
  JOUST_TRY(store_.battles().Add(battle));
  quota_.Charge(request.caller, BytesToStore(battle));
  const std::string caller = NameInBreaker(request.caller);
  for (const Attempt* side : {&a, &b}) breaker_.Record(side->submission->id, false, Now(), caller);
  ++battles_held_;
  return HeldBattle{std::move(battle), std::move(warnings)};
}

}  // namespace joust::control
