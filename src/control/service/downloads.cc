#include "control/service/downloads.h"

#include <fcntl.h>
#include <fmt/ranges.h>

namespace joust::control {

Result<File> Downloads::OpenWeights(const Principal& caller, const Submission& submission) {
  const std::string& id = submission.id;
  const Findings& findings = submission.findings;
  if (submission.settings.is_blend()) {
    return Fail(Code::kUnsupported,
                "{} is a blend, which has no weights of its own. Take one of its members: {}.", id,
                fmt::join(submission.settings.members, ", "));
  }
  if (submission.settings.is_hosted()) {
    return Fail(Code::kUnsupported,
                "{} is a hosted model, so Joust has no weights of it. Ask its host.", id);
  }
  if (submission.status == Status::kTorndown) {
    return Fail(Code::kConflict,
                "{0} is torn down, and its files are gone. `joust resubmit {0}` converts it again.",
                id);
  }
  if (!findings.was_deployed) {
    return Fail(Code::kConflict, "{} is {}, and has never served. Choose one that has.", id,
                kStatusNames[submission.status]);
  }
  if (!findings.weights.adapter.empty()) {
    return Fail(Code::kConflict,
                "{0} is an adapter that shares its base, so there is no merged file. `joust pack "
                "{0}` makes "
                "one. Or submit it again with merge_adapter: true.",
                id);
  }
  // Any developer may submit what the server's token reads. That is no right to carry it away.
  if (findings.model.restricted && !findings.used_own_token && caller.role != Role::kAdmin) {
    return Fail(Code::kForbidden,
                "{} comes from a private or gated repo that the server's own token opened. "
                "Ask an admin for its weights, or submit it again with your own hf_auth_token.",
                id);
  }
  return File::Open(JOUST_TRY(artifacts_.Locate(findings.weights.model)), O_RDONLY);
}

}  // namespace joust::control
