#include "control/pipeline/allocations.h"

#include <random>

namespace joust::control {

Result<std::vector<Submission>> MembersOf(Store& store, const Submission& submission) {
  if (!submission.settings.is_blend()) return std::vector{submission};
  std::vector<Submission> members;
  members.reserve(submission.settings.members.size());
  for (const std::string& id : submission.settings.members) {
    members.push_back(JOUST_TRY(store.GetSubmission(id)));
  }
  return members;
}

const Submission& PickMember(std::span<const Submission> members, uint64_t seed) {
  std::mt19937_64 random(seed);
  return members[random() % members.size()];
}

Result<Allocation> AllocationOf(Store& store, const Capacity& capacity,
                                const Submission& submission) {
  Allocation allocation{submission.id, submission.developer};
  for (const Submission& member : JOUST_TRY(MembersOf(store, submission))) {
    allocation.workers.push_back(capacity.WorkerOf(member));
  }
  return allocation;
}

Result<std::vector<Allocation>> ListAllocations(Store& store, const Capacity& capacity) {
  using enum Status;
  std::vector<Allocation> allocations;
  for (const TrialPart& part : JOUST_TRY(store.trials().UnfinishedParts())) {
    const Submission& model = part.model;
    if (!model.reserved || part.server != capacity.scope.server) continue;
    // A hosted model's address and key are not stored with its worker.
    allocations.push_back(
        {model.id, "", {model.settings.is_hosted() ? capacity.WorkerOf(model) : *model.reserved}});
  }
  if (!capacity.scope.has_submissions) return allocations;
  for (const Submission& submission :
       JOUST_TRY(store.ListSubmissions({kPending, kDeployed, kProtected}))) {
    const bool pending = submission.status == kPending;
    // The template stage lets a submission in by reserving a worker.
    if (pending && submission.stage < Stage::kDeploy && !submission.reserved) continue;
    if (submission.findings.residency.unloaded) {
      allocations.push_back({submission.id, submission.developer});
      continue;
    }
    allocations.push_back(JOUST_TRY(AllocationOf(store, capacity, submission)));
    if (!pending && submission.reserved) {
      allocations.push_back({submission.id, "", {*submission.reserved}});
    }
  }
  return allocations;
}

}  // namespace joust::control
