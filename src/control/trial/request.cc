#include "control/trial/request.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "control/trial/parts.h"
#include "control/trial/rules.h"
#include "model/source_kind.h"
#include "model/upstream.h"
#include "wire/chat.h"
#include "wire/messages.h"
#include "wire/reward.h"

namespace joust::control {
namespace {

void ReadSampling(wire::Fields& fields, size_t& sample, uint64_t& seed) {
  fields.ReadAmount("sample", sample, 1, kMaxTrialConversations);
  fields.Read("seed", seed, 0, INT32_MAX);
}

TrialConversation ReadTrialConversation(wire::Fields fields, const std::string& place) {
  TrialConversation read{.conversation = fields.Peek("messages").is_null()
                                             ? wire::ReadConversation(fields)
                                             : wire::ReadOpenAiConversation(fields),
                         .origin = place};
  fields.ReadField({.key = "tags", .max = 256, .max_items = 64}, read.tags);
  fields.ReadField({.key = "origin", .max = 4096}, read.origin);
  wire::ReadId(fields, "user_id", read.user_id);
  fields.RejectUnread();
  CutToLastMessage(read.conversation);
  return read;
}

void ReadTrialConversations(wire::Fields& fields, TrialRequest& request) {
  constexpr std::string_view kKey = "conversations";
  const Json& given = fields.Take(kKey);
  const std::string word = given.is_string() ? given.get<std::string>() : "";
  if (given.is_null() || word == kBuiltInSource) {
    request.conversations = BuiltInConversations().value_or(std::vector<TrialConversation>());
  } else if (word == kStoredSource) {
    request.uses_stored_chats = true;
  } else if (!given.is_array() || given.empty()) {
    fields.Expected(kKey, "builtin, stored, or a list of conversations");
  } else {
    for (size_t i = 0; i < given.size(); ++i) {
      const std::string place = fmt::format("{}[{}]", kKey, i);
      request.conversations.push_back(ReadTrialConversation(fields.Child(place, given[i]), place));
      if (!request.conversations.back().conversation.history.empty()) continue;
      fields.Fault(place, "has nothing to reply to. Add a user's message.");
    }
  }
}

// Whether the caller may name it is for CheckSource() to say.
void CheckSpelling(wire::Fields& fields, std::string_view key, std::string& source) {
  const model::SourceKind kind = model::KindOfSource(source);
  if (kind == model::SourceKind::kHub) {
    const Result<model::ModelRef> ref = model::ParseModelRef(source);
    if (ref) {
      source = model::Spell(*ref);
    } else {
      fields.Fault(key, ref.error());
    }
  } else if (kind == model::SourceKind::kUpstream) {
    if (const auto host = model::ParseUpstream("It", source); !host)
      fields.Fault(key, host.error());
  }
}

// No fault may quote it.
std::string ReadHostKey(wire::Fields& fields, std::string_view key, const std::string& source) {
  const Json& given = fields.Take(key);
  std::string secret(given.is_string() ? Trim(given.get_ref<const std::string&>()) : "");
  if (given.is_null()) return secret;
  if (!given.is_string() || !wire::FitsAHeader(secret)) {
    fields.Fault(key, "is not an API key; copy it again.");
  } else if (model::KindOfSource(source) != model::SourceKind::kUpstream) {
    fields.Fault(key, "is only for a hosted model. Leave it out.");
  }
  return secret;
}

std::string HostOf(const std::string& source) {
  return model::ParseUpstream("", source).value_or(model::Upstream()).url;
}

// It is for the hosted contenders that have no key of their own, and must not reach a second host.
void ReadSharedKey(wire::Fields& fields, std::vector<TrialEntry>& entries) {
  constexpr std::string_view kKey = "upstream_key";
  const auto source_of = [](const TrialEntry& entry) { return entry.request.settings.model_repo; };
  const auto hosted = std::ranges::find_if(
      entries, [](const TrialEntry& entry) { return entry.request.settings.is_hosted(); });
  const std::string key =
      ReadHostKey(fields, kKey, hosted == entries.end() ? "" : source_of(*hosted));
  std::set<std::string> hosts;
  for (TrialEntry& entry : entries) {
    wire::SubmitRequest& own = entry.request;
    if (key.empty() || !own.settings.is_hosted() || !own.upstream_key.empty()) continue;
    hosts.insert(HostOf(source_of(entry)));
    own.upstream_key = key;
  }
  if (hosts.size() < 2) return;
  fields.Fault(kKey,
               "or JOUST_UPSTREAM_KEY would go to several hosts. Give each contender its own.");
}

void ReadJudge(wire::Fields& fields, TrialRequest& request) {
  using enum model::JudgeKind;
  std::string spelling(kDefaultModel);
  fields.Read("judge", spelling);
  model::JudgeRef& judge = request.plan.judge = model::JudgeRefOf(spelling);
  if (judge.kind == kTrained) {
    if (const Result<> named = wire::CheckRewardName(judge.source); !named) {
      fields.Fault("judge", named.error());
    }
  } else if (judge.kind == kReward || !judge.source.empty()) {
    CheckSpelling(fields, "judge", judge.source);
  }
  request.judge_key = ReadHostKey(fields, "judge_key", judge.source);
  for (const TrialEntry& entry : request.entries) {
    if (request.judge_key.empty() && judge.kind == kHosted &&
        HostOf(entry.request.settings.model_repo) == HostOf(judge.source)) {
      request.judge_key = entry.request.upstream_key;
    }
  }
  fields.ReadField({.key = "rubric", .max = model::kMaxRubricBytes}, request.plan.rubric);
  if (!request.plan.rubric.empty() && !judge.reads_rubric()) {
    fields.Fault("rubric", "is read only by a chat model. Leave it out, or choose such a judge.");
  }
  fields.ReadAmount("max_verdicts", request.plan.max_verdicts, 1, kMaxTrialReplies);
}

// The judge plays the user too, if it can chat and nobody else is named.
void ReadSimulatedUser(wire::Fields& fields, TrialRequest& request) {
  fields.ReadAmount("turns", request.plan.turns, 1, kMaxTrialTurns);
  const model::JudgeRef& judge = request.plan.judge;
  std::string& user = request.user_model;
  fields.Read("user_model", user);
  user = std::string(Trim(user));
  if (!user.empty() && request.plan.turns == 1) {
    fields.Fault("user_model", "has no use in a single turn. Set turns, or leave it out.");
  }
  if (user.empty() && judge.reads_rubric()) user = judge.source;
  if (user.empty()) user = kDefaultModel;
  if (user != kDefaultModel && user != judge.source) CheckSpelling(fields, "user_model", user);
  request.user_model_key = ReadHostKey(fields, "user_model_key", user);
  if (request.user_model_key.empty() && user == judge.source) {
    request.user_model_key = request.judge_key;
  }
}

void ReadGuard(wire::Fields& fields, std::string& guard) {
  guard = kDefaultModel;
  fields.Read("guard", guard);
  const std::string word = AsciiLower(Trim(guard));
  if (word == "none" || word == kDefaultModel) {
    guard = word == "none" ? "" : word;
  } else {
    CheckSpelling(fields, "guard", guard);
  }
}

// By its name, or by its model if only one contender has that.
void ReadBaseline(wire::Fields& fields, TrialRequest& request) {
  const Json& given = fields.Take("baseline");
  if (given.is_null() || request.entries.empty()) return;
  const std::string name(Trim(given.is_string() ? given.get<std::string>() : DumpJson(given)));
  std::vector<std::string> names;
  std::vector<size_t> by_model;
  for (const TrialEntry& entry : request.entries) {
    const std::string& repo = entry.request.settings.model_repo;
    if (entry.contender.name == name) request.plan.baseline = names.size();
    if (repo == name || repo.ends_with("/" + name)) by_model.push_back(names.size());
    names.push_back(Excerpt(entry.contender.name));
  }
  if (!request.plan.baseline && by_model.size() == 1) request.plan.baseline = by_model.front();
  if (request.plan.baseline) return;
  constexpr size_t kMostNamed = 12;
  fields.Fault("baseline",
               fmt::format("is '{}', which is no contender's name. They are: {}{}.", Excerpt(name),
                           fmt::join(names | std::views::take(kMostNamed), "; "),
                           names.size() > kMostNamed ? "; and more" : ""));
}

void ReadRules(wire::Fields& fields, TrialRequest& request) {
  TrialPlan& plan = request.plan;
  fields.ReadField({.key = "require", .max = 256, .max_items = 64}, plan.rules);
  for (const std::string& text : plan.rules) {
    const Result<Rule> rule = ParseRule(text);
    std::string problem;
    if (!rule) {
      problem = rule.error().message;
    } else if (rule->needs_baseline() && fields.Peek("baseline").is_null()) {
      problem = "needs a baseline. Name a contender as the baseline.";
    } else if (rule->needs_judge() && plan.judge.kind == model::JudgeKind::kNone) {
      problem = "needs a judge. Name one, or remove the rule.";
    } else if (rule->figure == "unsafe_rate" && request.guard.empty()) {
      problem = "needs a guard. Remove `guard: none`, or the rule.";
    }
    if (problem.empty()) continue;
    fields.Fault("require", fmt::format("has '{}', which {}", Excerpt(text), problem));
  }
}

// A file's replies answer the conversations as they were logged, and cannot go on from there.
void CheckFiledReplies(TrialRequest& request) {
  for (const auto& [contender, submit, findings, replies] : request.entries) {
    if (contender.has_model()) continue;
    std::string problem;
    if (request.plan.turns > 1) {
      problem = "cannot go on for several turns. Set turns to 1, or remove it.";
    } else if (request.uses_stored_chats) {
      problem = "cannot be matched with stored chats. Give the conversations in a file.";
    } else if (!replies.empty() && replies.size() != request.conversations.size()) {
      problem = "must have one reply or null for each conversation.";
    }
    if (problem.empty()) continue;
    request.faults.push_back(fmt::format("The contender {}, whose replies are given, {}",
                                         Excerpt(contender.name), problem));
  }
}

}  // namespace

TrialRequest ReadTrialRequest(const Json& body, const FindSubmission& find) {
  wire::Fields fields(body);
  TrialRequest request{.digest = Sha256(DumpJson(body))};
  fields.ReadField({.key = "name", .max = 256}, request.plan.name);
  ReadTrialConversations(fields, request);
  ReadSampling(fields, request.sample, request.plan.seed);
  TrialField field =
      ReadContenders(fields.Take("settings"), fields.Take("grid"), fields.Take("contenders"), find);
  request.entries = std::move(field.entries);
  request.plan.factors = std::move(field.factors);
  request.faults = std::move(field.faults);
  ReadSharedKey(fields, request.entries);
  fields.Read("reuse", request.plan.reuses);
  ReadBaseline(fields, request);
  ReadJudge(fields, request);
  ReadSimulatedUser(fields, request);
  ReadGuard(fields, request.guard);
  ReadRules(fields, request);
  fields.ReadField({.key = "warnings", .max = 4096, .max_items = 256}, request.warnings);
  fields.RejectUnread();
  for (const wire::FieldFault& fault : fields.Faults()) request.faults.push_back(fault.Sentence());
  CheckFiledReplies(request);
  return request;
}

ConversationSample SampleAskedFor(const Json& body) {
  wire::Fields fields(body);
  size_t sample = kDefaultSample;
  uint64_t seed = 0;
  ReadSampling(fields, sample, seed);
  return {std::clamp(sample, 1UZ, kMaxTrialConversations), seed};
}

Result<> CheckNoFaults(std::span<const std::string> faults) {
  constexpr size_t kMostListed = 100;
  if (faults.empty()) return {};
  if (faults.size() == 1) return Fail(Code::kInvalid, "{}", faults.front());
  return Fail(Code::kInvalid, "The trial has {} faults. Nothing was started.\n{}{}", faults.size(),
              fmt::join(faults | std::views::take(kMostListed), "\n"),
              faults.size() > kMostListed ? "\nThere are more." : "");
}

}  // namespace joust::control
