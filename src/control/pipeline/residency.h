// Unloading deployed submissions to make room, and loading them again.
#pragma once

#include <set>

#include "control/deploy/deployer.h"
#include "control/pipeline/allocations.h"

namespace joust::control {

// Why `wanted` does not fit, if it does not. With rotation it first unloads what it must, the
// longest loaded first, if that is enough. It keeps the champion, experiments' arms, models under
// evaluation and those in `spared`. Whatever is wanted counts as loaded afterwards. Call it within
// Atomically().
Result<std::optional<std::string>> MakeRoom(Store& store, const Capacity& capacity,
                                            std::span<const Allocation> wanted,
                                            const std::set<std::string>& spared = {});

// Whether it counts as loaded, but its worker has yet to come up.
bool IsLoading(const Submission& submission, std::span<const WorkerState> workers);

// For one that someone has asked for, and that is still loading: its stay begins anew.
Result<> ProlongStay(Store& store, const std::string& id);

// Asks for an unloaded submission to be loaded soon. The error is what its caller should be told.
std::unexpected<Error> AskToLoad(Store& store, const Submission& submission);

}  // namespace joust::control
