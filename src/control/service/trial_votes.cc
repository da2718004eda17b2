#include "control/service/trial_votes.h"

#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "arena/matchmaking.h"
#include "arena/race.h"
#include "base/hash.h"
#include "base/text.h"
#include "control/trial/examples.h"
#include "control/trial/people.h"
#include "control/trial/standings.h"

namespace joust::control {
namespace {

// Says whether two contenders have different answers. It holds one conversation at a time.
class AnswerLookup {
 public:
  AnswerLookup(TrialTextStore& texts, const std::string& trial) : texts_(texts), trial_(trial) {}

  bool Differ(size_t conversation, size_t a, size_t b) {
    if (outcome_ && std::exchange(held_, conversation) != conversation) {
      outcome_ = texts_.Read(trial_, conversation, {}).transform([this](const auto& answered) {
        answers_ = answered.Answers();
      });
    }
    return outcome_ && answers_.contains(a) && answers_.contains(b) && answers_[a] != answers_[b];
  }
  const Result<>& outcome() const { return outcome_; }

 private:
  TrialTextStore& texts_;
  const std::string& trial_;
  size_t held_ = SIZE_MAX;
  std::map<size_t, wire::Answer> answers_;
  Result<> outcome_;
};

// Of one voter, or of all.
std::vector<arena::Outcome> PairsDealt(std::span<const TrialBattle> dealt,
                                       const std::optional<std::string>& voter) {
  std::vector<arena::Outcome> pairs;
  for (const TrialBattle& each : dealt) {
    if (!voter || each.voter == voter) pairs.push_back({each.conversation, each.a, each.b});
  }
  return pairs;
}

// A few pairs of entrants whose comparison would tell most, drawn as the arena draws its own. There
// are none while something is needed to start from: a judge, or a battle for every entrant.
Result<std::vector<std::array<size_t, 2>>> TellingPairs(TrialTextStore& texts, const Trial& trial,
                                                        const std::vector<size_t>& entrants,
                                                        std::span<const TrialBattle> dealt) {
  constexpr size_t kPairs = 8;
  const TrialPlan& plan = trial.plan;
  const Opinion judge(plan.contenders.size(), OutcomesOf(JOUST_TRY(texts.Verdicts(trial.id))),
                      entrants);
  std::set<size_t> undealt(std::from_range, entrants);
  for (const TrialBattle& each : dealt) {
    undealt.erase(each.a);
    undealt.erase(each.b);
  }
  std::vector<std::array<size_t, 2>> pairs;
  if (entrants.size() < 2 || (judge.empty() && !undealt.empty())) return pairs;

  const TrialEstimate estimate(plan, entrants, judge, LogOf(plan, dealt));
  const arena::Matchmaker matchmaker(estimate.plain, estimate.estimates, estimate.estimates.ids());
  while (pairs.size() < kPairs) {
    const auto [a, b] = matchmaker.Pick(RandomSeed());
    pairs.push_back({entrants[a], entrants[b]});
  }
  return pairs;
}

}  // namespace

Result<Json> TrialVotes::Next(const Principal& voter, const std::string& invite, bool skip) {
  const Trial trial = JOUST_TRY(store_.trials().GetByInvite(invite));
  const std::vector<TrialBattle> dealt = JOUST_TRY(store_.trial_texts().Battles(trial.id));
  std::optional<TrialBattle> battle;
  size_t votes = 0;
  size_t own_votes = 0;
  for (const TrialBattle& each : dealt) {
    votes += each.verdict ? 1 : 0;
    if (each.voter != voter.name) continue;
    own_votes += each.verdict ? 1 : 0;
    battle = each.verdict || skip ? std::nullopt : std::optional(each);
  }
  if (!battle) battle = JOUST_TRY(Deal(trial, voter.name, dealt));

  Json next{{"trial", trial.plan.name}, {"votes", votes}, {"own_votes", own_votes}, {"battle", {}}};
  if (!battle) return next;
  const AnsweredConversation answered =
      JOUST_TRY(store_.trial_texts().Read(trial.id, battle->conversation, {}));
  next["battle"] = {{"battle_id", battle->id},
                    {"conversation", ShowConversation(answered)},
                    {"a", ShowAnswer(answered, battle->a)["messages"]},
                    {"b", ShowAnswer(answered, battle->b)["messages"]}};
  return next;
}

// Votes go to a telling pair, on replies that nobody has compared. When those run out, they go to
// any contenders, and at last to replies that others have compared.
Result<std::optional<TrialBattle>> TrialVotes::Deal(const Trial& trial, const std::string& voter,
                                                    std::span<const TrialBattle> dealt) {
  const TrialPlan& plan = trial.plan;
  const std::vector<TrialPart> parts = JOUST_TRY(store_.trials().Parts(trial.id));
  std::vector<size_t> entrants;
  for (size_t each = 0; each < plan.contenders.size(); ++each) {
    if (FailureOf(plan.contenders[each], parts).empty()) entrants.push_back(each);
  }
  std::vector screened(std::from_range, dealt);
  ScreenBattles(plan, screened, screening_);
  const auto telling = JOUST_TRY(TellingPairs(store_.trial_texts(), trial, entrants, screened));
  const std::vector<arena::Outcome> seen = PairsDealt(dealt, std::nullopt);
  const std::vector<arena::Outcome> own = PairsDealt(dealt, voter);
  AnswerLookup answers(store_.trial_texts(), trial.id);
  const auto next = [&](std::span<const size_t> among, std::span<const arena::Outcome> done) {
    return arena::NextRound({plan.conversations, among, done,
                             std::bind_front(&AnswerLookup::Differ, &answers), RandomSeed()});
  };
  std::optional<arena::Round> round;
  for (const std::array<size_t, 2>& pair : telling) {
    if (!round) round = next(pair, seen);
  }
  if (!round) round = next(entrants, seen);
  if (!round) round = next(entrants, own);
  JOUST_TRY(answers.outcome());
  if (!round) return std::nullopt;

  auto [a, b] = round->pairs.front();
  if (RandomSeed() % 2 == 0) std::swap(a, b);
  TrialBattle battle{RandomHex(16), round->conversation, a, b, voter};
  JOUST_TRY(store_.trial_texts().Deal(trial.id, battle, Now()));
  return battle;
}

Result<> TrialVotes::Cast(const Principal& voter, const std::string& invite,
                          const std::string& battle_id, arena::Verdict verdict,
                          std::string_view note) {
  const Trial trial = JOUST_TRY(store_.trials().GetByInvite(invite));
  if (note.size() > kMaxNoteBytes) {
    return Fail({.code = Code::kInvalid, .subject = "note"},
                "The note has more than {} bytes. Shorten it, and vote again.", kMaxNoteBytes);
  }
  // Or this would be a way to vote in the arena.
  if (!std::ranges::contains(JOUST_TRY(store_.trial_texts().Battles(trial.id)), battle_id,
                             &TrialBattle::id)) {
    return Fail(Code::kNotFound, "The trial has no such battle. Reload the page.");
  }
  return store_.votes().Cast(battle_id, {{voter.name}, verdict, RepairUtf8(Trim(note))});
}

}  // namespace joust::control
