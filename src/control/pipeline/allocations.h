// Which workers the stored submissions and trials call for.
#pragma once

#include "control/deploy/capacity.h"
#include "control/store/store.h"

namespace joust::control {

// Those that write its replies: a blend's members, or else itself.
Result<std::vector<Submission>> MembersOf(Store& store, const Submission& submission);
// The one that takes this turn. All are equally likely.
const Submission& PickMember(std::span<const Submission> members, uint64_t seed);

// What it takes to serve.
Result<Allocation> AllocationOf(Store& store, const Capacity& capacity,
                                const Submission& submission);

// Of every submission that serves or has been let in, and of the evaluations and trials under way.
// One that is unloaded has no workers.
Result<std::vector<Allocation>> ListAllocations(Store& store, const Capacity& capacity);

}  // namespace joust::control
