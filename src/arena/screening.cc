#include "arena/screening.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "arena/snapshot.h"

namespace joust::arena {
namespace {

// The odds that each test needs. A voter who skips at one rate, and does not lean to a side by more
// than is allowed, ever reaches them with a chance of 1 in as many at most.
constexpr double kNeededOdds = 500;

using Battles = std::span<const uint32_t>;

// log(p^hits (1 - p)^misses)
double LogChance(double hits, double misses, double p) {
  return (hits > 0 ? hits * std::log(p) : 0) + (misses > 0 ? misses * std::log1p(-p) : 0);
}

// Odds beyond any threshold are cut short, so that they stay finite.
double OddsOf(double log_odds) { return std::exp(std::min(log_odds, 200.0)); }

struct Dealt {
  double voted = 0;
  double skipped = 0;

  double all() const { return voted + skipped; }
};

// The odds that a voter votes when a model is there and skips when it is not, against their voting
// at any one rate. That rate is the likeliest, which keeps the test valid without knowing it.
double OddsOfPicking(const Dealt& with, const Dealt& all) {
  struct Habit {
    double weight;
    double rate_with;
    double rate_without;
  };
  constexpr std::array<Habit, 4> kHabits{
      {{0.6, 1, 0}, {0.15, 0.95, 0.03}, {0.15, 0.5, 0.01}, {0.1, 0.95, 0.25}}};
  const double honest = LogChance(all.voted, all.skipped, all.voted / all.all());
  double odds = 0;
  for (const auto [weight, rate_with, rate_without] : kHabits) {
    const double picky =
        LogChance(with.voted, with.skipped, rate_with) +
        LogChance(all.voted - with.voted, all.skipped - with.skipped, rate_without);
    odds += weight * OddsOf(picky - honest);
  }
  return odds;
}

// A voter who votes far more readily when one model is in the battle.
struct PickyVoter {
  uint32_t voter = 0;
  uint32_t model = 0;
  Dealt with;
  Dealt all;
  double odds = 0;
  std::vector<uint32_t> votes;  // Theirs on that model.
};

// The first and the last place in the log at which a model battles.
struct Career {
  uint32_t first = UINT32_MAX;
  uint32_t last = 0;
};

std::vector<Career> CareersIn(const VoteLog& log) {
  std::vector<Career> careers(log.models.size());
  for (uint32_t index = 0; index < log.votes.size(); ++index) {
    const LoggedVote& battle = log.votes[index];
    if (battle.count == 0) continue;
    for (const uint32_t model : {battle.a, battle.b}) {
      careers[model] = {std::min(careers[model].first, index), index};
    }
  }
  return careers;
}

// Only the battles during a model's career count. Otherwise a voter who lost interest after it was
// retired would seem to have waited for it.
void FindPicking(const VoteLog& log, std::span<const Career> careers, Battles battles,
                 std::vector<PickyVoter>& picky) {
  constexpr double kWorthALook = 3;
  if (std::ranges::all_of(battles, [&](uint32_t i) { return log.votes[i].is_vote(); })) return;
  std::vector<Dealt> before{{}};  // Each of the voter's battles, and at last after all.
  std::map<uint32_t, PickyVoter> by_model;
  for (const uint32_t index : battles) {
    const LoggedVote& battle = log.votes[index];
    const auto outcome = battle.is_vote() ? &Dealt::voted : &Dealt::skipped;
    before.push_back(before.back());
    before.back().*outcome += battle.count;
    for (const uint32_t model : {battle.a, battle.b}) {
      by_model[model].with.*outcome += battle.count;
      if (battle.is_vote()) by_model[model].votes.push_back(index);
    }
  }
  for (auto& [model, each] : by_model) {
    if (each.votes.empty()) continue;
    const Dealt& from =
        before[std::ranges::lower_bound(battles, careers[model].first) - battles.begin()];
    const Dealt& to =
        before[std::ranges::upper_bound(battles, careers[model].last) - battles.begin()];
    const Dealt all{to.voted - from.voted, to.skipped - from.skipped};
    const double odds = OddsOfPicking(each.with, all);
    if (odds < kWorthALook) continue;
    picky.push_back(
        {log.votes[battles[0]].voter, model, each.with, all, odds, std::move(each.votes)});
  }
}

// A picky voter who also decides those battles one way.
struct Suspect {
  const PickyVoter* picky = nullptr;
  double hits = 0;  // Their votes that went that way,
  double expected_hits = 0;
  double odds = 0;  // Of both findings together.
};

// Honest voters can be picky too: a broken model makes its battles easy to decide. But they decide
// them as everybody does, so votes that go with the usual opinion must be far more surprising.
std::optional<Suspect> Examine(const PickyVoter& picky, bool in_favour, const VoteLog& log,
                               std::span<const double> ratings) {
  constexpr std::array kLoyalties{0.99, 0.85};
  constexpr double kUsualOpinion = 0.7;
  Suspect suspect{&picky};
  double honest = 0;
  for (const uint32_t index : picky.votes) {
    const LoggedVote& vote = log.votes[index];
    const bool wants_a = (vote.a == picky.model) == in_favour;
    const double hits = vote.count * (wants_a ? vote.score : 1 - vote.score);
    const double chance = WinChance((wants_a ? 1 : -1) * (ratings[vote.a] - ratings[vote.b]));
    suspect.hits += hits;
    suspect.expected_hits += vote.count * chance;
    honest += LogChance(hits, vote.count - hits, chance);
  }
  double odds = 0;
  for (const double loyalty : kLoyalties) {
    odds += OddsOf(LogChance(suspect.hits, picky.with.voted - suspect.hits, loyalty) - honest) /
            kLoyalties.size();
  }
  const double least_odds = suspect.expected_hits > kUsualOpinion * picky.with.voted ? 50 : 1.5;
  if (odds < least_odds || suspect.hits <= suspect.expected_hits) return std::nullopt;
  suspect.odds = odds * picky.odds;
  return suspect;
}

// The odds that one of a model's suspects needs. A ring's accounts may each have few votes, but
// together they show that it exists and how large it is, and then less is enough.
double OddsNeededOf(std::span<const Suspect> suspects, double voters, double needed_alone) {
  constexpr double kLeastOdds = 10;
  constexpr int kIterations = 30;
  const auto count = static_cast<double>(suspects.size());
  double share = count / (voters + 1);  // Of the voters that are in the ring, by EM.
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    double members = 0;
    for (const Suspect& each : suspects) members += 1 / (1 + (1 - share) / (share * each.odds));
    share = members / (voters + 1);
  }
  double log_odds_of_ring = (voters - count) * std::log1p(-share);
  for (const Suspect& each : suspects) log_odds_of_ring += std::log1p(share * (each.odds - 1));
  if (log_odds_of_ring < std::log(needed_alone)) return needed_alone;
  return std::clamp((1 - share) / share, kLeastOdds, needed_alone);
}

std::string Explain(const Suspect& suspect, bool in_favour, size_t alike, const VoteLog& log) {
  const PickyVoter& picky = *suspect.picky;
  std::string text = fmt::format(
      "They voted on {:.0f} of the {:.0f} battles with {} that they were dealt, and on {:.0f} of "
      "the other {:.0f}. They voted {} it {:g} times, where other voters would have about {:.0f} "
      "times.",
      picky.with.voted, picky.with.all(), log.models[picky.model],
      picky.all.voted - picky.with.voted, picky.all.all() - picky.with.all(),
      in_favour ? "for" : "against", suspect.hits, suspect.expected_hits);
  if (alike > 1) text += fmt::format(" {} voters in all have done so.", alike);
  return text;
}

// How often one voter has chosen each side.
struct SideCounts {
  double a = 0;
  double b = 0;
};

class Screen {
 public:
  explicit Screen(const VoteLog& log) : log_(log), sides_(log.voters.size()) {
    const std::vector<Career> careers = CareersIn(log);
    // Those who are excluded already are still evidence of a ring.
    log.ForEachGroup([&](const LoggedVote& each) { return each.count > 0 ? log.VoterOf(each) : 0; },
                     [&](Battles battles) {
                       ++voters_;
                       FindPicking(log_, careers, battles, picky_);
                     });
    std::vector<bool> is_picky(log.voters.size());
    for (const PickyVoter& each : picky_) is_picky[each.voter] = true;
    ratings_ = RoughRatings(log, is_picky);
  }

