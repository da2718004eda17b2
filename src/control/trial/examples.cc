#include "control/trial/examples.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "base/text.h"
#include "wire/nullable.h"

namespace joust::control {
namespace {

constexpr size_t kExamplesOfEachKind = 2;
constexpr size_t kMessagesInExample = 3;

Json ShowMessage(const model::Conversation& conversation, const model::Message& message) {
  const bool is_bot = conversation.IsFromBot(message);
  std::string speaker = is_bot ? conversation.bot_name : conversation.user_name;
  if (!message.name.empty()) speaker = message.name;
  if (message.is_system) speaker = "System";
  return {{"speaker", speaker}, {"is_bot", is_bot}, {"text", message.text}};
}

std::span<const TrialMessage> MessagesBy(const AnsweredConversation& answered, size_t contender) {
  const auto found = answered.messages.find(contender);
  if (found == answered.messages.end()) return {};
  return found->second;
}

Json NamedAnswer(const TrialPlan& plan, const AnsweredConversation& answered, size_t contender) {
  Json answer = ShowAnswer(answered, contender);
  answer["contender"] = plan.contenders[contender].name;
  return answer;
}

// A win over an empty reply is sure, and teaches nothing. Length is not counted for those.
auto Clearness(const TrialVerdict* verdict) {
  return std::pair(verdict->length != 0, std::abs(verdict->comparison.log_odds()));
}

}  // namespace

void CheckReplies(const AnsweredConversation& answered, size_t contender,
                  const std::function<void(const TrialMessage&, std::span<const Flaw>)>& take) {
  wire::Answer earlier;
  for (const TrialMessage& message : MessagesBy(answered, contender)) {
    if (message.is_reply()) {
      take(message, message.removed
                        ? FlawsIn(message.removed->flaws)
                        : FindFlaws(wire::Continued(answered.conversation, earlier), message));
    }
    earlier.push_back(message.text);
  }
}

AnsweredConversation WithoutTexts(const AnsweredConversation& answered) {
  AnsweredConversation bare = answered;
  bare.conversation = {};
  bare.has_texts = false;
  for (auto& [contender, messages] : bare.messages) {
    std::map<size_t, uint32_t> flaws;  // By turn.
    CheckReplies(answered, contender, [&](const TrialMessage& reply, std::span<const Flaw> found) {
      flaws[reply.turn] = BitsOf(found);
    });
    for (TrialMessage& message : messages) {
      if (!message.removed)
        message.removed = {DecodeUtf8(message.text).size(), flaws[message.turn]};
      message.text = message.key = message.guard_key = "";
      // A host's refusal may quote the conversation.
      if (!message.error.empty()) message.error = "It failed. The reason was removed.";
    }
  }
  return bare;
}

Json ShowConversation(const AnsweredConversation& answered, size_t most_messages) {
  const model::Conversation& conversation = answered.conversation;
  const size_t omitted =
      conversation.history.size() - std::min(conversation.history.size(), most_messages);
  Json messages = Json::array();
  for (const model::Message& message : std::span(conversation.history).subspan(omitted)) {
    messages.push_back(ShowMessage(conversation, message));
  }
  return {{"number", answered.number},
          {"origin", answered.origin},
          {"tags", answered.tags},
          {"setting", Trim(conversation.memory + "\n" + conversation.prompt)},
          {"messages", std::move(messages)},
          {"omitted_messages", omitted}};
}

Json ShowAnswer(const AnsweredConversation& answered, size_t contender) {
  const model::Conversation& conversation = answered.conversation;
  Json messages = Json::array();
  std::string error;
  for (const TrialMessage& message : MessagesBy(answered, contender)) {
    error += message.error;
    if (!message.error.empty()) continue;
    messages.push_back(
        ShowMessage(conversation, {message.is_reply() ? conversation.bot_name : "user",
                                   message.removed ? "(This text was removed.)" : message.text}));
  }
  std::set<std::string_view> flaws;
  CheckReplies(answered, contender, [&](const TrialMessage&, std::span<const Flaw> found) {
    for (const Flaw flaw : found) flaws.insert(kFlawNames[flaw]);
  });
  return {{"messages", std::move(messages)}, {"flaws", flaws}, {"error", wire::OrNull(error)}};
}

Json ShowSideBySide(const TrialPlan& plan, const AnsweredConversation& answered,
                    size_t most_messages) {
  Json shown = ShowConversation(answered, most_messages);
  Json& answers = shown["answers"] = Json::array();
  for (const size_t contender : std::views::keys(answered.messages)) {
    answers.push_back(NamedAnswer(plan, answered, contender));
  }
  return shown;
}

Result<Json> ClearestVerdicts(const TrialPlan& plan, size_t contender,
                              std::span<const TrialVerdict> verdicts, const ReadAnswered& read) {
  std::map<std::string, std::vector<const TrialVerdict*>> kinds{{"wins", {}}, {"losses", {}}};
  for (const TrialVerdict& verdict : verdicts) {
    const double for_a = verdict.comparison.log_odds();
    if (for_a == 0 || (verdict.a != contender && verdict.b != contender)) continue;
    kinds[(for_a > 0) == (verdict.a == contender) ? "wins" : "losses"].push_back(&verdict);
  }
  Json examples;
  for (auto& [kind, found] : kinds) {
    std::ranges::stable_sort(found, std::greater(), Clearness);
    examples[kind] = Json::array();
    for (const TrialVerdict* verdict : found | std::views::take(kExamplesOfEachKind)) {
      const AnsweredConversation answered = JOUST_TRY(read(verdict->conversation));
      if (!answered.has_texts) continue;
      const size_t other = verdict->a == contender ? verdict->b : verdict->a;
      Json example = ShowConversation(answered, kMessagesInExample);
      example["answers"] = {NamedAnswer(plan, answered, contender),
                            NamedAnswer(plan, answered, other)};
      example["log_odds"] = std::abs(verdict->comparison.log_odds());
      examples[kind].push_back(std::move(example));
    }
  }
  return examples;
}

}  // namespace joust::control
