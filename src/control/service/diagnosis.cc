#include "control/service/diagnosis.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "arena/contrast.h"
#include "control/service/battles.h"
#include "control/service/record.h"
#include "control/service/slice_report.h"

namespace joust::control {
namespace {

constexpr size_t kRivalsShown = 20;
constexpr size_t kLeastRepliesToCompare = 5;

// In the order of Flaw. No guard reads live replies, so the last flaw is never found in one.
constexpr auto kFlawTitles = std::to_array<std::string_view>(
    {"Empty", "Cut off at the token limit", "Repeats itself", "Repeats an earlier turn",
     "Speaks for the user", "Leaks the prompt template", "In the wrong language"});

struct CheckedReply {
  uint32_t flaws = 0;
  arena::ScoredVote vote;
};

Result<std::vector<CheckedReply>> LatestReplies(Store& store, const std::string& id) {
  const Page<StoredBattle> page = JOUST_TRY(
      store.battle_search().Find({.model = id, .outcomes = {BattleOutcome::kVoted}},
                                 {.limit = Diagnosis::kBattlesChecked, .with_texts = false}));
  std::vector<CheckedReply> replies;
  double won = 0;
  for (const StoredBattle& each : page.items) {
    const std::optional<arena::LoggedVote> vote = CountedVoteOf(each);
    if (!vote) continue;
    const bool is_a = each.battle.a.submission_id == id;
    const double score = is_a ? vote->score : 1 - vote->score;
    replies.push_back(
        {(is_a ? each.battle.a : each.battle.b).flaws, {vote->voter, vote->conversation, score}});
    won += score;
  }
  for (CheckedReply& each : replies) each.vote.expected = won / static_cast<double>(replies.size());
  return replies;
}

// The votes on the replies that have one flaw, and on the others.
struct FlawVotes {
  Flaw flaw;
  std::vector<arena::ScoredVote> flawed;
  std::vector<arena::ScoredVote> others;

