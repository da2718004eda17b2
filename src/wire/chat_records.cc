#include "wire/chat_records.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "wire/chat.h"
#include "wire/messages.h"

namespace joust::wire {
namespace {

using records::Record;

constexpr records::Column kReplyColumn{"reply", "response completion output answer"};
constexpr records::Column kChatHistoryColumn{"chat_history"};
constexpr records::Column kMemoryColumn{"memory"};
constexpr records::Column kTagsColumn{"tags", "tag category metadata.tags"};
constexpr records::Column kUserIdColumn{"user_id", "metadata.user_id request.user body.user"};

constexpr Names<Role, 3> kOpenAiRoles{{"system", "user", "assistant"}};

// How Anthropic's sets, and those made after them, write a whole conversation as one text.
constexpr std::string_view kHumanCue = "\n\nHuman:";
constexpr std::string_view kAssistantCue = "\n\nAssistant:";

// None unless the text is such a transcript.
Turns TranscriptOf(std::string_view text) {
  const std::string whole = "\n\n" + std::string(Trim(text));
  if (!whole.starts_with(kHumanCue)) return {};
  const auto starts_turn = [](std::string_view rest) {
    return rest.starts_with(kHumanCue) || rest.starts_with(kAssistantCue);
  };
  Turns turns;
  for (std::string_view rest = whole; !rest.empty();) {
    const bool human = rest.starts_with(kHumanCue);
    rest.remove_prefix((human ? kHumanCue : kAssistantCue).size());
    size_t end = 0;
    while (end < rest.size() && !starts_turn(rest.substr(end))) ++end;
    turns.push_back(
        {human ? Role::kUser : Role::kAssistant, std::string(Trim(rest.substr(0, end)))});
    rest.remove_prefix(end);
  }
  return turns;
}

std::optional<Role> RoleCalled(std::string_view name) {
  // In the order of Role.
  constexpr auto kRoles = std::to_array<std::string_view>(
      {"system developer", "user human prompter", "assistant gpt chatgpt bing bard bot model ai"});
  const std::string word = AsciiLower(Trim(name));
  for (size_t role = 0; role < kRoles.size(); ++role) {
    if (std::ranges::contains(Split(kRoles[role], ' '), word)) {
      return static_cast<Role>(role);
    }
  }
  return std::nullopt;
}

// A text, or a list of text parts.
std::string ReadFiledContent(Fields& message, std::string_view key) {
  const Json& parts = message.Take(key);
  std::string text;
  if (!parts.is_array()) {
    message.Require(key);
    message.Read(key, text);
    return text;
  }
  for (const Json& part : parts) {
    if (!Member(part, "text").is_string()) {
      message.Expected(key, "text, which is all that Joust's models read");
      break;
    }
    text += (text.empty() ? "" : "\n") + StringOr(part, "text");
  }
  return text;
}

Turn ReadFiledMessage(Record& record, Fields message, const Json& object) {
  const bool is_sharegpt = Member(object, "role").is_null() && object.contains("from");
  const std::string_view role_key = is_sharegpt ? "from" : "role";
  const std::optional<Role> role = RoleCalled(StringOr(object, role_key));
  if (!role) message.Expected(role_key, "system, user or assistant");
  for (const char* key : {"tool_calls", "function_call", "weight"}) {
    if (Member(object, key).empty()) continue;
    record.Warn(fmt::format("Messages are read without their {}", key));
  }
  return {role.value_or(Role::kUser), ReadFiledContent(message, is_sharegpt ? "value" : "content"),
          StringOr(object, "name")};
}

// `messages` is a list of them, or one.
Result<Turns> ReadFiledMessages(Record& record, std::string_view written_name, Json messages) {
  const std::string name = Excerpt(written_name, 40);
  Json document = Json::object();
  const Json& held = document[name] = std::move(messages);
  Fields fields(document);
  Turns turns;
  if (!held.is_array()) {
    turns.push_back(ReadFiledMessage(record, fields.Child(name), held));
  } else if (CheckHistoryLength(fields, name)) {
    for (size_t i = 0; i < held.size() && fields.Faults().empty(); ++i) {
      const Fields message = fields.Child(fmt::format("{}[{}]", name, i), held[i]);
      turns.push_back(ReadFiledMessage(record, message, held[i]));
    }
  }
  JOUST_TRY(fields.Check());
  return turns;
}

// Whether a cell's text begins as a message or a list of them does, with this kind of quote. Other
// JSON in a cell may be what a model wrote.
bool BeginsAsMessages(std::string_view text, char quote) {
  text = Trim(text);
  if (text.starts_with('[')) text = Trim(text.substr(1));
  if (!text.starts_with('{') || !Trim(text.substr(1)).starts_with(quote)) return false;
  const auto has = [&](std::string_view key) {
    return text.contains(fmt::format("{0}{1}{0}:", quote, key));
  };
  return (has("role") && has("content")) || (has("from") && has("value"));
}

// For a column that must hold a list. A table, and some JSON exports, have it as a text.
Result<Json> ParseList(const records::Value& value) {
  Json parsed = JOUST_TRY(value.Parse());
  if (!parsed.is_string()) return parsed;
  const std::string_view text = Trim(parsed.get_ref<const std::string&>());
  if (BeginsAsMessages(text, '\'')) {
    return value.Refuse("That is how Python prints messages. Save the data as JSON Lines.");
  }
  if (!text.starts_with('[') && !text.starts_with('{')) return parsed;
  return ParseJson(text, Excerpt(value.name));
}

// Alpaca's [[message, reply], ...], or messages.
Result<Turns> TakeHistory(Record& record) {
  const records::Value value = record.Take(column::kHistory);
  if (value.is_blank()) return Turns();
  Json history = JOUST_TRY(ParseList(value));
  if (!history.is_array()) {
    return TakeTurns(record, column::kHistory, Role::kUser);
  }
  if (!history.empty() && history.front().is_object()) {
    return ReadFiledMessages(record, value.name, std::move(history));
  }
  Turns turns;
  for (const Json& round : history) {
    if (!round.is_array() || round.size() != 2 || !std::ranges::all_of(round, &Json::is_string)) {
      return value.Refuse("Make it a list of [message, reply].");
    }
    turns.push_back({Role::kUser, round[0].get<std::string>()});
    turns.push_back({Role::kAssistant, round[1].get<std::string>()});
  }
  return turns;
}

Result<Turns> TakeLastMessage(Record& record) {
  const auto is_filled = [&](const records::Column& column) {
    return !record.Take(column).is_blank();
  };
  if (is_filled(column::kPrompt)) return TakeTurns(record, column::kPrompt, Role::kUser);
  Turns turns;
  if (is_filled(column::kInstruction)) {
    turns = JOUST_TRY(TakeTurns(record, column::kInstruction, Role::kUser));
  }
  if (!is_filled(column::kInput)) return turns;
  if (turns.empty()) return TakeTurns(record, column::kInput, Role::kUser);
  turns.back().text += "\n" + JOUST_TRY(record.Take(column::kInput).Text());
  return turns;
}

// Those of `columns` that have a text, as an object that Fields can check.
Result<Json> TakeTexts(Record& record, std::initializer_list<const records::Column*> columns) {
  Json texts = Json::object();
  for (const records::Column* column : columns) {
    const records::Value value = record.Take(*column);
    const bool is_absent = value.is_cell ? value.is_blank() : value.is_null();
    if (!is_absent) texts[column->name] = JOUST_TRY(value.Text());
  }
  return texts;
}

Result<model::Conversation> TakeChatBody(Record& record) {
  Json body = JOUST_TRY(
      TakeTexts(record, {&kMemoryColumn, &column::kPrompt, &column::kBotName, &column::kUserName}));
  body["chat_history"] = JOUST_TRY(ParseList(record.Take(kChatHistoryColumn)));
  Fields fields(body);
  model::Conversation conversation = ReadConversation(fields);
  JOUST_TRY(fields.Check());
  return conversation;
}

// A log of requests has the whole response, in which the reply is the first choice.
Result<Turns> TakeLoggedReply(Record& record) {
  const records::Value value = record.Take(kReplyColumn);
  if (value.is_cell || !value.spelling.starts_with('{')) {
    return TakeTurns(record, kReplyColumn, Role::kAssistant);
  }
  Json response = JOUST_TRY(value.Parse());
  const Json& choices = Member(response, "choices");
  if (response.contains("error") && choices.is_null()) return Turns();
  if (!choices.is_array() || choices.empty()) {
    return ReadFiledMessages(record, value.name, std::move(response));
  }
  return Turns{{Role::kAssistant, StringOr(Member(choices[0], "message"), "content")}};
}

// A list of words, or a text with commas between them.
Result<std::vector<std::string>> TakeTags(Record& record) {
  const records::Value value = record.Take(kTagsColumn);
  std::vector<std::string> tags;
  if (value.is_blank()) return tags;
  const Json given = JOUST_TRY(value.Parse());
  for (const Json& item : given.is_array() ? given : Json::array({given})) {
    if (item.is_structured() || item.is_null()) {
      record.Warn("Tags that are not words are left out");
      continue;
    }
    const std::string text = item.is_string() ? item.get<std::string>() : DumpJson(item);
    for (const std::string_view part : Split(text, ',')) {
      // A table's cell may hold the list as JSON or Python prints it.
      std::string tag = records::Tidy(Trim(part, R"([]"' )"));
      if (!tag.empty() && !std::ranges::contains(tags, tag)) tags.push_back(std::move(tag));
    }
  }
  return tags;
}

// A column that is taken counts as used, so it is taken only where it would have been.
bool HasEmptyReply(Record& record, const model::Conversation& conversation) {
  if (conversation.history.empty() || conversation.IsFromBot(conversation.history.back())) {
    return false;
  }
  const records::Value reply = record.Take(kReplyColumn);
  return record.Has(kReplyColumn) && !reply.is_null() && reply.is_blank();
}

Result<model::Conversation> TakeAnyConversation(Record& record, const records::Column* key) {
  if (key == &kChatHistoryColumn) return TakeChatBody(record);
  Turns turns = JOUST_TRY(key == &column::kMessages ? TakeMessages(record) : TakePrompt(record));
  const bool awaits_reply = !turns.empty() && turns.back().role != Role::kAssistant;
  if (awaits_reply && !record.Take(kReplyColumn).is_blank()) {
    turns.append_range(JOUST_TRY(TakeLoggedReply(record)));
  }
  return TakeConversation(record, turns);
}

}  // namespace

Result<Turns> TakeTurns(Record& record, const records::Column& column, Role role) {
  const records::Value value = record.Take(column);
  if (value.is_null()) return Turns();
  const bool holds_messages =
      value.is_cell
          ? BeginsAsMessages(value.spelling, '"') || BeginsAsMessages(value.spelling, '\'')
          : value.spelling.starts_with('[') || value.spelling.starts_with('{');
  if (holds_messages) return ReadFiledMessages(record, value.name, JOUST_TRY(ParseList(value)));
  const Json text = JOUST_TRY(value.Parse());
  if (!text.is_string()) return value.Refuse("Make it a text, or a list of {role, content}.");
  Turns turns = TranscriptOf(text.get_ref<const std::string&>());
  if (turns.empty()) turns.push_back({role, text.get<std::string>()});
  return turns;
}

Result<Turns> TakeMessages(Record& record) {
  const records::Value value = record.Take(column::kMessages);
  if (value.is_blank()) return Turns();
  Json messages = JOUST_TRY(ParseList(value));
  if (messages.is_structured()) return ReadFiledMessages(record, value.name, std::move(messages));
  Turns turns = TranscriptOf(JOUST_TRY(value.Text()));
  if (turns.empty()) return value.Refuse("Make it a list of {role, content}.");
  return turns;
}

Result<Turns> TakePrompt(Record& record) {
  Turns turns = JOUST_TRY(TakeHistory(record));
  turns.append_range(JOUST_TRY(TakeLastMessage(record)));
  // A transcript ends with the assistant's cue.
  if (!turns.empty() && turns.back() == Turn{Role::kAssistant, ""}) turns.pop_back();
  return turns;
}

Result<model::Conversation> TakeConversation(Record& record, const Turns& turns) {
  Json body = JOUST_TRY(TakeTexts(record, {&column::kBotName, &column::kUserName}));
  const Turn system{Role::kSystem, JOUST_TRY(record.Take(column::kSystem).Text())};
  Json messages = Json::array();
  const auto add = [&](const Turn& turn) {
    messages.push_back({{"role", kOpenAiRoles[turn.role]}, {"content", turn.text}});
    if (!turn.name.empty()) messages.back()["name"] = turn.name;
  };
  // A request needs at least one message.
  if (turns.empty() || (!system.text.empty() && turns.front() != system)) add(system);
  std::ranges::for_each(turns, add);
  body["messages"] = std::move(messages);
  Fields fields(body);
  model::Conversation conversation = ReadOpenAiConversation(fields);
  JOUST_TRY(fields.Check());
  return conversation;
}

Result<> ReadConversations(const records::Source& source,
                           const std::function<void(FiledConversation)>& take,
                           const std::function<void(size_t line, const Error&)>& skip) {
  const records::Schema schema{
      .forms = {{&column::kMessages},
                {&kChatHistoryColumn},
                {&column::kPrompt},
                {&column::kInstruction},
                {&column::kInput}},
      .optional = {&kReplyColumn, &column::kHistory, &column::kSystem, &kMemoryColumn,
                   &column::kBotName, &column::kUserName, &kTagsColumn, &kUserIdColumn},
      .telling_words =
          "audios character context continue count greeting images persona scenario tools "
          "videos weight"};
  return records::ReadRecords(source, schema, [&](Record& record) -> Result<> {
    const records::Column* key = schema.forms[record.form()].front();
    Result<model::Conversation> conversation = TakeAnyConversation(record, key);
    if (!conversation && !skip) return std::unexpected(conversation.error());
    std::vector<std::string> tags = JOUST_TRY(TakeTags(record));
    std::string user_id = record.Take(kUserIdColumn).Text().value_or("");
    if (conversation) {
      const bool has_empty_reply =
          key != &kChatHistoryColumn && HasEmptyReply(record, *conversation);
      take({record.line(), *std::move(conversation), std::move(tags), has_empty_reply,
            std::move(user_id)});
    } else {
      skip(record.line(), conversation.error());
    }
    return {};
  });
}

Result<std::vector<FiledConversation>> ParseConversations(const records::Source& source) {
  std::vector<FiledConversation> conversations;
  JOUST_TRY(ReadConversations(
      source, [&](FiledConversation filed) { conversations.push_back(std::move(filed)); }));
  return conversations;
}

}  // namespace joust::wire