  void FindRings(bool in_favour) {
    const double needed_alone = kNeededOdds * 2 * static_cast<double>(log_.models.size());
    std::map<uint32_t, std::vector<Suspect>> by_model;
    for (const PickyVoter& picky : picky_) {
      if (const std::optional<Suspect> suspect = Examine(picky, in_favour, log_, ratings_)) {
        by_model[picky.model].push_back(*suspect);
      }
    }
    for (std::vector<Suspect>& suspects : std::views::values(by_model)) {
      const double needed = OddsNeededOf(suspects, voters_, needed_alone);
      std::erase_if(suspects, [&](const Suspect& each) { return each.odds < needed; });
      for (const Suspect& each : suspects) {
        Flag(each.picky->voter, Explain(each, in_favour, suspects.size(), log_));
      }
    }
  }

  // Honest voters lean to one side too. They are allowed to, by at least as much as most do.
  void FindOneSided() {
    constexpr double kAllowedLean = 110;  // In points: 65% between equals.
    constexpr double kFixedShare = 0.97;
    const double usual_lean = UsualLean();
    for (const bool side_a : {true, false}) {
      const double sign = side_a ? 1 : -1;
      const double lean = std::max(kAllowedLean, sign * usual_lean);
      std::vector<double> log_odds(log_.voters.size());
      for (const LoggedVote& vote : log_.votes) {
        if (!IsDecisive(vote)) continue;
        const double hits = vote.count * (side_a ? vote.score : 1 - vote.score);
        const double honest = WinChance(sign * (ratings_[vote.a] - ratings_[vote.b]) + lean);
        log_odds[vote.voter] += LogChance(hits, vote.count - hits, std::max(kFixedShare, honest)) -
                                LogChance(hits, vote.count - hits, honest);
      }
      for (uint32_t voter = 0; voter < log_odds.size(); ++voter) {
        if (log_odds[voter] < std::log(2 * kNeededOdds)) continue;
        const auto [a, b] = sides_[voter];
        Flag(voter, fmt::format("They chose the reply shown as {} in {:.0f} of their {:.0f} votes "
                                "that have a winner, whichever model wrote it.",
                                side_a ? 'A' : 'B', side_a ? a : b, a + b));
      }
    }
  }

