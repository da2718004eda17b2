#include "deploy/job.h"

namespace joust {

Result<> RunJob(Command command, const std::stop_token& stop,
                const std::function<void(const JobEvent&)>& on_event) {
  command.arguments.insert(command.arguments.begin(), "--supervised");
  const std::unique_ptr<Subprocess> child = JOUST_TRY(Subprocess::Start(command));
  Result<> outcome;
  while (!stop.stop_requested()) {
    if (const auto line = child->ReadLine(Seconds(0.1))) {
      const std::optional<JobEvent> event = ParseJobEvent(*line);
      if (!event) {
        Log(Level::kWarning, fmt::format("Process {}: {}", child->pid(), *line));
      } else if (const auto* error = std::get_if<Error>(&*event)) {
        outcome = std::unexpected(*error);
      } else {
        on_event(*event);
      }
    } else if (const auto ending = child->Ending()) {
      if (!outcome || ending->succeeded) return outcome;
      return Fail(
          Code::kCrashed,
          "The process {}. If that happens again, check that the machine has enough memory.",
          ending->description);
    }
  }
  return Fail(Code::kCancelled, "The work was cancelled.");
}

}  // namespace joust
