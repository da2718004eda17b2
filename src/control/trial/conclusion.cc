#include "control/trial/conclusion.h"

#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/stats/distributions.h"

namespace joust::control {
namespace {

// How the sentences speak of one kind of voter.
struct Voice {
  std::string_view prefers;
  std::string_view with;
  std::string_view ballot;
  bool forecasts;  // For people, the outlook does.
};
constexpr Voice kJudgeVoice{"The judge clearly prefers", "the judge", "verdict", true};
constexpr Voice kPeopleVoice{"People clearly prefer", "people", "vote", false};

std::string Listed(const TrialPlan& plan, std::span<const size_t> contenders) {
  constexpr size_t kMostNamed = 3;
  std::vector<std::string> names;
  for (const size_t each : contenders | std::views::take(kMostNamed)) {
    names.push_back(plan.contenders[each].name);
  }
  if (contenders.size() > kMostNamed) {
    names.push_back(Counted(contenders.size() - kMostNamed, "other"));
  }
  std::string last = std::move(names.back());
  names.pop_back();
  return names.empty() ? last : fmt::format("{} or {}", fmt::join(names, "; "), last);
}

// An interval shrinks with the root of the count. A lead that was picked as the largest is likely
// to shrink too, so this is a lower bound.
std::string WhatItWouldTake(const Opinion& opinion, size_t closest, const Voice& voice) {
  constexpr double kOutOfReach = 30;
  const Estimate lead = opinion.strengths.Lead(opinion.ranked.front(), closest);
  const double margin = StudentCritical(lead.degrees_of_freedom) * std::sqrt(lead.variance);
  if (margin * margin >= kOutOfReach * lead.value * lead.value) {
    return "The first two are so close that either may be the better.";
  }
  return fmt::format("If its lead is real, showing that would take at least {:.0f} times the {}s.",
                     std::ceil(std::pow(margin / lead.value, 2)), voice.ballot);
}

std::string WhoLeads(const TrialPlan& plan, const Opinion& opinion, size_t leader,
                     std::span<const size_t> entrants, const Voice& voice) {
  const std::string& name = plan.contenders[leader].name;
  std::vector<size_t> close;
  for (const size_t rival : opinion.strengths.Ranked({std::from_range, entrants})) {
    if (rival != leader && !opinion.IsClearlyAhead(leader, rival)) close.push_back(rival);
  }
  if (close.empty()) return fmt::format("{} {} to every other contender.", voice.prefers, name);
  std::string text =
      fmt::format("{} leads with {}, but {} cannot tell it from {}.", name, voice.with,
                  Counted(opinion.outcomes.size(), voice.ballot), Listed(plan, close));
  if (const size_t beaten = entrants.size() - 1 - close.size(); beaten > 0) {
    text += fmt::format(" It is clearly ahead of {}.", Counted(beaten, "other contender"));
  }
  return voice.forecasts ? text + " " + WhatItWouldTake(opinion, close.front(), voice) : text;
}

std::string AgainstBaseline(const TrialPlan& plan, const Standings& standings, size_t baseline) {
  const size_t leader = standings.ranked.front();
  const std::string& name = plan.contenders[baseline].name;
  if (!std::ranges::contains(standings.ranked, baseline)) {
    return fmt::format("The baseline, {}, failed, so nothing was compared with it.", name);
  }
  if (leader == baseline) return "The leader is the baseline, so no contender is shown to beat it.";
  const Estimate lead = standings.deciding().strengths.Lead(leader, baseline);
  const Interval range = standings.deciding().LeadOverBaseline(leader, baseline);
  return fmt::format(
      "Against the baseline, {}, {} would win {:.0f}% of the time with {} (95% interval {:.0f}% to "
      "{:.0f}%), so it is {}.",
      name, plan.contenders[leader].name, 100 * arena::WinChance(lead.value),
      (&standings.deciding() == &standings.people ? kPeopleVoice : kJudgeVoice).with,
      100 * arena::WinChance(range.low), 100 * arena::WinChance(range.high),
      range.low > 0 ? "better" : "not shown to be better");
}

void AddRanking(const TrialPlan& plan, const Standings& standings, const Json& outlook,
                std::vector<std::string>& sentences) {
  const size_t leader = standings.ranked.front();
  if (standings.basis == Basis::kChecks) {
    sentences.push_back(fmt::format(
        "No judge or person has compared all the contenders, so this trial cannot say which writes "
        "best. {} is first only because none has fewer flawed replies.",
        plan.contenders[leader].name));
    return;
  }
  const auto add_opinion = [&](const Opinion& opinion, size_t first, const Voice& voice) {
    sentences.push_back(WhoLeads(plan, opinion, first, standings.ranked, voice));
  };
  if (standings.basis == Basis::kJudge) {
    add_opinion(standings.judge, leader, kJudgeVoice);
    if (plan.baseline) sentences.push_back(AgainstBaseline(plan, standings, *plan.baseline));
    sentences.emplace_back("No person has voted yet, and people may not agree with the judge.");
    return;
  }
  sentences.push_back(StringOr(outlook, "summary"));
  if (plan.baseline) sentences.push_back(AgainstBaseline(plan, standings, *plan.baseline));
  add_opinion(standings.people, standings.people.ranked.front(), kPeopleVoice);
  if (standings.basis != Basis::kBoth) return;
  const size_t favourite = standings.judge.ranked.front();
  sentences.push_back(
      favourite == leader
          ? fmt::format("The judge also put {} first.", plan.contenders[leader].name)
          : fmt::format("The judge put {} first, and the votes {} it.",
                        plan.contenders[favourite].name,
                        standings.OverruleJudge() ? "overrule" : "lean against"));
}

}  // namespace

std::string ConclusionOf(const Trial& trial, const Standings& standings, const Json& outlook) {
  const TrialPlan& plan = trial.plan;
  if (trial.state == TrialState::kRunning && standings.ranked.size() < 2) {
    return "The trial is still running, and has nothing to compare yet.";
  }
  std::vector<std::string> sentences;
  if (trial.state == TrialState::kRunning) {
    sentences.emplace_back("The trial is still running, so this may change.");
  } else if (trial.state == TrialState::kCancelled) {
    sentences.emplace_back("The trial was cancelled before its end.");
  }
  if (standings.ranked.empty()) {
    sentences.emplace_back("No contender has replies, so nothing can be concluded.");
  } else if (standings.ranked.size() == 1) {
    sentences.push_back(fmt::format("Only {} has replies, so there is nothing to compare it with.",
                                    plan.contenders[standings.ranked.front()].name));
  } else {
    AddRanking(plan, standings, outlook, sentences);
  }
  const size_t missing = plan.contenders.size() - standings.ranked.size();
  if (missing > 0 && !standings.ranked.empty() && trial.state == TrialState::kFinished) {
    sentences.push_back(
        fmt::format("{} failed, and might have won.", Counted(missing, "contender")));
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

std::string Counted(size_t count, std::string_view one, std::string_view many) {
  if (count == 1) return fmt::format("1 {}", one);
  return fmt::format("{} {}", fmt::group_digits(count),
                     many.empty() ? fmt::format("{}s", one) : std::string(many));
}

}  // namespace joust::control
