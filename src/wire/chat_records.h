// Conversations as files have them: OpenAI's messages, ShareGPT, Alpaca, Anthropic's transcripts, a
// prompt with its reply, and Chaiverse's chat body.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/records/reader.h"
#include "model/conversation.h"

namespace joust::wire {

// The columns that the functions below take, for the schemas of records that hold a conversation.
namespace column {
inline constexpr records::Column kMessages{
    "messages", "conversations conversation input.messages request.messages body.messages"};
inline constexpr records::Column kPrompt{"prompt", "question query"};
inline constexpr records::Column kInstruction{"instruction"};
inline constexpr records::Column kInput{"input"};
inline constexpr records::Column kHistory{"history"};
inline constexpr records::Column kSystem{"system", "system_prompt"};
inline constexpr records::Column kBotName{"bot_name"};
inline constexpr records::Column kUserName{"user_name"};
}  // namespace column

enum class Role : uint8_t { kSystem, kUser, kAssistant };

struct Turn {
  Role role = Role::kUser;
  std::string text;
  std::string name;  // The speaker's, if the file gives it.

  bool operator==(const Turn&) const = default;
};

using Turns = std::vector<Turn>;

// A list of messages or a single one, each {role, content} or {from, value}; or a text with
// "Human:" and "Assistant:" paragraphs. Any other text is one turn of `role`, and null is none.
// A cell may hold the messages as JSON.
Result<Turns> TakeTurns(records::Record& record, const records::Column& column, Role role);

// The column `messages`, in which a plain text is an error.
Result<Turns> TakeMessages(records::Record& record);

// `history`, and then `prompt`, or `instruction` with its `input`, or `input` alone.
Result<Turns> TakePrompt(records::Record& record);

// The turns, with the record's `system`, `bot_name` and `user_name`. They mean what they would as
// the messages of a request.
Result<model::Conversation> TakeConversation(records::Record& record, const Turns& turns);

struct FiledConversation {
  size_t line = 0;
  model::Conversation conversation;  // Whole, so it may end with a reply.
  std::vector<std::string> tags;
  bool has_empty_reply = false;  // Its column `reply` is an empty text, which is not added.
  std::string user_id;
};

// A file with a conversation in each record. The first form holds only one at a time. If it is
// given `skip`, that hears of each record that is no conversation of texts, such as one with a
// tool's message, and the reading goes on.
Result<> ReadConversations(const records::Source& source,
                           const std::function<void(FiledConversation)>& take,
                           const std::function<void(size_t line, const Error&)>& skip = {});
Result<std::vector<FiledConversation>> ParseConversations(const records::Source& source);

}  // namespace joust::wire
