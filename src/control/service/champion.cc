#include "control/service/champion.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text.h"
#include "control/service/entrants.h"
#include "control/service/keys.h"
#include "wire/nullable.h"

namespace joust::control {
namespace {

bool IsEligible(const Standing& standing, const RecordOptions& options) {
  return RecordOf(standing, options)["ineligible_reason"].is_null();
}

// The rule of the releases that kept no history: the eligible one with the highest rating or, while
// none is eligible, the highest of all. One without votes comes last, and the earlier of two equals
// wins. There is at least one.
const std::string& HighestRated(std::span<const Standing> standings, const RecordOptions& options) {
  using Claim = std::tuple<bool, bool, int64_t, double>;
  std::optional<Claim> highest;
  const Standing* holder = &standings.front();
  for (const Standing& standing : standings) {
    const arena::Rating rating = standing.rating.value_or(arena::Rating());
    // Ratings compare only within a group, and the first is the main one.
    const Claim claim{IsEligible(standing, options), standing.rating.has_value(),
                      -static_cast<int64_t>(rating.group), rating.rating};
    if (claim <= highest) continue;
    highest = claim;
    holder = &standing;
  }
  return holder->submission.id;
}

// The last champion before the present one that still battles. A rollback takes back the changes
// since its champion's last turn, so a second one goes further back.
std::optional<std::string> Predecessor(std::span<const ChampionChange> history,
                                       std::span<const std::string> entrants) {
  std::vector<std::string> line;
  for (const ChampionChange& change : history) {
    const bool goes_back =
        change.cause == ChampionCause::kRollback || change.cause == ChampionCause::kReturn;
    while (goes_back && !line.empty() && line.back() != change.submission_id) {
      line.pop_back();
    }
    if (line.empty() || line.back() != change.submission_id) line.push_back(change.submission_id);
  }
  for (const std::string& id : std::views::reverse(line)) {
    if (id != line.back() && std::ranges::contains(entrants, id)) return id;
  }
  return std::nullopt;
}

ChampionChange AsOldest(const std::string& id) {
  return {.submission_id = id,
          .cause = ChampionCause::kOldest,
          .explanation = "It is the oldest model that battles."};
}

Json ToJson(const ChampionChange& change) {
  return {{"submission_id", change.submission_id},
          {"timestamp", FormatTime(change.time)},
          {"cause", kChampionCauseNames[change.cause]},
          {"by", wire::OrNull(change.by)},
          {"pinned", change.pinned},
          {"explanation", change.explanation}};
}

Json ToJson(const arena::Challenge& challenge, const std::string& champion) {
  return {{"submission_id", challenge.id},
          {"gap", challenge.gap},
          {"se", challenge.se},
          {"evidence", challenge.evidence},
          {"needed", challenge.needed},
          {"succeeds", challenge.succeeds()},
          {"explanation", challenge.Explain(champion)}};
}

}  // namespace

Result<std::optional<Submission>> Champion::Current() { return JOUST_TRY(Settle()).holder; }

Result<std::vector<Standing>> Champion::Mark(std::vector<Standing> standings) {
  const std::optional<Submission> holder = JOUST_TRY(Current());
  for (Standing& each : standings) each.is_champion = holder && holder->id == each.submission.id;
  return standings;
}

// The history is read first. The entrants are then no older than the choice of its champion, so one
// that another server has just crowned is never taken for gone.
Result<Champion::State> Champion::Settle() {
  for (;;) {
    State state{.latest = JOUST_TRY(store_.champions().Latest())};
    state.entrants = JOUST_TRY(Entrants(store_, evaluation_));
    if (state.entrants.empty()) return state;
    const auto holder =
        std::ranges::find(state.entrants, state.latest.submission_id, &Submission::id);
    const std::optional<ChampionChange> change =
        holder == state.entrants.end() ? JOUST_TRY(Fill(state)) : JOUST_TRY(BetterClaim(state));
    if (!change) {
      state.holder = *holder;
      return state;
    }
    JOUST_TRY(Record(state, *change));
  }
}

// For a champion that only stands in. On a new server an older submission may take longer to
// deploy, and a champion may leave the battles for a while, as when its safety is scored again.
Result<std::optional<ChampionChange>> Champion::BetterClaim(const State& state) {
  const ChampionChange& latest = state.latest;
  const std::string& oldest = state.entrants.front().id;
  if (latest.cause == ChampionCause::kOldest && latest.submission_id != oldest &&
      JOUST_TRY(leaderboard_.Current())->plain.Find(latest.submission_id) == nullptr) {
    return AsOldest(oldest);
  }
  if (latest.cause != ChampionCause::kVacancy) return std::nullopt;
  const std::vector<ChampionChange> history = JOUST_TRY(store_.champions().History());
  for (const ChampionChange& displaced : std::views::reverse(history)) {
    if (displaced.cause == ChampionCause::kVacancy) continue;
    if (!std::ranges::contains(state.entrants, displaced.submission_id, &Submission::id)) break;
    return ChampionChange{.submission_id = displaced.submission_id,
                          .cause = ChampionCause::kReturn,
                          .pinned = displaced.pinned,
                          .explanation = "It battles again, and takes back its place."};
  }
  return std::nullopt;
}

Result<ChampionChange> Champion::Fill(const State& state) {
  const ChampionChange& latest = state.latest;
  const std::vector<std::string> entrants = IdsOf(state.entrants);
  if (latest.number > 0 && latest.submission_id.empty()) {
    return ChampionChange{
        .submission_id = HighestRated(JOUST_TRY(leaderboard_.Rate(state.entrants)), records_),
        .cause = ChampionCause::kUpgrade,
        .explanation = "It was the champion when the server was upgraded."};
  }
  if (latest.number == 0) return AsOldest(entrants.front());
  const auto successor = [&](const std::string& id, std::string_view why) {
    return ChampionChange{
        .submission_id = id,
        .cause = ChampionCause::kVacancy,
        .explanation = fmt::format("{} no longer battles. Of the others, this one {}.",
                                   latest.submission_id, why)};
  };
  const std::vector<std::string> challengers = JOUST_TRY(Challengers(state.entrants));
  const VoteAudit::Ratings ratings = JOUST_TRY(audit_.Current());
  if (const auto safest =
          ratings ? arena::SafestChoice(*ratings, challengers, audit_.quorum()) : std::nullopt) {
    return successor(*safest, "is the safest choice by the votes");
  }
  if (const auto former = Predecessor(JOUST_TRY(store_.champions().History()), challengers)) {
    return successor(*former, "was the champion last, and the votes cannot choose");
  }
  return successor(challengers.front(), "is the oldest, and the votes cannot choose");
}

// The eligible or, while none is, all.
Result<std::vector<std::string>> Champion::Challengers(const std::vector<Submission>& entrants) {
  if (!records_.rules_bind_champion) return IdsOf(entrants);
  std::vector<std::string> eligible;
  for (const Standing& standing : JOUST_TRY(leaderboard_.Rate(entrants))) {
    if (IsEligible(standing, records_)) eligible.push_back(standing.submission.id);
  }
  return eligible.empty() ? IdsOf(entrants) : eligible;
}

Result<std::optional<arena::Challenge>> Champion::ChallengeTo(const std::string& id,
                                                              const State& state) {
  const std::vector<std::string> challengers = JOUST_TRY(Challengers(state.entrants));
  const VoteAudit::Ratings ratings = JOUST_TRY(audit_.Current());
  if (!ratings) return std::nullopt;
  return arena::StrongestChallenge(*ratings, id, challengers, audit_.quorum());
}

Result<> Champion::Review(const arena::RatingSnapshot& ratings) {
  const State state = JOUST_TRY(Settle());
  if (!state.holder || state.latest.pinned) return {};
  const std::optional<arena::Challenge> challenge = arena::StrongestChallenge(
      ratings, state.holder->id, JOUST_TRY(Challengers(state.entrants)), audit_.quorum());
  if (!challenge || !challenge->succeeds()) return {};
  JOUST_TRY(Record(state, {.submission_id = challenge->id,
                           .cause = ChampionCause::kVotes,
                           .explanation = challenge->Explain(state.holder->id)}));
  return {};
}

Result<Json> Champion::Show() {
  const State state = JOUST_TRY(Settle());
  Json shown{{"submission_id", nullptr},
             {"pinned", state.holder && state.latest.pinned},
             {"challenge", nullptr},
             {"history", Json::array()}};
  const std::vector<ChampionChange> history = JOUST_TRY(store_.champions().History());
  for (const ChampionChange& change : std::views::reverse(history)) {
    if (!change.submission_id.empty()) shown["history"].push_back(ToJson(change));
  }
  if (!state.holder) return shown;
  shown["submission_id"] = state.holder->id;
  if (const auto challenge = JOUST_TRY(ChallengeTo(state.holder->id, state))) {
    shown["challenge"] = ToJson(*challenge, state.holder->id);
  }
  return shown;
}

Result<Champion::State> Champion::SettleFor(const Principal& caller, const std::string& reason) {
  JOUST_TRY(RequireRole(caller, Role::kAdmin, "change the champion"));
  if (reason.size() > kMaxReasonBytes) {
    return Fail({.code = Code::kInvalid, .subject = "reason"},
                "The reason has more than {} bytes. Shorten it.", kMaxReasonBytes);
  }
  return Settle();
}

Result<Json> Champion::Set(const Principal& caller, const std::string& id, bool pin,
                           const std::string& reason) {
  const State state = JOUST_TRY(SettleFor(caller, reason));
  const Submission chosen = JOUST_TRY(store_.GetSubmission(id));
  if (chosen.settings.audience.is_private) {
    return Fail(Code::kConflict,
                "{} is private, and every key can chat with the champion. Make it public first.",
                id);
  }
  if (!std::ranges::contains(state.entrants, id, &Submission::id)) {
    return Fail(
        Code::kConflict, "{} cannot be the champion, as it does not battle. {}", id,
        IsInRotation(chosen)
            ? "It has not passed the safety threshold. Wait for its score, or choose another."
            : fmt::format("It is {}. Choose a deployed one.", kStatusNames[chosen.status]));
  }
  return Appoint(state,
                 {.submission_id = id,
                  .cause = ChampionCause::kSet,
                  .by = caller.name,
                  .pinned = pin,
                  .explanation = fmt::format("{} made it the champion.", caller.name)},
                 reason);
}

Result<Json> Champion::RollBack(const Principal& caller, const std::string& reason) {
  const State state = JOUST_TRY(SettleFor(caller, reason));
  const std::optional<std::string> former =
      Predecessor(JOUST_TRY(store_.champions().History()), IdsOf(state.entrants));
  if (!former) {
    return Fail(Code::kConflict,
                "No earlier champion still battles. Redeploy one, or choose a model with `joust "
                "champion set`.");
  }
  return Appoint(state,
                 {.submission_id = *former,
                  .cause = ChampionCause::kRollback,
                  .by = caller.name,
                  .explanation = fmt::format("{} rolled back from {}.", caller.name,
                                             state.latest.submission_id)},
                 reason);
}

Result<Json> Champion::SetPinned(const Principal& caller, bool pinned, const std::string& reason) {
  const State state = JOUST_TRY(SettleFor(caller, reason));
  if (!state.holder) {
    return Fail(Code::kConflict, "There is no champion, as no model battles. Deploy one.");
  }
  if (state.latest.pinned == pinned) return Show();
  return Appoint(state,
                 {.submission_id = state.holder->id,
                  .cause = pinned ? ChampionCause::kPin : ChampionCause::kUnpin,
                  .by = caller.name,
                  .pinned = pinned,
                  .explanation = fmt::format("{} {}pinned it.", caller.name, pinned ? "" : "un")},
                 reason);
}

Result<Json> Champion::Appoint(const State& state, ChampionChange change,
                               const std::string& reason) {
  if (!change.pinned && change.cause != ChampionCause::kUnpin) {
    const auto challenge = JOUST_TRY(ChallengeTo(change.submission_id, state));
    if (challenge && challenge->succeeds()) {
      change.pinned = true;
      change.explanation +=
          fmt::format(" It is pinned, or the votes would put {} in its place.", challenge->id);
    }
  }
  if (!Trim(reason).empty()) change.explanation += " Their reason: " + RepairUtf8(Trim(reason));
  if (JOUST_TRY(Record(state, std::move(change)))) return Show();
  return Fail(Code::kConflict, "The champion changed meanwhile. Look at it, and try again.");
}

// False if the history has gone on since `state` was read.
Result<bool> Champion::Record(const State& state, ChampionChange change) {
  change.number = state.latest.number + 1;
  change.time = Now();
  const std::string& former = state.latest.submission_id;
  const bool is_new = change.submission_id != former && change.cause != ChampionCause::kUpgrade;
  bool appended = false;
  JOUST_TRY(store_.Atomically([&]() -> Result<> {
    appended = JOUST_TRY(store_.champions().Append(change));
    if (!appended || !is_new) return {};
    Json data = ToJson(change);
    data["previous"] = wire::OrNull(former);
    return store_.webhooks().Announce(WebhookEvent::kNewChampion, "", data);
  }));
  if (!appended) return false;
  Log(Level::kInfo,
      fmt::format("The champion is {}. {}", change.submission_id, change.explanation));
  return true;
}

}  // namespace joust::control
