#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arena/battle.h"
#include "base/time_range.h"
#include "control/store/vote_store.h"
#include "control/trial/checks.h"

namespace joust::control {

// How a battle ended, by the vote of the person who asked for it. The first two are a model's.
enum class BattleOutcome : uint8_t { kWin, kLoss, kDraw, kA, kB, kTie, kBothBad, kVoted, kUnvoted };
inline constexpr Names<BattleOutcome, 9> kBattleOutcomeNames{
    {"win", "loss", "draw", "a", "b", "tie", "both_bad", "voted", "unvoted"}};

// A battle must meet all that is not empty.
struct BattleFilter {
  std::string model;
  std::string rival;  // It needs a model.
  std::vector<BattleOutcome> outcomes;
  std::optional<Flaw> flaw;  // Of the model's reply or, without a model, of either.
  std::string words;         // Each of them is in the conversation, a reply or a vote's reason.
  std::vector<std::pair<std::string, std::string>> tags;
  std::string character;
  std::string depth;  // One of arena::kDepthRanges.
  TimeRange time;
  std::string owner;      // The name of the key that asked for it.
  std::string developer;  // Of either side.
};

struct StoredVote {
  arena::Vote vote;
  std::optional<Time> time;
  bool counts = true;       // Its voter is not excluded.
  bool is_trusted = false;  // It stands for a voter of its own, as arena::VoterStanding has it.
};

struct StoredBattle {
  int64_t number = 0;  // Later battles have higher ones.
  arena::Battle battle;
  std::vector<StoredVote> votes;  // Those that have been cast.
  bool is_checked = true;  // One from before there were checks lacks them until it is indexed.

  // That of the person who asked for the battle, or null.
  const StoredVote* own_vote() const {
    for (const StoredVote& each : votes) {
      const auto& [name, source] = each.vote.voter;
      if (source == arena::VoteSource::kPerson && name == battle.voter()) return &each;
    }
    return nullptr;
  }
};

struct BattlePaging {
  int64_t before = 0;  // The last page's cursor, or 0 for the newest battles.
  size_t limit = 1;
  bool with_texts = true;  // Otherwise the conversation, the replies and the reasons stay empty.
};

// The part of the Store that reads battles. It keeps an index, so that the time of a search depends
// on its page and hardly on the number of battles. Storing a battle or a vote only queues it for
// that index.
class BattleSearch {
 public:
  virtual ~BattleSearch() = default;

  virtual Result<StoredBattle> Get(const std::string& id) = 0;  // Or NoSuchBattle().

  // Newest first. The cursor is 0 on the last page. A filter by more than time sees each battle as
  // it was when it was last indexed. The index holds short digests, which a caller could make
  // collide, so a filter is no check of rights.
  virtual Result<Page<StoredBattle>> Find(const BattleFilter& filter,
                                          const BattlePaging& paging) = 0;

  // Indexes some of the queued battles, newest first, in a few dozen milliseconds. Returns whether
  // more are waiting.
  virtual Result<bool> IndexSome() = 0;
};

std::unexpected<Error> NoSuchBattle(std::string_view id);

}  // namespace joust::control
