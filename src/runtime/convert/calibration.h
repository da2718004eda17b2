// The profile q4cal. A file is first written as for q4. Sample chats then run through it, a layer
// at a time, and each layer's matrices are rounded again to suit the inputs that they met.
#pragma once

#include <span>

#include "model/chat_facts.h"
#include "model/conversation.h"
#include "runtime/convert/gguf_writer.h"

namespace joust::runtime::convert {

struct CalibrationInput {
  const Plan& plan;
  const RowSource& weights;
  const model::ChatFacts& chat;
  std::span<const model::Conversation> conversations;  // The team's own. There may be none.
  size_t threads = 1;
};

// Rewrites the Q4_0 matrices of `file`, which WriteGguf() has written from the same plan and
// weights. It holds one layer at a time. kCorrupt if the model's activations are not finite.
Result<> Calibrate(const CalibrationInput& input, AtomicFile& file, const Reporter& reporter);

}  // namespace joust::runtime::convert
