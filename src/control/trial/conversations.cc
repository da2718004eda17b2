#include "control/trial/conversations.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/hash.h"
#include "base/text.h"
#include "wire/chat_records.h"

namespace joust::control {
namespace {

constexpr std::string_view kBuiltInConversations =
#include "embedded/builtin_conversations.jsonl.inc"
    ;

uint64_t NumberFromDigest(std::string_view text) {
  return std::stoull(Sha256(text).substr(0, 16), nullptr, 16);
}

}  // namespace

std::optional<std::string> CutToLastMessage(model::Conversation& conversation) {
  std::optional<std::string> reply;
  std::vector<model::Message>& history = conversation.history;
  const auto is_from_user = [&](const model::Message& message) {
    return !message.is_system && !conversation.IsFromBot(message);
  };
  const bool has_message = std::ranges::any_of(history, is_from_user);
  // A system message right after the user's is an instruction for the reply, and stays.
  const auto after = std::ranges::find_last_if(history, is_from_user).begin();
  const auto answered = std::find_if(after, history.end(), [&](const model::Message& message) {
    return conversation.IsFromBot(message);
  });
  if (answered != history.end()) reply = answered->text;
  history.erase(has_message ? answered : history.begin(), history.end());
  conversation.continue_final_message = false;
  return reply;
}

std::string DigestOfTexts(const model::Conversation& conversation) {
  Json texts = Json::array({Trim(conversation.memory), Trim(conversation.prompt)});
  for (const model::Message& message : conversation.history) texts.push_back(Trim(message.text));
  return Sha256(DumpJson(texts));
}

void ConversationSample::Add(TrialConversation conversation) {
  const std::string digest = DigestOfTexts(conversation.conversation);
  const uint32_t copy = copies_[NumberFromDigest(digest)]++;
  const uint64_t lot = NumberFromDigest(fmt::format("{} {} {}", seed_, digest, copy));
  conversation.seed = lot % (uint64_t{1} << 30);  // Some hosts take no more than 31 bits.
  kept_[lot] = {std::move(conversation), seen_++};
  if (kept_.size() > size_) kept_.erase(std::prev(kept_.end()));
}

std::optional<std::string> ConversationSample::Describe() const {
  if (seen_ <= size_) return std::nullopt;
  return fmt::format(
      "Of {} conversations, a random {} are used, drawn with the seed {}. Set sample for more.",
      seen_, size_, seed_);
}

std::vector<ConversationSample::Drawn> ConversationSample::Take() && {
  return {std::from_range, kept_ | std::views::values | std::views::as_rvalue};
}

Result<std::vector<TrialConversation>> BuiltInConversations() {
  std::vector<TrialConversation> conversations;
  JOUST_TRY(wire::ReadConversations(
      {kBuiltInConversations, "builtin"}, [&](wire::FiledConversation filed) {
        conversations.push_back({std::move(filed.conversation), std::move(filed.tags),
                                 fmt::format("builtin:{}", filed.line)});
      }));
  return conversations;
}

}  // namespace joust::control
