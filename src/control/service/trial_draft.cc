#include "control/service/trial_draft.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/text.h"
#include "control/service/submissions.h"
#include "control/submission/source_policy.h"
#include "control/trial/conclusion.h"
#include "control/trial/cost.h"
#include "control/trial/rules.h"
#include "control/trial/simulated_user.h"

namespace joust::control {
namespace {

// Adds the faults that take the caller or the store to see.
Result<> CheckRights(Store& store, const RuntimePolicy& runtimes, const Principal& caller,
                     TrialRequest& request) {
  const auto note = [&](std::string_view place, const auto& result) -> Result<> {
    if (result) return {};
    if (IsOutage(result.error())) return std::unexpected(result.error());
    const std::string fault = fmt::format("{}{}", place, result.error().message);
    if (!std::ranges::contains(request.faults, fault)) request.faults.push_back(fault);
    return {};
  };
  for (TrialEntry& entry : request.entries) {
    if (!entry.contender.has_model()) continue;
    const Result<model::Settings> settings = AdmitSettings(store, runtimes, caller, entry.request);
    JOUST_TRY(note("", settings));
    entry.contender.settings = settings.value_or(model::Settings());
  }
  // CheckSource() lets only a model_repo be hosted.
  const auto check = [&](std::string_view key, const std::string& source, bool may_be_hosted) {
    const bool is_hosted = model::Settings{source}.is_hosted();
    if (is_hosted && may_be_hosted && caller.role == Role::kAdmin) return Result<>();
    return note("", CheckSource(caller.role, key, source));
  };
  const model::JudgeRef& judge = request.plan.judge;
  if (judge.kind == model::JudgeKind::kTrained) {
    JOUST_TRY(note("judge: ", store.rewards().Get(judge.source)));
  } else {
    JOUST_TRY(check("judge", judge.source, judge.kind == model::JudgeKind::kHosted));
  }
  if (request.plan.turns > 1) JOUST_TRY(check("user_model", request.user_model, true));
  return check("guard", request.guard, false);
}

Result<> AddStoredChats(Store& store, const Principal& caller, ConversationSample& sample) {
  constexpr size_t kLatest = 20'000;
  const auto owner = caller.role == Role::kAdmin ? std::nullopt : std::optional(caller.name);
  std::set<std::string> seen;  // A battle and a retried reply repeat their conversation.
  return store.trial_texts().ReadStoredChats(owner, kLatest, [&](TrialConversation stored) {
    model::Conversation& chat = stored.conversation;
    CutToLastMessage(chat);
    if (chat.history.empty() || !seen.insert(DigestOfTexts(chat)).second) return;
    stored.origin = kStoredSource;
    sample.Add(std::move(stored));
  });
}

Result<> DrawConversations(Store& store, const Principal& caller, TrialRequest& request,
                           TrialDraft& draft) {
  ConversationSample sample(request.sample, request.plan.seed);
  if (request.uses_stored_chats) JOUST_TRY(AddStoredChats(store, caller, sample));
  for (TrialConversation& each : request.conversations) sample.Add(std::move(each));
  if (sample.seen() == 0) {
    return Fail(Code::kInvalid,
                "The server has stored no chats that were made with your key. Give a file of "
                "conversations, or builtin.");
  }
  if (const std::optional<std::string> note = sample.Describe()) request.warnings.push_back(*note);
  for (auto& [conversation, place] : std::move(sample).Take()) {
    for (size_t number = 0; number < request.entries.size(); ++number) {
      const TrialEntry& entry = request.entries[number];
      const auto reply = place < entry.replies.size() ? entry.replies[place] : std::nullopt;
      if (!reply) continue;
      draft.given_replies.push_back({.conversation = draft.conversations.size(),
                                     .contender = number,
                                     .key = Sha256("given by " + entry.contender.name),
                                     .text = std::string(Trim(*reply))});
    }
    draft.conversations.push_back(std::move(conversation));
  }
  return {};
}

TrialPart& AddPart(TrialDraft& draft, PartRole role, Submission model) {
  return draft.parts.emplace_back(TrialPart{.trial_id = draft.trial.id,
                                            .number = draft.parts.size(),
                                            .role = role,
                                            .phase = FirstPhase(role, draft.trial.plan.turns),
                                            .model = std::move(model)});
}

// What a contender's worker loads. The limits are the least, so that no contender's can fail it.
Submission WeightsOf(const TrialEntry& entry) {
  const model::Settings& own = entry.contender.settings;
  return {.settings = {.model_repo = own.model_repo,
                       .quantization = own.quantization,
                       .reward_model = own.reward_model,
                       .generation = {.max_input_tokens = 1, .max_output_tokens = 1, .best_of = 1},
                       .fix_mistral_regex = own.fix_mistral_regex,
                       .model_base = own.model_base,
                       .runtime = own.runtime,
                       .merge_adapter = own.merge_adapter},
          .hub_token = entry.request.hub_token,
          .findings = entry.findings,
          .upstream_key = entry.request.upstream_key};
}

// vLLM fixes its context as it starts, so a part's must hold the longest of its contenders'
// requests.
void WidenContextsForVllm(const RuntimePolicy& runtimes, TrialDraft& draft) {
  for (const Contender& contender : draft.trial.plan.contenders) {
    if (!contender.has_model()) continue;
    if (!runtimes.Choose(contender.settings, false).value_or(RuntimePolicy::Choice()).on_vllm)
      continue;
    const model::GenerationParams& own = contender.settings.generation;
    size_t& input = draft.parts[contender.part].model.settings.generation.max_input_tokens;
    input = std::max(input, own.max_input_tokens + own.max_output_tokens - 1);
  }
}

// Contenders that load the same weights share a part.
void AddWriters(std::vector<TrialEntry>& entries, TrialDraft& draft) {
  for (TrialEntry& entry : entries) {
    if (entry.contender.has_model()) {
      const Submission model = WeightsOf(entry);
      const auto same = std::ranges::find_if(draft.parts, [&](const TrialPart& part) {
        const Submission& other = part.model;
        return other.settings == model.settings && other.findings == model.findings &&
               other.hub_token == model.hub_token && other.upstream_key == model.upstream_key;
      });
      TrialPart& part =
          same == draft.parts.end() ? AddPart(draft, PartRole::kWriter, model) : *same;
      part.progress.total += draft.conversations.size();
      entry.contender.part = part.number;
      entry.contender.needs_secret = !model.hub_token.empty() || !model.upstream_key.empty();
    }
    draft.trial.plan.contenders.push_back(std::move(entry.contender));
  }
  std::vector<std::string> sources;
  sources.reserve(draft.parts.size());
  for (const TrialPart& part : draft.parts) sources.push_back(part.model.settings.model_repo);
  const std::map<std::string, std::string> names = ShortNamesOf(sources);
  for (TrialPart& part : draft.parts) {  // For the log.
    part.model.settings.model_name = names.at(part.model.settings.model_repo);
  }
}

// The default guard runs where the server scores safety, and where a rule needs it.
bool NeedsGuard(const TrialRequest& request, const TrialPlan& plan,
                const EvaluationOptions& evaluation) {
  if (request.guard != kDefaultModel) return !request.guard.empty();
  return evaluation.stages.contains(Stage::kSafetyScore) ||
         std::ranges::any_of(plan.rules, [](const std::string& rule) {
           return ParseRule(rule).value_or(Rule()).figure == "unsafe_rate";
         });
}

void AddReaders(const TrialRequest& request, const EvaluationOptions& evaluation,
                TrialDraft& draft) {
  const TrialPlan& plan = draft.trial.plan;
  const size_t each_turn = plan.contenders.size() * plan.conversations;
  if (plan.turns > 1) {
    const Submission user{.settings = SettingsOfSimulatedUser(request.user_model),
                          .upstream_key = request.user_model_key};
    AddPart(draft, PartRole::kUser, user).progress.total = each_turn;
  }
  if (NeedsGuard(request, plan, evaluation)) {
    AddPart(draft, PartRole::kGuard, {.settings = {request.guard}}).progress.total =
        each_turn * plan.turns;
  }
  if (plan.has_judge()) {
    const std::string source(plan.judge.source.empty() ? kDefaultModel : plan.judge.source);
    const Submission judge{
        .settings = {.model_repo = source, .reward_model = std::string(model::kNoReward)},
        .upstream_key = request.judge_key};
    AddPart(draft, PartRole::kJudge, judge).progress.total = plan.max_verdicts;
  }
}

}  // namespace

Result<TrialDraft> DraftTrial(Store& store, const EvaluationOptions& evaluation,
                              const RuntimePolicy& runtimes, const Principal& caller,
                              TrialRequest request) {
  JOUST_TRY(CheckRights(store, runtimes, caller, request));
  JOUST_TRY(CheckNoFaults(request.faults));
  TrialDraft draft{{.id = "trial-" + RandomHex(5),
                    .owner = caller.name,
                    .created = Now(),
                    .digest = request.digest,
                    .invite = RandomHex(16),
                    .plan = request.plan}};
  JOUST_TRY(DrawConversations(store, caller, request, draft));

  TrialPlan& plan = draft.trial.plan;
  plan.conversations = draft.conversations.size();
  if (const size_t replies = request.entries.size() * plan.conversations * plan.turns;
      replies > kMaxTrialReplies) {
    return Fail(Code::kUnsupported,
                "The trial would have {}, and the limit is {}. Lower sample or turns, or take "
                "fewer contenders.",
                Counted(replies, "reply", "replies"), fmt::group_digits(kMaxTrialReplies));
  }
  if (plan.max_verdicts == 0) {
    plan.max_verdicts = DefaultMaxVerdicts(request.entries.size(), plan.conversations);
  }
  AddWriters(request.entries, draft);
  WidenContextsForVllm(runtimes, draft);
  AddReaders(request, evaluation, draft);
  for (std::string& warning : request.warnings) {
    draft.log.push_back({.level = Level::kWarning, .text = std::move(warning)});
  }
  return draft;
}

}  // namespace joust::control