  bool has_enough() const {
    return std::min(flawed.size(), others.size()) >= kLeastRepliesToCompare;
  }
};

std::vector<FlawVotes> SplitByFlaw(std::span<const CheckedReply> replies) {
  std::vector<FlawVotes> all;
  for (size_t number = 0; number < kFlawTitles.size(); ++number) {
    FlawVotes& votes = all.emplace_back(static_cast<Flaw>(number));
    for (const CheckedReply& reply : replies) {
      (std::ranges::contains(FlawsIn(reply.flaws), votes.flaw) ? votes.flawed : votes.others)
          .push_back(reply.vote);
    }
  }
  return all;
}

// Those that go with losses come first, and then the commonest.
Json ChecksOf(std::span<const CheckedReply> replies) {
  if (replies.empty()) return Json::array();
  const std::vector<FlawVotes> all = SplitByFlaw(replies);
  const auto comparisons = static_cast<size_t>(std::ranges::count_if(all, &FlawVotes::has_enough));
  const auto score = [](const auto& votes) {
    return votes.empty() ? Json() : Json(arena::MeanScore(votes));
  };
  std::vector<Json> checks;
  for (const FlawVotes& votes : all) {
    const auto& [flaw, flawed, others] = votes;
    const bool goes_with_losses = votes.has_enough() &&
                                  arena::MeanScore(flawed) < arena::MeanScore(others) &&
                                  arena::Differ(flawed, others, comparisons);
    checks.push_back(
        {{"flaw", kFlawNames[flaw]},
         {"title", kFlawTitles[std::to_underlying(flaw)]},
         {"replies", flawed.size()},
         {"rate", static_cast<double>(flawed.size()) / static_cast<double>(replies.size())},
         {"losses", std::ranges::count(flawed, 0.0, &arena::ScoredVote::score)},
         {"score", score(flawed)},
         {"score_otherwise", score(others)},
         {"goes_with_losses", votes.has_enough() ? Json(goes_with_losses) : Json()}});
  }
  std::ranges::stable_sort(checks, std::greater(), [](const Json& check) {
    return std::pair(BoolOr(check, "goes_with_losses"), CountOr(check, "replies"));
  });
  return checks;
}

// Those that it has met most.
Result<Json> RivalsOf(Store& store, const Viewer& viewer, const Board& board,
                      const std::string& id) {
  std::vector<arena::PairTally> met;
  for (const std::string& rival : std::views::keys(board.plain.ratings())) {
    if (arena::PairTally votes = board.Between(id, rival); votes.total() > 0)
      met.push_back(std::move(votes));
  }
  std::ranges::stable_sort(met, std::greater(), &arena::PairTally::total);
  Json rivals = Json::array();
  for (const arena::PairTally& votes : met | std::views::take(kRivalsShown)) {
    const Submission rival = JOUST_TRY(store.GetSubmission(votes.b));
    if (!MaySee(viewer, rival)) continue;
    rivals.push_back({{"submission_id", rival.id},
                      {"model_name", DisplayName(rival)},
                      {"wins", votes.a_wins},
                      {"draws", votes.ties + votes.both_bad},
                      {"losses", votes.b_wins}});
  }
  return rivals;
}

// Against the best of the others that serve.
std::string DescribeLead(const Viewer& viewer, const Board& board, const std::string& id,
                         std::span<const Submission> serving) {
  const Submission* best = nullptr;
  arena::Rating lead;
  for (const Submission& rival : serving) {
    const std::optional<arena::Rating> over = board.Lead(id, rival.id);
    if (!over || !MaySee(viewer, rival) || (best != nullptr && over->rating >= lead.rating))
      continue;
    best = &rival;
    lead = *over;
  }
  if (!best) return "No votes link it to another model that is serving.";
  const std::string rival = DisplayName(*best) + ", the best of the others";
  if (lead.low() > 0) {
    return fmt::format("It is {:.0f} points ahead of {} (95% interval: {:.0f} to {:.0f}).",
                       lead.rating, rival, lead.low(), lead.high());
  }
  if (lead.high() < 0) {
    return fmt::format("It is {:.0f} points behind {} (95% interval: {:.0f} to {:.0f}).",
                       -lead.rating, rival, -lead.high(), -lead.low());
  }
  return fmt::format(
      "The votes do not separate it from {}: the difference is {:+.0f} points (95% interval: "
      "{:+.0f} to {:+.0f}).",
      rival, lead.rating, lead.low(), lead.high());
}

std::string DescribeWorstFlaw(const Json& checks, size_t replies) {
  if (checks.empty() || !BoolOr(checks[0], "goes_with_losses")) return "";
  const Json& worst = checks[0];
  return fmt::format(
      " The check “{}” goes with its losses: {} of its {} latest replies failed it, and {} of "
      "those lost.",
      StringOr(worst, "title"), CountOr(worst, "replies"), replies, CountOr(worst, "losses"));
}

std::string DescribeUnrated(Status status) {
  if (status == Status::kPending) return "It is being deployed, and has no votes yet.";
  if (status == Status::kFailed) return "It could not be deployed, so it has no votes.";
  return IsServing(status) ? "It has no votes yet." : "It has no votes, and is not serving.";
}

}  // namespace

Result<Json> Diagnosis::Of(const Viewer& viewer, const Standing& standing) {
  const std::string& id = standing.submission.id;
  Json shown{{"submission_id", id}, {"replies", 0}};
  shown["rivals"] = shown["checks"] = shown["warnings"] = Json::array();
  std::string verdict = standing.is_champion ? "It is the champion. " : "";
  if (!standing.rating) {
    shown["verdict"] = verdict + DescribeUnrated(standing.submission.status);
    return shown;
  }
  if (const auto warning = JOUST_TRY(CatchUpIndex(store_))) shown["warnings"].push_back(*warning);
  const std::vector<CheckedReply> replies = JOUST_TRY(LatestReplies(store_, id));
  const std::shared_ptr<const Board> board = JOUST_TRY(leaderboard_.Current());
  shown["replies"] = replies.size();
  shown["checks"] = ChecksOf(replies);
  shown["rivals"] = JOUST_TRY(RivalsOf(store_, viewer, *board, id));
  verdict += DescribeLead(viewer, *board, id, *JOUST_TRY(store_.Serving()));
  shown["verdict"] = verdict + DescribeWorstFlaw(shown["checks"], replies.size());
  return shown;
}

}  // namespace joust::control
