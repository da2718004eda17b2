// The tokens that a model is calibrated on.
#pragma once

#include <span>
#include <vector>

#include "base/progress.h"
#include "model/chat_facts.h"
#include "model/conversation.h"
#include "runtime/arch/gguf_file.h"
#include "runtime/arch/token.h"

namespace joust::runtime::convert {

inline constexpr size_t kMostCalibrationTokens = 32'768;
inline constexpr size_t kLongestCalibrationText = 1024;

// A text for each conversation, in the model's own chat format. The team's `own` come first, as a
// fixed random sample if they are too many, and the built-in chats fill the room that is left.
Result<std::vector<Tokens>> CalibrationText(const GgufFile& model, const model::ChatFacts& chat,
                                            std::span<const model::Conversation> own,
                                            const Reporter& reporter);

}  // namespace joust::runtime::convert
