#include "control/service/rotation.h"

#include <algorithm>

#include "arena/rotation.h"
#include "base/hash.h"
#include "control/pipeline/residency.h"

namespace joust::control {

Result<bool> Rotation::Advance(uint64_t battles) {
  const std::shared_ptr<const std::vector<Submission>> serving = JOUST_TRY(store_.Serving());
  if (std::ranges::none_of(
          *serving, [](const Submission& each) { return each.findings.residency.unloaded; })) {
    return false;
  }
  const std::vector<WorkerState> workers = deployer_.Observe();
  bool is_loading = false;
  for (const Submission& each : *serving) {
    if (!IsLoading(each, workers)) continue;
    is_loading = true;
    if (each.findings.residency.kept_until > 0) JOUST_TRY(ProlongStay(store_, each.id));
  }
  if (JOUST_TRY(LoadWhatIsDue(*serving))) return true;
  // One at a time, so that the others go on battling.
  if (std::cmp_less(battles - battles_at_swap_, arena::kBattlesBetweenSwaps) || is_loading)
    return false;
  battles_at_swap_ = battles;
  return SwapOne(*serving);
}

// The longest unloaded go first.
Result<bool> Rotation::LoadWhatIsDue(std::span<const Submission> serving) {
  const std::string champion = JOUST_TRY(store_.champions().Latest()).submission_id;
  const auto is_wanted = [&](const Submission* each) {
    return each->id == champion || each->findings.residency.wanted;
  };
  std::vector<const Submission*> unloaded;
  for (const Submission& each : serving) {
    if (each.findings.residency.unloaded) unloaded.push_back(&each);
  }
  std::ranges::sort(unloaded, {}, [&](const Submission* each) {
    return std::tuple(each->id != champion, !is_wanted(each), each->findings.residency.since);
  });
  const Capacity& capacity = options_.capacity;
  Capacity only_if_free = capacity;
  only_if_free.rotates = false;
  const std::vector<Allocation> held = JOUST_TRY(ListAllocations(store_, capacity));
  bool loaded = false;
  for (const Submission* each : unloaded) {
    // Looking first spares a transaction each second.
    const Allocation own = JOUST_TRY(AllocationOf(store_, capacity, *each));
    if (!is_wanted(each) && capacity.Obstacle(held, {&own, 1})) continue;
    loaded |= JOUST_TRY(Load(each->id, is_wanted(each) ? capacity : only_if_free));
  }
  return loaded;
}

Result<bool> Rotation::SwapOne(std::span<const Submission> serving) {
  std::vector<std::string> ids;
  std::vector<bool> loaded;
  for (const Submission& each : serving) {
    if (!IsInRotation(each) || !options_.evaluation.MayBattle(each)) continue;
    ids.push_back(each.id);
    loaded.push_back(!each.findings.residency.unloaded);
  }
  if (ids.size() < 2) return false;
  const std::shared_ptr<const Board> board = JOUST_TRY(leaderboard_.Recent());
  const std::optional<arena::Swap> swap =
      arena::ChooseSwap({board->plain, board->estimates, ids, matching_}, loaded, RandomSeed());
  if (!swap) return false;
  if (JOUST_TRY(Load(ids[swap->load], options_.capacity, ids[swap->rival]))) return true;
  return Load(ids[swap->load], options_.capacity);  // The rival has the only place that can change.
}

Result<bool> Rotation::Load(const std::string& id, const Capacity& capacity,
                            const std::string& spared) {
  bool loaded = false;
  JOUST_TRY(store_.Atomically([&]() -> Result<> {
    const Submission submission = JOUST_TRY(store_.GetSubmission(id));
    if (!submission.findings.residency.unloaded) return {};  // Another server was first.
    const Allocation own = JOUST_TRY(AllocationOf(store_, capacity, submission));
    loaded = !JOUST_TRY(MakeRoom(store_, capacity, {&own, 1}, {spared})).has_value();
    return {};
  }));
  return loaded;
}

}  // namespace joust::control
