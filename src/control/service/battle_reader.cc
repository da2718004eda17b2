#include "control/service/battle_reader.h"

#include <nlohmann/json.hpp>

#include "control/service/record.h"
#include "wire/chat.h"
#include "wire/nullable.h"

namespace joust::control {

Result<BattleReader> BattleReader::For(Store& store, const Principal& caller,
                                       OwnerReading owners_read) {
  const bool is_developer = caller.role == Role::kDeveloper;
  if (is_developer && owners_read == OwnerReading::kNone) {
    return Fail(Code::kForbidden,
                "This server does not show battles to developers. Ask its operator to set "
                "owners-read to replies or all.");
  }
  return BattleReader(store, caller, !is_developer || owners_read == OwnerReading::kAll);
}

Result<BattleFilter> BattleReader::Narrow(BattleFilter filter) {
  for (const std::string* id : {&filter.model, &filter.rival}) {
    if (!id->empty() && !MaySee(caller_, *JOUST_TRY(SubmissionOf(*id))))
      return NoSuchSubmission(*id);
  }
  if (!reads_conversations_ &&
      (!filter.words.empty() || !filter.tags.empty() || !filter.character.empty())) {
    return Fail(Code::kForbidden,
                "This server shows developers only the replies, so they cannot search by words, "
                "tags or character. Leave those out.");
  }
  if (caller_.role == Role::kAdmin) return filter;
  (caller_.role == Role::kApp ? filter.owner : filter.developer) = caller_.name;
  // Or a search by model would tell a voter who is in a battle.
  if (caller_.role == Role::kDeveloper || !filter.model.empty())
    filter.outcomes.push_back(BattleOutcome::kVoted);
  return filter;
}

Result<bool> BattleReader::MayRead(const StoredBattle& stored) {
  if (caller_.role == Role::kAdmin) return true;
  const Submission& a = *JOUST_TRY(SubmissionOf(stored.battle.a.submission_id));
  const Submission& b = *JOUST_TRY(SubmissionOf(stored.battle.b.submission_id));
  if (!MaySee(caller_, a) || !MaySee(caller_, b)) return false;
  if (caller_.role == Role::kApp) return stored.battle.owner == caller_.name;
  // A developer may be the voter too, in the console.
  return stored.own_vote() != nullptr &&
         (a.developer == caller_.name || b.developer == caller_.name);
}

Result<Json> BattleReader::Show(const StoredBattle& stored) {
  const arena::Battle& battle = stored.battle;
  const StoredVote* own = stored.own_vote();
  const bool is_blind = own == nullptr && caller_.role != Role::kAdmin;
  const bool shows_conversation = reads_conversations_ && battle.has_texts;
  const auto id = [&](const std::string& text) {
    return reads_ids() ? wire::OrNull(text) : Json();
  };
  Json shown{{"battle_id", battle.id},
             {"timestamp", FormatTime(battle.created)},
             {"has_texts", battle.has_texts},
             {"conversation", shows_conversation ? wire::ToJson(battle.conversation) : Json()},
             {"character", reads_conversations_ ? wire::OrNull(battle.character) : Json()},
             {"depth", stored.is_checked ? Json(battle.depth) : Json()},
             {"tags", reads_conversations_ ? Json(battle.tags) : Json()},
             {"key", id(battle.owner)},
             {"user_id", id(battle.user_id)},
             {"conversation_id", id(battle.given_conversation_id)},
             {"winner", own ? Json(arena::kVerdictNames[own->vote.verdict]) : Json()},
             {"votes", Json::array()}};
  shown["a"] = JOUST_TRY(ShowSide(battle, battle.a, is_blind));
  shown["b"] = JOUST_TRY(ShowSide(battle, battle.b, is_blind));
  for (const StoredVote& vote : stored.votes) shown["votes"].push_back(ShowVote(vote));
  return shown;
}

Result<const Submission*> BattleReader::SubmissionOf(const std::string& id) {
  if (!submissions_.contains(id)) {
    Submission found = JOUST_TRY(store_->GetSubmission(id));
    submissions_.emplace(id, std::move(found));
  }
  return &submissions_.at(id);
}

Result<Json> BattleReader::ShowSide(const arena::Battle& battle, const arena::Contender& side,
                                    bool is_blind) {
  const Submission& submission = *JOUST_TRY(SubmissionOf(side.submission_id));
  Json flaws = Json::array();
  for (const Flaw flaw : FlawsIn(side.flaws)) flaws.push_back(kFlawNames[flaw]);
  return Json{{"text", battle.has_texts ? Json(side.reply) : Json()},
              {"model", is_blind ? Json() : Json(submission.id)},
              {"model_name", is_blind ? Json() : Json(DisplayName(submission))},
              {"flaws", std::move(flaws)}};
}

// Whether a vote counts is for admins, as it would show a cheat what screening has caught.
Json BattleReader::ShowVote(const StoredVote& stored) const {
  const auto& [voter, verdict, note] = stored.vote;
  return {{"winner", arena::kVerdictNames[verdict]},
          {"reason", reads_conversations_ ? wire::OrNull(note) : Json()},
          {"voter", reads_ids() ? Json(voter.name) : Json()},
          {"source", arena::kVoteSourceNames[voter.source]},
          {"timestamp", wire::OrNull(stored.time)},
          {"counts", caller_.role == Role::kAdmin ? Json(stored.counts) : Json()}};
}

}  // namespace joust::control
