// A sequence classifier as a guard.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/engine/text_runner.h"
#include "runtime/guard/guard_prompt.h"
#include "wire/moderation.h"

namespace joust::runtime {

struct ClassifierHead {
  std::vector<std::string> labels;
  bool multi_label = false;  // Each label is a question of its own.

  // For a causal model whose chat template is known.
  std::optional<GuardPrompt> exchange;
  bool trims_messages = false;
  std::optional<Token> padding;  // transformers reads it at the last token that is not this one.
};

// Reads the head's exchange, or else the reply alone. A long reply is read in windows, and gets the
// worst window's result.
//
// The probability is the largest sigmoid among the unsafe labels if the head is multi-label or has
// one output, and otherwise their sum under a softmax. A rubric that names no unsafe labels takes
// those with well-known names. kUnsupported if the rubric does not fit the head's labels.
Result<wire::ModerationResult> Classify(const ClassifierHead& head, TextRunner& runner,
                                        const wire::ModerationRequest& request,
                                        const net::Cancelled& cancelled);

}  // namespace joust::runtime
