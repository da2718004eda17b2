#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "arena/slices.h"
#include "base/json.h"
#include "control/store/battle_search.h"

namespace joust::control {

// A battle's own vote as a model's statistics take it, but for the numbers of the two models. Its
// voter is a digest. Nothing if there is no such vote, or if it does not count.
std::optional<arena::LoggedVote> CountedVoteOf(const StoredBattle& stored);

// Gathers voted battles, and splits them by depth, by character and by each key of their tags.
class SliceReport {
 public:
  static constexpr size_t kMostBattles = 50'000;

  // Without `reads_conversations`, the only split is by depth.
  explicit SliceReport(bool reads_conversations) : reads_conversations_(reads_conversations) {}

  Result<> CheckSplit(std::string_view by) const;  // Whether Show() can be asked for it.
  void Add(const StoredBattle& stored);
  const std::vector<std::string>& models() const { return log_.models; }

  // Shows one split, or all. Either way a difference must survive the comparisons of all, so that
  // asking for one after the other finds no more. `names` has those of the models, by id.
  Json Show(const std::string& by, const std::map<std::string, std::string>& names) const;

 private:
  uint32_t NumberOfModel(const std::string& id);

  bool reads_conversations_;
  arena::VoteLog log_;
  std::unordered_map<uint32_t, uint32_t> voter_numbers_{{0, 0}};       // By digest.
  std::map<std::string, std::map<std::string, arena::Slice>> splits_;  // By name, then by value.
};

}  // namespace joust::control
