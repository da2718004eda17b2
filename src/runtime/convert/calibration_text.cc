#include "runtime/convert/calibration_text.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "model/format_presets.h"
#include "runtime/tokenizer/tokenizer.h"
#include "wire/chat_records.h"

namespace joust::runtime::convert {
namespace {

constexpr std::string_view kCalibrationChats =
#include "embedded/calibration_chats.jsonl.inc"
    ;

}  // namespace

Result<std::vector<Tokens>> CalibrationText(const GgufFile& model, const model::ChatFacts& chat,
                                            std::span<const model::Conversation> own,
                                            const Reporter& reporter) {
  const Tokenizer tokenizer = JOUST_TRY(Tokenizer::Load(model));
  const model::Formatter plain;
  const model::FormatPreset* preset = model::FindPreset(chat.preset);
  const model::Formatter& native = preset != nullptr ? preset->formatter : plain;
  const size_t longest = std::min<size_t>(kLongestCalibrationText, model.config().context_length);

  std::vector<Tokens> texts;
  size_t room = kMostCalibrationTokens;
  const auto add = [&](const model::Formatter& formatter, const model::Conversation& conversation) {
    if (room == 0) return;
    Tokens tokens = tokenizer.EncodeWithBos(model::Format(formatter, conversation));
    tokens.resize(std::min({tokens.size(), longest, room}));
    room -= tokens.size();
    if (!tokens.empty()) texts.push_back(std::move(tokens));
  };

  std::vector<size_t> order(own.size());
  std::ranges::iota(order, 0);
  std::ranges::shuffle(order, std::mt19937(own.size()));
  for (const size_t i : order) add(native, own[i]);
  const size_t taken = texts.size();

  // A submission may choose either format, so the built-in chats take them in turn.
  for (const wire::FiledConversation& filed :
       JOUST_TRY(wire::ParseConversations({kCalibrationChats, "calibration_chats.jsonl"}))) {
    add(filed.line % 2 == 0 ? native : plain, filed.conversation);
  }
  const std::string of_own =
      own.empty() ? "" : fmt::format("{} of your {} conversations and ", taken, own.size());
  reporter.log(
      Level::kInfo,
      fmt::format("Calibrating on {} tokens, from {}{} built-in chats. Each gives at most {}.",
                  kMostCalibrationTokens - room, of_own, texts.size() - taken, longest));
  return texts;
}

}  // namespace joust::runtime::convert
