#include "control/service/abridgement.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/text.h"

namespace joust::control {
namespace {

constexpr size_t kLongestEscape = 6;
constexpr auto kEscapedSizes = [] {
  std::array<uint8_t, 256> sizes{};
  for (size_t byte = 0; byte < sizes.size(); ++byte) sizes[byte] = byte < ' ' ? kLongestEscape : 1;
  for (const unsigned char byte : {'"', '\\', '\b', '\f', '\n', '\r', '\t'}) sizes[byte] = 2;
  return sizes;
}();

size_t EscapedSize(std::string_view text) {
  size_t size = 0;
  for (const char c : text) size += kEscapedSizes[static_cast<unsigned char>(c)];
  return size;
}

// How many of the first bytes take no more than `room`.
size_t BytesThatFit(const auto& bytes, size_t room) {
  if (bytes.size() * kLongestEscape <= room) return bytes.size();
  size_t count = 0;
  for (const char c : bytes) {
    const size_t size = kEscapedSizes[static_cast<unsigned char>(c)];
    if (size > room) break;
    room -= size;
    ++count;
  }
  return count;
}

size_t SizeWithoutText(const model::Message& message) {
  constexpr size_t kBytesOfKeys = 32;
  return kBytesOfKeys + EscapedSize(message.sender) + EscapedSize(message.name);
}

}  // namespace

model::Conversation Abridged(const model::Conversation& conversation) {
  constexpr size_t kSettingBytes = 16 << 10;
  constexpr size_t kHistoryBytes = 64 << 10;
  const auto start_of = [](const std::string& text) {
    return std::string(Head(text, BytesThatFit(text, kSettingBytes)));
  };
  model::Conversation kept{start_of(conversation.memory), start_of(conversation.prompt),
                           conversation.bot_name, conversation.user_name};
  size_t used = 0;
  for (const model::Message& message : std::views::reverse(conversation.history)) {
    used += SizeWithoutText(message);
    if (used >= kHistoryBytes) break;
    const size_t fitting = BytesThatFit(std::views::reverse(message.text), kHistoryBytes - used);
    kept.history.push_back({message.sender, std::string(Tail(message.text, fitting)), message.name,
                            message.is_system});
    used += EscapedSize(message.text);
  }
  std::ranges::reverse(kept.history);
  kept.continue_final_message = conversation.continue_final_message;
  return kept;
}

size_t StoredBytesOf(const model::Conversation& conversation) {
  size_t bytes = EscapedSize(conversation.memory) + EscapedSize(conversation.prompt) +
                 EscapedSize(conversation.bot_name) + EscapedSize(conversation.user_name);
  for (const model::Message& message : conversation.history)
    bytes += SizeWithoutText(message) + EscapedSize(message.text);
  return bytes;
}

}  // namespace joust::control
