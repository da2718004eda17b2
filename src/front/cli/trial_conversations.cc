#include "front/cli/trial_conversations.h"

#include <algorithm>
#include <deque>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "control/trial/conclusion.h"
#include "wire/character.h"
#include "wire/chat_records.h"

namespace joust::front {
namespace {

// A card has no user's message, so each of these is put after its greeting.
constexpr auto kOpeningMessages = std::to_array<const char*>(
    {"Hello! Who are you?", "What is this place?", "Tell me something that nobody knows about you.",
     "I have had a terrible day.", "*looks around nervously* Did you hear that?",
     "I need your help with something.", "I am not sure that I trust you.", "What shall we do now?",
     "Tell me a story from your past.", "I have to leave soon."});

// A card may be JSON, as a log may. It is one object, with a member that only cards have.
bool IsCharacterCard(const Path& path, std::string_view bytes) {
  const std::string extension = AsciiLower(path.extension().native());
  if (extension == ".png" || extension == ".yaml" || extension == ".yml") return true;
  if (extension != ".json") return false;
  std::vector<std::string> warnings;
  const Json card =
      wire::UnpackCharacterFile(bytes, "", wire::CardSyntax::kJson, warnings).value_or(Json());
  return std::ranges::any_of(
      std::array{"spec", "first_mes", "first_message", "greeting", "char_name", "bot_label"},
      [&](const char* key) { return card.contains(key); });
}

Result<> AddCharacter(const Path& path, std::string_view bytes, const Reporter& reporter,
                      control::ConversationSample& sample) {
  const std::string name = path.filename();
  const std::string user = model::Conversation().user_name;
  const wire::Character character =
      JOUST_TRY(wire::ParseCharacter(bytes, {.file_name = name, .user_name = user}));
  for (const std::string& warning : character.warnings) reporter.log(Level::kWarning, warning);
  for (const char* opening : kOpeningMessages) {
    model::Conversation chat{character.memory, character.prompt, character.name, user};
    if (!character.greeting.empty()) chat.history.push_back({character.name, character.greeting});
    chat.history.push_back({"user", opening});
    sample.Add({std::move(chat), {character.name}, name});
  }
  return {};
}

Result<> AddLog(const records::Source& source, control::ConversationSample& sample) {
  constexpr size_t kMostTags = 64;
  constexpr size_t kLongestTag = 256;
  const std::string name = Path(source.name).filename();
  return ReadLogLeniently(source, [&](wire::FiledConversation filed) {
    control::CutToLastMessage(filed.conversation);
    filed.tags.resize(std::min(filed.tags.size(), kMostTags));
    for (std::string& tag : filed.tags) tag.resize(Head(tag, kLongestTag).size());
    sample.Add({.conversation = std::move(filed.conversation),
                .tags = std::move(filed.tags),
                .origin = fmt::format("{}:{}", name, filed.line),
                .user_id = std::move(filed.user_id)});
  });
}

}  // namespace

Result<> ReadLogLeniently(const records::Source& source,
                          const std::function<void(wire::FiledConversation)>& take) {
  size_t taken = 0;
  size_t skipped = 0;
  std::string first;
  const auto skip = [&](size_t line, const Error& cause) {
    if (skipped++ == 0) first = fmt::format("Line {} of {}: {}", line, source.name, cause.message);
  };
  const auto take_if_usable = [&](wire::FiledConversation filed) {
    model::Conversation asked = filed.conversation;
    control::CutToLastMessage(asked);
    if (asked.history.empty()) {
      skip(filed.line, {.message = "there is nothing to reply to. Add a user's message."});
      return;
    }
    ++taken;
    take(std::move(filed));
  };
  JOUST_TRY(wire::ReadConversations(source, take_if_usable, skip));
  if (skipped > taken) return Fail(Code::kInvalid, "{}", first);
  if (taken == 0) {
    return Fail(Code::kInvalid, "{} has no conversations. Write one on each line.", source.name);
  }
  if (skipped > 0) {
    source.reporter.log(Level::kWarning,
                        fmt::format("{} cannot be used, of {}. The first is this. {}",
                                    control::Counted(skipped, "record"), taken + skipped, first));
  }
  return {};
}

Result<> AddConversationsOf(const Path& path, const std::vector<std::string>& columns,
                            const Reporter& reporter, control::ConversationSample& sample) {
  std::error_code absent;
  if (!is_directory(path, absent)) {
    const std::string bytes = JOUST_TRY(ReadFile(path));
    if (IsCharacterCard(path, bytes)) return AddCharacter(path, bytes, reporter, sample);
    return AddLog({bytes, path.string(), columns, reporter}, sample);
  }
  std::set<Path> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, absent)) {
    if (entry.path().filename().native().starts_with('.')) continue;
    if (entry.is_directory(absent)) {
      reporter.log(Level::kWarning, fmt::format("The folder {} is not read. List it too, if it "
                                                "holds conversations.",
                                                entry.path().string()));
    } else {
      files.insert(entry.path());
    }
  }
  if (files.empty())
    return Fail(Code::kInvalid, "{} holds no files. Check the path.", path.string());
  for (const Path& file : files) JOUST_TRY(AddConversationsOf(file, columns, reporter, sample));
  return {};
}

Result<Json> FindRepliesIn(const Path& path, const std::vector<std::string>& columns,
                           const Reporter& reporter,
                           std::span<const control::TrialConversation> conversations) {
  std::map<std::string, std::deque<size_t>> waiting;  // The places of each conversation's copies.
  for (size_t i = 0; i < conversations.size(); ++i) {
    waiting[control::DigestOfTexts(conversations[i].conversation)].push_back(i);
  }
  Json replies(conversations.size(), Json());
  size_t found = 0;
  size_t unused = 0;
  const std::string bytes = JOUST_TRY(ReadFile(path));
  JOUST_TRY(ReadLogLeniently(
      {bytes, path.string(), columns, reporter}, [&](wire::FiledConversation filed) {
        std::optional<std::string> reply = control::CutToLastMessage(filed.conversation);
        if (filed.has_empty_reply) reply = "";
        const auto places = waiting.find(control::DigestOfTexts(filed.conversation));
        if (!reply || places == waiting.end() || places->second.empty()) {
          ++unused;
          return;
        }
        replies[places->second.front()] = *reply;
        places->second.pop_front();
        ++found;
      }));
  if (found == 0) {
    return Fail(
        Code::kInvalid,
        "{} has no reply to any of the conversations. Each record must repeat one, with its "
        "system message, and end with the reply.",
        path.string());
  }
  if (found < conversations.size() || unused > 0) {
    reporter.log(
        Level::kWarning,
        fmt::format("{} has replies to {} of the {} conversations, and {} that answer none.",
                    path.string(), found, conversations.size(),
                    control::Counted(unused, "record")));
  }
  return replies;
}

}  // namespace joust::front
