// Whether a model does better in some of its votes than in the others.
#pragma once

#include <cstdint>
#include <span>

namespace joust::arena {

// One vote, from the model's side.
struct ScoredVote {
  uint32_t voter = 0;  // 0 is a voter, or a conversation, that no other vote shares.
  uint32_t conversation = 0;
  double score = 0;     // 1 for a win, a half for a draw and 0 for a loss.
  double expected = 0;  // The chance of a win, if the two sets of votes do not differ.
};

double MeanScore(std::span<const ScoredVote> votes);

// Whether the two sets differ at the 5% level, when this is one of so many `comparisons`
// (Bonferroni's correction). The difference must hold three times: with the votes taken as
// independent, clustered by voter, and clustered by conversation. So a set that comes from one of
// several voters, or from one of several conversations, never differs. Neither set may be empty.
bool Differ(std::span<const ScoredVote> some, std::span<const ScoredVote> others,
            size_t comparisons);

}  // namespace joust::arena
