#include "wire/chat.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "wire/field_json.h"

namespace joust::wire {
namespace {

// A name is repeated in every turn, so a long one would multiply the prompt.
constexpr size_t kMaxSpeakerNameBytes = 256;
// An id is stored whole. This has room for a signed token.
constexpr size_t kMaxIdBytes = 4096;

model::Message ReadHistoryMessage(Fields turn) {
  model::Message message;
  turn.Require("sender");
  turn.Require("message");
  turn.Read("sender", message.sender);
  turn.Read("message", message.text);
  // Applications keep members of their own in a message, which may have these names too.
  if (turn.Peek("is_system").is_boolean()) turn.Read("is_system", message.is_system);
  if (const Json& name = turn.Peek("name");
      name.is_string() && name.get_ref<const std::string&>().size() <= kMaxSpeakerNameBytes) {
    turn.Read("name", message.name);
  }
  turn.WarnOfUnread();
  return message;
}

// A message needs a name of its own only to be told from the others of its side.
void ClearUsualNames(model::Conversation& conversation) {
  const bool several_users = std::ranges::any_of(conversation.history, [&](const auto& message) {
    return !conversation.IsFromBot(message) && !message.name.empty() &&
           message.name != conversation.user_name;
  });
  for (model::Message& message : conversation.history) {
    const bool is_usual =
        conversation.IsFromBot(message) ? message.name == conversation.bot_name : !several_users;
    if (is_usual) message.name.clear();
  }
}

}  // namespace

bool CheckHistoryLength(Fields& fields, std::string_view key) {
  // Far beyond any context, and yet it bounds the work of reading and truncating.
  constexpr size_t kMaxMessages = 20'000;
  const size_t count = fields.Take(key).size();
  if (count <= kMaxMessages) return true;
  fields.Excess(key, fmt::format("has {} messages, and the limit is {}. Send only the newest.",
                                 count, kMaxMessages));
  return false;
}

model::Conversation ReadConversation(Fields& fields) {
  model::Conversation conversation;
  fields.Read("memory", conversation.memory);
  fields.Read("prompt", conversation.prompt);
  ReadNames(fields, conversation);
  fields.Require("chat_history");
  const Json& history = fields.Take("chat_history");
  if (!history.is_array()) {
    if (!history.is_null()) fields.Expected("chat_history", "a list of {sender, message}");
    return conversation;
  }
  if (!CheckHistoryLength(fields, "chat_history")) return conversation;
  for (size_t i = 0; i < history.size(); ++i) {
    conversation.history.push_back(
        ReadHistoryMessage(fields.Child(fmt::format("chat_history[{}]", i), history[i])));
  }
  ClearUsualNames(conversation);
  ReadContinuation(fields, conversation);
  return conversation;
}

void ReadContinuation(Fields& fields, model::Conversation& conversation) {
  bool& continues = conversation.continue_final_message;
  fields.Read("continue_final_message", continues);
  if (continues && conversation.history.empty()) {
    fields.Fault("continue_final_message", "needs a message to continue; add one.");
  }
  // vLLM's clients send the opposite beside it. Any other value is left for a warning.
  if (fields.Peek("add_generation_prompt") == !continues) fields.Take("add_generation_prompt");
}

void ReadNames(Fields& fields, model::Conversation& conversation) {
  ReadSpeakerName(fields, "bot_name", conversation.bot_name);
  ReadSpeakerName(fields, "user_name", conversation.user_name);
}

void ReadSpeakerName(Fields& fields, std::string_view key, std::string& name) {
  std::string given = name;
  fields.Read(key, given);
  if (given.size() > kMaxSpeakerNameBytes) {
    fields.Expected(key, fmt::format("at most {} bytes", kMaxSpeakerNameBytes));
  } else {
    name = std::move(given);
  }
}

void ReadId(Fields& fields, std::string_view key, std::string& id) {
  if (const Json& value = fields.Take(key); value.is_number_integer()) {
    id = DumpJson(value);
  } else {
    fields.ReadField({.key = key, .max = kMaxIdBytes, .is_amount = true}, id);
  }
}

model::Tags ReadTags(Fields& fields) {
  constexpr std::string_view kKey = "tags";
  // Some clients send a list or a text of their own here. It stays unread, and so gets a warning.
  if (const Json& any = fields.Peek(kKey); !any.is_object() && !any.is_null()) return {};
  const Json& given = fields.Take(kKey);
  if (given.is_null()) return {};
  if (given.size() > model::kMaxTags) {
    fields.Excess(kKey, fmt::format("has {} members, and the limit is {}. Send fewer.",
                                    given.size(), model::kMaxTags));
    return {};
  }
  model::Tags tags;
  for (const auto& [key, value] : given.get_ref<const Json::object_t&>()) {
    if (key.empty() || key.contains(':')) {
      fields.Fault(kKey,
                   fmt::format("has the key '{}'; give a name without a colon.", Excerpt(key)));
    } else if (value.is_structured()) {
      fields.Fault(kKey,
                   fmt::format("has a list or an object under '{}'; give a text.", Excerpt(key)));
    } else if (!value.is_null()) {
      const std::string text = value.is_string() ? value.get<std::string>() : DumpJson(value);
      if (key.size() > model::kMaxTagKeyBytes || text.size() > model::kMaxTagValueBytes) {
        fields.Excess(
            kKey,
            fmt::format("has too long a tag under '{}'. A key may have {} bytes, and a value {}.",
                        Excerpt(key), model::kMaxTagKeyBytes, model::kMaxTagValueBytes));
      }
      tags[key] = text;
    }
  }
  return tags;
}

Json ToJson(const model::Conversation& conversation) {
  return ToJson<model::Conversation>(conversation);
}

}  // namespace joust::wire
