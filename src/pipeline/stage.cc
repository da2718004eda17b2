#include "pipeline/stage.h"

namespace joust {

Result<> Work::Save() { return shop.store.SaveWork(lease, submission); }

void Work::Say(const std::string& text, Level level) const {
  if (stop.stop_requested()) return;
  Log(Level::kInfo, fmt::format("{}: {}", submission.id, text));
  LogIfFailed(shop.store.AppendLog(submission.id, level, text));
}

void Work::Show(const Progress& progress) {
  submission.progress = progress;
  // A lost lease or a failing store will stop the next save that matters.
  std::ignore = Save();
}

Result<Endpoint> Work::AwaitWorker() const {
  const Findings& findings = submission.findings;
  return shop.deployer.Await(SpecFor(findings.weights).name,
                             shop.options.timeouts.ForStart(findings),
                             [this] { return stop.stop_requested(); });
}

}  // namespace joust
