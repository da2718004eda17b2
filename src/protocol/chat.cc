#include "protocol/chat.h"

#include <nlohmann/json.hpp>

namespace joust {

Conversation ReadConversation(Fields& fields) {
  Conversation conversation;
  fields.Read("memory", conversation.memory);
  fields.Read("prompt", conversation.prompt);
  // A name is repeated in every turn, so a long one would multiply the prompt.
  constexpr size_t kMaxNameBytes = 256;
  for (const auto& [key, name] : {std::pair("bot_name", &conversation.bot_name),
                                  std::pair("user_name", &conversation.user_name)}) {
    fields.Read(key, *name);
    if (name->size() > kMaxNameBytes) {
      fields.Expected(key, fmt::format("at most {} bytes", kMaxNameBytes));
    }
  }
  fields.Require("chat_history");
  const Json& history = fields.Take("chat_history");
  if (!history.is_array()) {
    if (!history.is_null()) fields.Expected("chat_history", "a list of {sender, message}");
    return conversation;
  }
  for (size_t i = 0; i < history.size(); ++i) {
    Fields turn = fields.Child(fmt::format("chat_history[{}]", i), history[i]);
    Message& message = conversation.history.emplace_back();
    turn.Require("sender");
    turn.Require("message");
    turn.Read("sender", message.sender);
    turn.Read("message", message.text);
  }
  return conversation;
}

Json ToJson(const Conversation& conversation) {
  Json history = Json::array();
  for (const Message& message : conversation.history) {
    history.push_back({{"sender", message.sender}, {"message", message.text}});
  }
  return {{"memory", conversation.memory},
          {"prompt", conversation.prompt},
          {"bot_name", conversation.bot_name},
          {"user_name", conversation.user_name},
          {"chat_history", std::move(history)}};
}

}  // namespace joust
