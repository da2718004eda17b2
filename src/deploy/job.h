#pragma once

#include <functional>
#include <stop_token>

#include "base/subprocess.h"
#include "protocol/job.h"

namespace joust {

// Runs joust-worker as a child that cannot outlive us, and passes on its events until it ends.
// Returns the error that it reported, kCrashed if it died without a word, or kCancelled after
// `stop`.
Result<> RunJob(Command command, const std::stop_token& stop,
                const std::function<void(const JobEvent&)>& on_event);

}  // namespace joust
