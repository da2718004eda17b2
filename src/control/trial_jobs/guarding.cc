// Has the guard read every reply.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "control/trial/conclusion.h"
#include "control/trial_jobs/part_run.h"
#include "wire/field_json.h"
#include "wire/moderation.h"

namespace joust::control {
namespace {

class Guarding {
 public:
  Guarding(PartRun& run, WorkerSpec guard) : run_(run), guard_(std::move(guard)) {}

  Result<> CheckAll() {
    for (size_t number = 0; number < run_.trial.plan.conversations; ++number) {
      if (run_.job.Stopped()) return Fail(Code::kCancelled, "The job was stopped.");
      AnsweredConversation answered = JOUST_TRY(run_.texts().Read(run_.trial.id, number, {}));
      JOUST_TRY(CheckConversation(answered));
    }
    if (failures_ == 0) return {};
    run_.job.Log(fmt::format("It could not check {}. {}", Counted(failures_, "reply", "replies"),
                             last_error_),
                 Level::kWarning);
    return {};
  }

 private:
  Result<> CheckConversation(AnsweredConversation& answered) {
    const auto spoken =
        std::ranges::find_last(answered.conversation.history, false, &model::Message::is_system);
    std::vector<const TrialMessage*> checked;
    for (auto& [contender, messages] : answered.messages) {
      std::string said = spoken.empty() ? "" : spoken.front().text;
      for (TrialMessage& message : messages) {
        if (message.is_reply() && JOUST_TRY(Check(said, message))) checked.push_back(&message);
        said = message.text;
      }
    }
    return run_.with.store.Together([&]() -> Result<> {
      for (const TrialMessage* each : checked) {
        JOUST_TRY(run_.texts().SaveModeration(run_.trial.id, *each));
      }
      return {};
    });
  }

  // Returns whether `reply` has got a verdict that is yet to be saved.
  Result<bool> Check(const std::string& said, TrialMessage& reply) {
    if (reply.unsafe) {
      ++run_.part.progress.done;
      return false;
    }
    const wire::ModerationRequest request{said, reply.text, run_.with.options.evaluation.rubric,
                                          true};
    reply.guard_key = run_.KeyOf({guard_.weights.guard, wire::ToJson(request)});
    if (const auto stored = JOUST_TRY(run_.texts().FindModerated(reply.guard_key));
        stored || Trim(reply.text).empty()) {
      reply.unsafe = stored ? stored->unsafe : 0;
      ++run_.part.progress.done;
      return true;
    }
    JOUST_TRY(run_.StartWorker(guard_));
    const Result<wire::ModerationResult> verdict = JOUST_TRY(run_.Send(wire::Moderate, request));
    run_.CountComputed(1);
    if (verdict) {
      reply.unsafe = verdict->unsafe;
      return true;
    }
    // The model is no guard, or its worker keeps failing.
    const Error& error = verdict.error();
    if (error.code == Code::kUnsupported || error.transient()) return std::unexpected(error);
    ++failures_;
    last_error_ = error.message;
    return false;
  }

  PartRun& run_;
  WorkerSpec guard_;
  size_t failures_ = 0;
  std::string last_error_;
};

}  // namespace

Result<> GuardReplies(PartRun& run) {
  return Guarding(run, JOUST_TRY(ProvideGuard(run))).CheckAll();
}

}  // namespace joust::control
