#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "arena/battle.h"
#include "base/result.h"

namespace joust::arena {

// Sums the votes of a file into tallies.
class VoteCounter {
 public:
  VoteCounter() = default;
  // For models that have their numbers already. FindOrAdd() does not know them.
  explicit VoteCounter(std::vector<std::string> names) : names_(std::move(names)) {}
  VoteCounter(const VoteCounter&) = delete;

  using Model = uint32_t;

  static constexpr int64_t kMaxVotes = 1'000'000'000'000;

  // Fails if the name is empty, or differs from an earlier one only in case.
  Result<Model> FindOrAdd(const std::string& name);
  const std::vector<std::string>& names() const { return names_; }
  const std::string& NameOf(Model model) const { return names_[model]; }

  // Two names that are probably one model's, such as "gpt-4" and "gpt_4.", if there are any.
  std::optional<std::pair<Model, Model>> FindLookalikes() const;

  // Both fail once there are more than kMaxVotes.
  Result<> Add(Model a, Model b, Verdict verdict, int64_t count);
  // For a judge that gives `a` a share of the win, from 0 to 1. The shares of a pair are summed,
  // and become as many whole votes, with the same sum to the nearest half.
  Result<> AddShare(Model a, Model b, double share, int64_t count);

  std::vector<PairTally> Tallies() const;  // In order of their names.

 private:
  struct Shares {
    int64_t count = 0;
    double sum = 0;
  };

  using Counts = std::array<int64_t, 4>;  // By verdict.

  Counts& CountsOf(Model a, Model b);
  Result<> AddToTotal(int64_t count);

  std::vector<std::string> names_;
  std::map<std::string, Model> lower_case_names_;
  std::unordered_map<uint64_t, Counts> counts_;  // By two models.
  std::vector<std::vector<Counts*>> shortcuts_;  // Into counts_, for pairs of the first models.
  std::unordered_map<uint64_t, Shares> shares_;  // Each pair is in counts_ too.
  int64_t total_ = 0;
};

}  // namespace joust::arena
