#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arena/battle.h"
#include "arena/style_control.h"
#include "base/result.h"

namespace joust::control {

// Short enough that a page never keeps a vote waiting for long. Only the last may have fewer.
inline constexpr int64_t kPageRows = 1000;

// A stretch of a long list. The next begins after `cursor`, and an empty one is the end.
template <typename T>
struct Page {
  std::vector<T> items;
  int64_t cursor = 0;
};

// The submissions that met in a battle, as a voter is told.
struct Sides {
  std::string a;
  std::string b;
  std::string note;  // What is kept of the voter's reason.
};

// A battle that was put before a voter.
struct DealtBattle {
  std::string battle_id;
  Time dealt;
  std::optional<arena::Verdict> verdict;  // Nothing if they have skipped it, so far.

  bool operator==(const DealtBattle&) const = default;
};

// A row of the votes, without its texts.
struct DealtVote {
  int64_t number = 0;  // They grow from 1, with few gaps.
  Sides sides;
  std::string voter;
  std::string key;       // The name of the key behind it. A visitor has none.
  bool unnamed = false;  // It came from an application that named no user.
  std::string conversation_id;
  std::optional<arena::Verdict> verdict;
};

struct VoteCursors {
  int64_t dealt = 0;
  int64_t cast = 0;
};

struct VotedBattle {
  arena::Battle battle;
  arena::Vote vote;
};

// The part of the Store that holds votes, and their counts. A battle takes one vote from each voter
// to whom it was dealt. A vote is final: the same one again changes nothing, and a different one is
// a kConflict. Votes of different sources are never counted together.
class VoteStore {
 public:
  virtual ~VoteStore() = default;

  // The vote of the person who asked for the battle. Another owner's battle is kNotFound, as is
  // another user's if `user_id` is given. Votes that come at the same time share a commit. The
  // note is kept only with the first vote, and only if the battle's texts are.
  virtual Result<Sides> CastOwn(const std::string& battle_id, const std::string& owner,
                                arena::Verdict verdict, const std::string& user_id,
                                std::string_view note = {}) = 0;

  // Lets one more voter vote on a battle. A second time changes nothing. kNotFound if there is no
  // such battle.
  virtual Result<> Deal(const std::string& battle_id, const arena::Voter& voter, Time now) = 0;
  // kNotFound unless the battle was dealt to the voter.
  virtual Result<> Cast(const std::string& battle_id, const arena::Vote& vote) = 0;
  virtual Result<std::vector<DealtBattle>> DealtTo(const arena::Voter& voter) = 0;  // Oldest first.

  // The counts that have changed since `cursor`, each with its whole new value. From zero that is
  // all of them, so a reader can keep a copy up to date at the cost of the changes alone.
  virtual Result<Page<arena::LengthTally>> TalliesAfter(arena::VoteSource source,
                                                        int64_t cursor) = 0;
  // The votes that count, in the order in which their battles were dealt.
  virtual Result<Page<VotedBattle>> VotesAfter(arena::VoteSource source, int64_t cursor) = 0;

  // These two are for a copy of the arena's battles that were dealt to people. The first gives them
  // in the order of dealing, and may pass over one that is being dealt at that moment. The second
  // gives every one that has got its vote since `cursor`, which must come from it or from End().
  virtual Result<Page<DealtVote>> DealtAfter(int64_t cursor) = 0;
  virtual Result<Page<DealtVote>> CastAfter(int64_t cursor) = 0;
  virtual Result<VoteCursors> End() = 0;
};

}  // namespace joust::control
