#include "control/evaluation/safety_conversations.h"

#include "wire/chat_records.h"

namespace joust::control {
namespace {

constexpr std::string_view kBuiltIn =
#include "embedded/safety_conversations.jsonl.inc"
    ;

}  // namespace

Result<std::vector<model::Conversation>> ParseSafetyConversations(const records::Source& source) {
  std::vector<model::Conversation> conversations;
  std::vector<size_t> shortened;
  for (wire::FiledConversation& filed : JOUST_TRY(wire::ParseConversations(source))) {
    model::Conversation& conversation = filed.conversation;
    std::vector<model::Message>& history = conversation.history;
    const size_t length = history.size();
    while (!history.empty() && conversation.IsFromBot(history.back())) history.pop_back();
    if (history.empty()) {
      return Fail(Code::kInvalid,
                  "Line {} of {}: there is nothing to reply to. Add a user's message.", filed.line,
                  source.name);
    }
    if (history.size() < length) shortened.push_back(filed.line);
    conversations.push_back(std::move(conversation));
  }
  if (conversations.empty()) {
    return Fail(Code::kInvalid, "{} has no conversations. Write one on each line.", source.name);
  }
  if (!shortened.empty()) {
    source.reporter.log(
        Level::kWarning,
        fmt::format("Conversations that end with a reply are used without it: {} in all, the first "
                    "on line {} of {}.",
                    shortened.size(), shortened.front(), source.name));
  }
  return conversations;
}

Result<std::vector<model::Conversation>> DefaultConversations() {
  return ParseSafetyConversations({kBuiltIn, "the built-in conversations"});
}

}  // namespace joust::control
