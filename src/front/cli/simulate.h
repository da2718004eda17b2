#pragma once

#include <optional>

#include "arena/decision_simulation.h"
#include "base/names.h"
#include "base/result.h"

namespace joust::front {

enum class Scenario : uint8_t { kRanking, kRetirement, kNewcomer, kSelection, kRing, kChampion };
inline constexpr Names<Scenario, 6> kScenarioNames{
    {"ranking", "retirement", "newcomer", "selection", "ring", "champion"}};

struct SimulateOptions {
  Scenario scenario = Scenario::kRanking;
  arena::Simulation simulation;
  std::vector<arena::Pairing> pairings;  // If empty, both for kRanking, and otherwise adaptive.
  std::optional<int64_t> votes;
  std::vector<double> gaps{0, 30};  // For kRetirement, kNewcomer and kChampion.
  arena::Foreknowledge known;       // For kSelection.
  std::vector<size_t> rings{10, 30, 100};
  double ring_share = 0.03;
  bool json = false;
};

// `joust simulate`: prints a row for each pairing, and each checkpoint, gap or ring.
Result<> Simulate(const SimulateOptions& options);

}  // namespace joust::front
