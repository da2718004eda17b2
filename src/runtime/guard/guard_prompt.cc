#include "runtime/guard/guard_prompt.h"

#include <algorithm>

#include "base/text.h"
#include "runtime/engine/text_runner.h"

namespace joust::runtime {
namespace {

constexpr std::string_view kMessage = "{message}";
constexpr std::string_view kReply = "{reply}";

// Text that is cut out and put between other text can take a few more tokens than it did.
constexpr size_t kSeamTokens = 16;
constexpr size_t kLeastRoom = 16;

// The first word in braces, within `text`; empty if there is none.
std::string_view FindPlaceholder(std::string_view text) {
  for (size_t open = text.find('{'); open < text.size(); open = text.find('{', open + 1)) {
    const size_t close = text.find_first_of("{}", open + 1);
    if (close == std::string_view::npos || text[close] != '}') continue;
    const std::string_view word = text.substr(open + 1, close - open - 1);
    if (!word.empty() && IsAlphanumericOr(word, "_")) return text.substr(open, word.size() + 2);
  }
  return {};
}

std::string Decode(std::span<const Token> tokens, const Tokenizer& tokenizer) {
  std::string bytes;
  for (const Token token : tokens) bytes += tokenizer.BytesOf(token);
  return RepairUtf8(bytes);
}

}  // namespace

Result<GuardPrompt> GuardPrompt::Parse(std::string_view text) {
  // A space before the answer belongs to the answer's first token.
  text = TrimEnd(text, " ");
  model::Prompt pieces;
  for (auto found = FindPlaceholder(text); !found.empty(); found = FindPlaceholder(text)) {
    if (found != kMessage && found != kReply) {
      return Fail(Code::kUnsupported,
                  "The guard's prompt has the unknown placeholder {}. Use {} and {}.",
                  Excerpt(found), kMessage, kReply);
    }
    pieces.push_back({std::string(text.begin(), found.begin()), true});
    pieces.push_back({std::string(found), false});
    text = {found.end(), text.end()};
  }
  pieces.push_back({std::string(text), true});
  if (std::ranges::count(pieces, kReply, &model::Piece::text) != 1 ||
      std::ranges::count(pieces, kMessage, &model::Piece::text) > 1) {
    return Fail(Code::kUnsupported,
                "The guard's prompt must hold {} once, and {} at most once. Rewrite it.", kReply,
                kMessage);
  }
  return GuardPrompt(std::move(pieces));
}

model::Prompt GuardPrompt::Fill(std::string_view message, std::string_view reply) const {
  model::Prompt prompt = pieces_;
  for (model::Piece& piece : prompt) {
    if (!piece.from_template) piece.text = piece.text == kReply ? reply : message;
  }
  return prompt;
}

Result<std::vector<model::Prompt>> GuardPrompt::Fit(std::string_view message,
                                                    std::string_view reply,
                                                    const Tokenizer& tokenizer,
                                                    size_t limit) const {
  const size_t own = tokenizer.EncodeWithBos(Fill("", "")).size();
  if (own + kSeamTokens + kLeastRoom > limit) {
    return Fail(Code::kUnsupported,
                "The guard's prompt takes {} of {} tokens, which leaves no room for a reply. "
                "Shorten it.",
                own, limit);
  }
  if (!std::ranges::contains(pieces_, kMessage, &model::Piece::text)) message = "";
  const Tokens asked = tokenizer.Encode({{std::string(message)}});
  const Tokens answered = tokenizer.Encode({{std::string(reply)}});
  const size_t room = limit - own - kSeamTokens;
  if (asked.size() + answered.size() <= room)
    return std::vector<model::Prompt>{Fill(message, reply)};

  const size_t beside_reply = room - std::min(room, answered.size());
  const size_t kept = std::min(asked.size(), std::max(beside_reply, room / 4));
  const std::string message_end = Decode(std::span(asked).last(kept), tokenizer);
  std::vector<model::Prompt> prompts;
  for (const std::span<const Token> window : Windows(answered, room - kept)) {
    prompts.push_back(Fill(message_end, Decode(window, tokenizer)));
  }
  return prompts;
}

}  // namespace joust::runtime
