#pragma once

#include <array>
#include <cstdint>
#include <string>

#include <algorithm>
#include <bit>
#include "base/clock.h"
#include "base/names.h"
#include "model/conversation.h"
#include "model/tags.h"

namespace joust::arena {

enum class Verdict : uint8_t { kA, kB, kTie, kBothBad };
inline constexpr Names<Verdict, 4> kVerdictNames{{"a", "b", "tie", "both_bad"}};

// Who gives a verdict: a person, or a model that stands in for one.
enum class VoteSource : uint8_t { kPerson, kJudge };
inline constexpr Names<VoteSource, 2> kVoteSourceNames{{"person", "judge"}};

struct Voter {
  std::string name;  // For a person, as VoterName() gives it.
  VoteSource source = VoteSource::kPerson;
};

struct Vote {
  Voter voter;
  Verdict verdict = Verdict::kTie;
  std::string note;  // What the voter had to say, if anything.
};

// One side of a battle.
struct Contender {
  std::string submission_id;
  std::string reply;
  uint32_t flaws = 0;  // A bit for each check that the reply has failed.
};

// "owner/user_id", or the one of them that is not empty.
inline std::string VoterName(const std::string& owner, const std::string& user_id) {
  return owner + (owner.empty() || user_id.empty() ? "" : "/") + user_id;
}

// Battles are grouped by their depth, in ranges that double.
inline constexpr auto kDepthRanges =
    std::to_array<std::string_view>({"0-1", "2-3", "4-7", "8-15", "16+"});

inline std::string_view RangeOfDepth(size_t depth) {
  return kDepthRanges[std::min<size_t>(std::bit_width(depth / 2), kDepthRanges.size() - 1)];
}

// Two submissions' replies to one conversation. Its votes are kept apart from it.
struct Battle {
  std::string id;
  Time created;
  std::string owner;  // The name of the key that asked for it; empty for the console.
  std::string user_id;
  model::Conversation conversation;
  Contender a;
  Contender b;
  std::string conversation_id;        // A digest, which the battles of one conversation share.
  std::string given_conversation_id;  // The application's own, if it gave one.
  model::Tags tags;
  bool has_texts = true;  // Otherwise the conversation and the replies are not kept.
  std::string character;  // These two are the conversation's, and outlast it: the bot's name,
  size_t depth = 0;       // and how many messages the user had sent.

  // The person who asked for it, and to whom it is dealt first.
  std::string voter() const { return VoterName(owner, user_id); }
};

// The votes on one ordered pair of models.
struct PairTally {
  std::string a;
  std::string b;
  int64_t a_wins = 0;
  int64_t b_wins = 0;
  int64_t ties = 0;
  int64_t both_bad = 0;

  int64_t total() const { return a_wins + b_wins + ties + both_bad; }

  void Add(Verdict verdict, int64_t count) {
    *std::array{&a_wins, &b_wins, &ties, &both_bad}[std::to_underlying(verdict)] += count;
  }

  bool operator==(const PairTally&) const = default;
};

}  // namespace joust::arena
