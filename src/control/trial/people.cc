#include "control/trial/people.h"

#include <ranges>

#include "arena/screening.h"

namespace joust::control {

arena::VoteLog LogOf(const TrialPlan& plan, std::span<const TrialBattle> battles) {
  arena::VoteLog log;
  log.models.assign_range(std::views::transform(plan.contenders, &Contender::name));
  std::map<std::string_view, uint32_t> voters;
  for (const TrialBattle& each : battles) {
    const auto [voter, is_new] = voters.try_emplace(each.voter, log.voters.size());
    if (is_new) log.voters.push_back({each.voter, each.standing});
    log.votes.push_back(
        {.a = static_cast<uint32_t>(each.a),
         .b = static_cast<uint32_t>(each.b),
         .voter = voter->second,
         .conversation = static_cast<uint32_t>(each.conversation + 1),
         .score = each.verdict ? arena::ScoreOf(*each.verdict) : arena::LoggedVote::kSkipped});
  }
  return log;
}

std::vector<arena::Outcome> OutcomesOf(const arena::VoteLog& log) {
  std::vector<arena::Outcome> outcomes;
  for (const arena::LoggedVote& vote : log.votes) {
    if (!log.Counts(vote)) continue;
    outcomes.push_back({.conversation = vote.conversation - 1,
                        .a = vote.a,
                        .b = vote.b,
                        .score = vote.score,
                        .voter = log.VoterOf(vote)});
  }
  return outcomes;
}

std::vector<std::string> ScreenBattles(const TrialPlan& plan, std::span<TrialBattle> battles,
                                       Enforcement mode) {
  if (mode == Enforcement::kOff) return {};
  arena::VoteLog log = LogOf(plan, battles);
  const std::vector<arena::FlaggedVoter> flagged = arena::ScreenVoters(log);
  if (mode == Enforcement::kOn) arena::ExcludeVoters(flagged, log);
  for (const auto& [battle, vote] : std::views::zip(battles, log.votes)) {
    battle.standing = log.StandingOf(vote);
  }
  std::vector<std::string> warnings;
  warnings.reserve(flagged.size());
  for (const auto& [voter, evidence] : flagged) {
    warnings.push_back(fmt::format(
        "The votes of {} {} left out. {} An admin can clear them with `joust voters include`.",
        log.voters[voter].name, mode == Enforcement::kOn ? "are" : "would be", evidence));
  }
  return warnings;
}

}  // namespace joust::control
