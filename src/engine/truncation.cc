#include "engine/truncation.h"

#include <algorithm>
#include <span>

#include "base/text.h"

namespace joust {
namespace {

// Text with more bytes than this for each token of the budget is too long without being tokenized.
constexpr size_t kMaxBytesPerToken = 64;

// Leaves `take` at the largest amount up to `limit` that `fits`, or at 0.
size_t TakeMost(size_t limit, const std::function<void(size_t)>& take,
                const std::function<bool()>& fits) {
  size_t low = 0;
  for (size_t high = limit; low < high;) {
    const size_t middle = high - (high - low) / 2;
    take(middle);
    if (fits()) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  take(low);
  return low;
}

}  // namespace

Result<FittedPrompt> FitPrompt(const Formatter& formatter, const Conversation& conversation,
                               size_t budget, const Encoder& encode) {
  const std::span<const Message> history =
      std::span(conversation.history).last(std::min(conversation.history.size(), budget));
  Conversation kept{conversation.memory,
                    conversation.prompt,
                    conversation.bot_name,
                    conversation.user_name,
                    {history.begin(), history.end()}};
  FittedPrompt fitted;
  const auto fits_in = [&](size_t room) {
    fitted.prompt = Format(formatter, kept);
    if (TextOf(fitted.prompt).size() > room * kMaxBytesPerToken) return false;
    fitted.tokens = encode(fitted.prompt);
    return fitted.tokens.size() <= room;
  };
  const auto fits = [&] { return fits_in(budget); };
  if (fits()) return fitted;

  const auto take_memory = [&](size_t bytes) { kept.memory = Head(conversation.memory, bytes); };
  const auto take_messages = [&](size_t count) { kept.history.assign_range(history.last(count)); };
  kept.prompt.clear();
  take_messages(std::min<size_t>(history.size(), 1));
  if (!fits()) {
    const size_t beside_newest = TakeMost(conversation.memory.size(), take_memory, fits);
    take_messages(0);
    const size_t in_half =
        TakeMost(conversation.memory.size(), take_memory, [&] { return fits_in(budget / 2); });
    take_memory(std::max(beside_newest, in_half));
  }

  const size_t whole = TakeMost(history.size(), take_messages, fits);
  const bool may_cut = !formatter.truncate_by_message || whole == 0;
  if (may_cut && whole == history.size()) {
    TakeMost(
        conversation.prompt.size(),
        [&](size_t bytes) { kept.prompt = Tail(conversation.prompt, bytes); }, fits);
  } else if (may_cut) {
    take_messages(whole + 1);
    const std::string text = kept.history.front().text;
    TakeMost(
        text.size(), [&](size_t bytes) { kept.history.front().text = Tail(text, bytes); }, fits);
    if (kept.history.front().text.empty()) take_messages(whole);
  }

  if (!fits() || (kept.history.empty() && !history.empty())) {
    return Fail(Code::kInvalid,
                "The templates leave no room for a message in {} tokens. Shorten them, or raise "
                "max_input_tokens.",
                budget);
  }
  return fitted;
}

}  // namespace joust
