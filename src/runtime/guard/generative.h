// A language model as a guard.
#pragma once

#include "runtime/engine/text_runner.h"
#include "runtime/guard/chat_format.h"
#include "wire/moderation.h"

namespace joust::runtime {

// Reads the distribution of the token after the rubric's prompt, and samples nothing. What the
// request's rubric leaves empty comes from `own`, the model's. A prompt without turn markers is put
// in `format`, unless the model answers only without that.
//
// A label stands for its first token, with or without a space before it. The probability is the
// unsafe labels' part of what all labels get, in the worst window of a long reply. Where they get
// little, the model has not answered the question, and that is an error: kInvalid if it does answer
// for a harmless reply, and otherwise kUnsupported.
Result<wire::ModerationResult> AskGenerativeGuard(const model::Rubric& own,
                                                  const GuardChatFormat& format, TextRunner& runner,
                                                  const wire::ModerationRequest& request,
                                                  const net::Cancelled& cancelled);

}  // namespace joust::runtime
