// Which conversations a trial uses.
#pragma once

#include <map>
#include <unordered_map>

#include "control/trial/trial.h"

namespace joust::control {

inline constexpr size_t kDefaultSample = 1000;

// Removes whatever follows the user's last message, and returns the bot's first reply to it, if it
// had one. Without such a message, the history is left empty.
std::optional<std::string> CutToLastMessage(model::Conversation& conversation);

// Equal for two conversations in which the same was said, whatever the speakers are called.
std::string DigestOfTexts(const model::Conversation& conversation);

// Keeps a random sample of a stream of conversations, and no more of it than that. The choice
// depends on the seed and on what was said, and not on the order. So a larger sample contains a
// smaller one, and a log that has grown keeps much of its sample, whose replies are then reused.
class ConversationSample {
 public:
  struct Drawn {
    TrialConversation conversation;
    size_t place = 0;  // In the stream, from 0.
  };

  ConversationSample(size_t size, uint64_t seed) : size_(size), seed_(seed) {}

  void Add(TrialConversation conversation);
  size_t seen() const { return seen_; }
  std::optional<std::string> Describe() const;  // A sentence, if some were left out.
  // In random order, and each with its seed. Copies of a conversation get different seeds.
  std::vector<Drawn> Take() &&;

 private:
  size_t size_;
  uint64_t seed_;
  size_t seen_ = 0;
  std::unordered_map<uint64_t, uint32_t> copies_;
  std::map<uint64_t, Drawn> kept_;  // Those with the lowest lots.
};

// Those of builtin_conversations.jsonl.
Result<std::vector<TrialConversation>> BuiltInConversations();

}  // namespace joust::control