  std::vector<FlaggedVoter> TakeFlagged() && {
    std::vector<FlaggedVoter> flagged;
    flagged.reserve(evidence_.size());
    for (auto& [voter, evidence] : evidence_) flagged.push_back({voter, std::move(evidence)});
    return flagged;
  }

 private:
  bool IsDecisive(const LoggedVote& vote) const {
    return log_.Counts(vote) && (vote.score == 0 || vote.score == 1);
  }

  // Towards side a, in points. Each voter weighs the same, so that a busy one cannot hide in it.
  double UsualLean() {
    for (const LoggedVote& vote : log_.votes) {
      if (!IsDecisive(vote)) continue;
      (vote.score == 1 ? sides_[vote.voter].a : sides_[vote.voter].b) += vote.count;
    }
    constexpr double kTrace = 1e-6;
    SideCounts shares{kTrace, kTrace};
    for (const auto [a, b] : sides_) {
      if (a + b == 0) continue;
      shares.a += a / (a + b);
      shares.b += b / (a + b);
    }
    return kPointsPerLogOdds * std::log(shares.a / shares.b);
  }

  void Flag(uint32_t voter, const std::string& evidence) {
    if (log_.voters[voter].standing != VoterStanding::kOrdinary) return;
    evidence_.try_emplace(voter, evidence);
  }

  const VoteLog& log_;
  double voters_ = 0;
  std::vector<PickyVoter> picky_;
  std::vector<double> ratings_;  // From the votes of those who are not picky.
  std::vector<SideCounts> sides_;
  std::map<uint32_t, std::string> evidence_;
};

}  // namespace

std::vector<FlaggedVoter> ScreenVoters(const VoteLog& log) {
  Screen screen(log);
  screen.FindRings(true);
  screen.FindRings(false);
  if (log.has_sides) screen.FindOneSided();
  return std::move(screen).TakeFlagged();
}

void ExcludeVoters(std::span<const FlaggedVoter> flagged, VoteLog& log) {
  for (const FlaggedVoter& each : flagged) {
    log.voters[each.voter].standing = VoterStanding::kExcluded;
  }
}

}  // namespace joust::arena
