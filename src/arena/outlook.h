// What a belief means for someone who must choose one model.
#pragma once

#include <cstdint>

#include <span>
#include <string>
#include <vector>

#include "arena/belief.h"
#include "base/json.h"
#include "base/names.h"

namespace joust::arena {

// A model that is within so many points of the best is as good a choice. It loses 51.4% of their
// battles. The choice is settled when the leader is that close with this chance.
inline constexpr double kNegligibleLoss = 10;
inline constexpr double kSettledChance = 0.9;

enum class Settlement : uint8_t {
  kOpen,
  kClear,         // The leader is probably the best.
  kNoDifference,  // It may not be, but no rival is better by enough to matter.
};
inline constexpr Names<Settlement, 3> kSettlementNames{{"open", "clear", "no_difference"}};

// The figures come from a fixed sample of ratings, so the same belief gives the same ones.
struct Outlook {
  std::vector<double> p_best;  // For each model. They add up to 1.
  size_t leader = 0;
  double p_close = 0;        // That choosing the leader loses less than kNegligibleLoss.
  double expected_loss = 0;  // By choosing the leader, in points.

  Settlement settlement() const;
};

// The belief has at least one model.
Outlook OutlookOf(const Belief& belief);

// About how many more independent votes would settle the choice, to two digits: 0 if it is settled.
int64_t VotesToSettle(const Belief& belief, const Outlook& outlook);

// {leader, state, p_best, p_close, expected_loss, votes_to_settle, summary}. The summary says it in
// whole sentences. `names` are those of the belief's models.
Json DescribeOutlook(const Belief& belief, const Outlook& outlook,
                     std::span<const std::string> names);

}  // namespace joust::arena
