#include "control/service/vote_log_cache.h"

#include <algorithm>

namespace joust::control {

Result<bool> VoteLogCache::CatchUp(Store& store, const std::stop_token& stop) {
  VoteStore& votes = store.votes();
  // The votes that were cast before now come with their battles.
  VoteCursors& cursors = cursors_ ? *cursors_ : cursors_.emplace(0, JOUST_TRY(votes.End()).cast);
  bool changed = JOUST_TRY(ReadStandings(store.voters()));
  for (const auto& [read, cursor] : {std::pair(&VoteStore::DealtAfter, &cursors.dealt),
                                     std::pair(&VoteStore::CastAfter, &cursors.cast)}) {
    for (bool more = true; more && !stop.stop_requested();) {
      const Page<DealtVote> page = JOUST_TRY((votes.*read)(*cursor));
      for (const DealtVote& dealt : page.items) Put(dealt);
      *cursor = page.cursor;
      changed |= !page.items.empty();
      more = page.items.size() == kPageRows;
    }
  }
  return changed;
}

Result<bool> VoteLogCache::ReadStandings(VoterStore& voters) {
  Standings of_voters;
  Standings of_keys;
  for (const Approval& each : JOUST_TRY(voters.Approvals())) {
    (NamesWholeKey(each.voter) ? of_keys[KeyIn(each.voter)] : of_voters[each.voter]) =
        each.standing;
  }
  for (const Exclusion& each : JOUST_TRY(voters.Exclusions())) {
    (each.whole_key ? of_keys[KeyIn(each.voter)] : of_voters[each.voter]) =
        arena::VoterStanding::kExcluded;
  }
  if (of_voters == of_voters_ && of_keys == of_keys_) return false;
  of_voters_ = std::move(of_voters);
  of_keys_ = std::move(of_keys);
  for (uint32_t voter = 1; voter < log_.voters.size(); ++voter) {
    log_.voters[voter].standing = StandingOf(voter);
  }
  return true;
}

void VoteLogCache::Put(const DealtVote& dealt) {
  const auto number = static_cast<size_t>(dealt.number);
  if (number >= log_.votes.size()) log_.votes.resize(number + 1, {.count = 0});
  // Two conversations in 4 billion share a number, which only makes them one cluster.
  const auto conversation = static_cast<uint32_t>(std::hash<std::string>()(dealt.conversation_id));
  log_.votes[number] = {
      .a = NumberOfModel(dealt.sides.a),
      .b = NumberOfModel(dealt.sides.b),
      .voter = NumberOfVoter(dealt),
      .conversation = dealt.conversation_id.empty() ? arena::LoggedVote::kUnknown : conversation,
      .score = dealt.verdict ? arena::ScoreOf(*dealt.verdict) : arena::LoggedVote::kSkipped,
      .count = dealt.sides.a == dealt.sides.b ? 0.0F : 1.0F};
}

uint32_t VoteLogCache::NumberOfModel(const std::string& id) {
  const auto [entry, is_new] = model_numbers_.try_emplace(id, log_.models.size());
  if (is_new) log_.models.push_back(id);
  return entry->second;
}

uint32_t VoteLogCache::NumberOfVoter(const DealtVote& dealt) {
  const auto [entry, is_new] = voter_numbers_.try_emplace(dealt.voter, log_.voters.size());
  if (is_new) {
    log_.voters.push_back({dealt.voter});
    origins_.push_back({dealt.key, dealt.unnamed});
    log_.voters.back().standing = StandingOf(entry->second);
  }
  return entry->second;
}

// An application that names no user speaks for many.
arena::VoterStanding VoteLogCache::StandingOf(uint32_t voter) const {
  using enum arena::VoterStanding;
  const auto in = [](const Standings& standings, const std::string& name) {
    const auto found = standings.find(name);
    return found == standings.end() ? kOrdinary : found->second;
  };
  const auto& [key, unnamed] = origins_[voter];
  return std::max(
      {in(of_voters_, log_.voters[voter].name), in(of_keys_, key), unnamed ? kTrusted : kOrdinary});
}

}  // namespace joust::control
