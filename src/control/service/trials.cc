#include "control/service/trials.h"

#include <nlohmann/json.hpp>

#include "arena/vote_export.h"
#include "base/text.h"
#include "control/service/abridgement.h"
#include "control/service/keys.h"
#include "control/service/trial_draft.h"
#include "control/trial/cost.h"
#include "control/trial/people.h"
#include "control/trial/report.h"
#include "control/trial_jobs/trial_job.h"
#include "wire/field_json.h"

namespace joust::control {
namespace {

Result<TrialDraft> DraftFor(Store& store, Submissions& submissions, const Principal& caller,
                            const Json& body) {
  JOUST_TRY(RequireRole(caller, Role::kDeveloper, "run trials"));
  const auto find = [&](const std::string& id) { return submissions.Get(caller, id); };
  return DraftTrial(store, submissions.evaluation(), submissions.runtimes(), caller,
                    ReadTrialRequest(body, find));
}

Result<> AddDraft(Store& store, const TrialDraft& draft) {
  const std::string& id = draft.trial.id;
  JOUST_TRY(store.trials().Add(draft.trial, draft.parts));
  for (size_t number = 0; number < draft.conversations.size(); ++number) {
    JOUST_TRY(store.trial_texts().AddConversation(id, number, draft.conversations[number]));
  }
  for (const TrialMessage& reply : draft.given_replies) {
    JOUST_TRY(store.trial_texts().AddMessage(id, reply));
  }
  for (const LogEntry& entry : draft.log) {
    JOUST_TRY(store.trials().AppendLog(id, entry.level, entry.text));
  }
  return QueueDueParts(store, draft.trial);
}

// With a guess at the replies that it has yet to write.
size_t BytesToStore(const TrialDraft& draft) {
  constexpr size_t kBytesOfReply = 1000;
  const TrialPlan& plan = draft.trial.plan;
  size_t bytes = DumpJson(wire::ToJson(plan)).size() +
                 kBytesOfReply * plan.conversations * plan.contenders.size() * plan.turns;
  for (const TrialConversation& each : draft.conversations)
    bytes += StoredBytesOf(each.conversation);
  for (const TrialMessage& reply : draft.given_replies) bytes += reply.text.size();
  return bytes;
}

// The columns are those of a file of votes, so that `joust rate` reads them.
Json AsVoteRecord(const TrialPlan& plan, size_t conversation, size_t a, size_t b,
                  arena::Verdict verdict) {
  return {{"conversation_id", conversation},
          {"model_a", plan.contenders[a].name},
          {"model_b", plan.contenders[b].name},
          {"winner", arena::kWinnerNames[verdict]}};
}

arena::Verdict VerdictOf(const wire::Comparison& comparison) {
  if (comparison.log_odds() == 0) return arena::Verdict::kTie;
  return comparison.log_odds() > 0 ? arena::Verdict::kA : arena::Verdict::kB;
}

}  // namespace

Result<Json> Trials::Cost(const Principal& caller, const Json& request) {
  const TrialDraft draft = JOUST_TRY(DraftFor(store_, submissions_, caller, request));
  Json cost = CostOf(draft.trial.plan, draft.parts);
  for (const Contender& each : draft.trial.plan.contenders) cost["names"].push_back(each.name);
  cost["warnings"] = Json::array();
  for (const LogEntry& entry : draft.log) cost["warnings"].push_back(entry.text);
  return cost;
}

Result<Json> Trials::Start(const Principal& caller, const Json& request) {
  const TrialDraft draft = JOUST_TRY(DraftFor(store_, submissions_, caller, request));
  std::string id = draft.trial.id;
  JOUST_TRY(store_.Atomically([&]() -> Result<> {
    std::vector<Trial> running = JOUST_TRY(store_.trials().List(caller.name));
    if (caller.role != Role::kAdmin && running.size() >= kMostForOwner) {
      return Fail(
          Code::kUnsupported,
          "You have {} trials, which is the limit. Remove one with `joust trial delete ID`.",
          kMostForOwner);
    }
    std::erase_if(running, [](const Trial& each) { return each.state != TrialState::kRunning; });
    if (const auto same = std::ranges::find(running, draft.trial.digest, &Trial::digest);
        same != running.end()) {
      id = same->id;
      return {};
    }
    if (quota_ != nullptr) JOUST_TRY(quota_->Check(CallerOf(caller)));
    if (running.size() < kMaxRunningForOwner) return AddDraft(store_, draft);
    return Fail(Code::kBusy,
                "You have {} unfinished trials, which is the limit. Wait for one, or end one with "
                "`joust trial cancel {}`.",
                running.size(), running.back().id);
  }));
  if (quota_ != nullptr && id == draft.trial.id)
    quota_->Charge(CallerOf(caller), BytesToStore(draft));
  changed_();
  return Json{{"trial_id", id}, {"resumed", id != draft.trial.id}};
}

Result<Json> Trials::List(const Principal& caller) {
  JOUST_TRY(RequireRole(caller, Role::kDeveloper, "manage trials"));
  const auto owner = caller.role == Role::kAdmin ? std::nullopt : std::optional(caller.name);
  Json list = Json::array();
  for (const Trial& trial : JOUST_TRY(store_.trials().List(owner)))
    list.push_back(SummaryOf(trial));
  return list;
}

Result<Trial> Trials::Get(const Principal& caller, const std::string& id) {
  JOUST_TRY(RequireRole(caller, Role::kDeveloper, "manage trials"));
  Trial trial = JOUST_TRY(store_.trials().Get(id));
  if (Owns(caller, trial.owner)) return trial;
  return Fail(Code::kForbidden, "{} belongs to another developer. Ask them for its report.", id);
}

Result<Json> Trials::ReadStatus(const Principal& caller, const std::string& id) {
  const Trial trial = JOUST_TRY(Get(caller, id));
  Json status = SummaryOf(trial);
  status["progress"] = ProgressOf(trial.plan, JOUST_TRY(store_.trials().Parts(id)));
  status["vote_path"] = "/trial-votes/" + trial.invite;
  Json& logs = status["logs"] = Json::array();
  for (const auto& [time, level, text] : JOUST_TRY(store_.trials().ReadLog(id))) {
    logs.push_back(
        {{"timestamp", FormatTime(time)}, {"level", kLevelNames[level]}, {"entry", text}});
  }
  return status;
}

Result<Json> Trials::Report(const Principal& caller, const std::string& id) {
  TrialTextStore& texts = store_.trial_texts();
  TrialRecord record{JOUST_TRY(Get(caller, id))};
  record.parts = JOUST_TRY(store_.trials().Parts(id));
  record.verdicts = JOUST_TRY(texts.Verdicts(id));
  record.battles = JOUST_TRY(texts.Battles(id));
  record.screened = ScreenBattles(record.trial.plan, record.battles, screening_);
  record.log = JOUST_TRY(store_.trials().ReadLog(id));
  record.read = [&](size_t number) { return texts.Read(id, number, std::nullopt); };
  return ReportOn(record);
}

Result<Json> Trials::Replies(const Principal& caller, const std::string& id, size_t from) {
  const TrialPlan plan = JOUST_TRY(Get(caller, id)).plan;
  const size_t start = std::min(from, plan.conversations);
  const size_t end = std::min(start + kConversationsInPage, plan.conversations);
  Json page = Json::array();
  for (size_t number = start; number < end; ++number) {
    page.push_back(ShowSideBySide(plan, JOUST_TRY(store_.trial_texts().Read(id, number, {}))));
  }
  return Json{{"conversations", std::move(page)},
              {"total", plan.conversations},
              {"next", end < plan.conversations ? Json(end) : Json()}};
}

Result<Json> Trials::Comparisons(const Principal& caller, const std::string& id) {
  const TrialPlan plan = JOUST_TRY(Get(caller, id)).plan;
  Json verdicts = Json::array();
  for (const TrialVerdict& each : JOUST_TRY(store_.trial_texts().Verdicts(id))) {
    verdicts.push_back(
        AsVoteRecord(plan, each.conversation, each.a, each.b, VerdictOf(each.comparison)));
    verdicts.back()["log_odds"] = each.comparison.log_odds();
  }
  Json votes = Json::array();
  std::vector<TrialBattle> battles = JOUST_TRY(store_.trial_texts().Battles(id));
  ScreenBattles(plan, battles, screening_);
  for (const TrialBattle& each : battles) {
    if (!each.verdict || each.is_excluded()) continue;
    votes.push_back(AsVoteRecord(plan, each.conversation, each.a, each.b, *each.verdict));
    votes.back().update({{"judge", each.voter}, {"note", each.note}});
  }
  return Json{{"verdicts", std::move(verdicts)}, {"votes", std::move(votes)}};
}

Result<> Trials::Stop(const Trial& trial) {
  if (trial.state != TrialState::kRunning) return {};
  for (const TrialPart& part : JOUST_TRY(store_.trials().Parts(trial.id))) {
    JOUST_TRY(store_.jobs().Cancel(JobKind::kTrial, part.JobSubject(), Now()));
  }
  return store_.trials().End(trial.id, TrialState::kCancelled, Now());
}

Result<Json> Trials::Cancel(const Principal& caller, const std::string& id) {
  JOUST_TRY(store_.Atomically([&]() -> Result<> { return Stop(JOUST_TRY(Get(caller, id))); }));
  changed_();
  return Get(caller, id).transform(SummaryOf);
}

Result<Json> Trials::Delete(const Principal& caller, const std::string& id) {
  JOUST_TRY(store_.Atomically([&]() -> Result<> {
    JOUST_TRY(Stop(JOUST_TRY(Get(caller, id))));
    return store_.trials().Remove(id);
  }));
  changed_();
  return Json{{"trial_id", id}, {"state", "deleted"}};
}

}  // namespace joust::control
