// Conversations and replies, as a reader is shown them.
#pragma once

#include <functional>

#include "control/trial/checks.h"

namespace joust::control {

using ReadAnswered = std::function<Result<AnsweredConversation>(size_t number)>;

// Calls `take` with each of a contender's replies that has not failed, and its flaws.
void CheckReplies(const AnsweredConversation& answered, size_t contender,
                  const std::function<void(const TrialMessage&, std::span<const Flaw>)>& take);

// It keeps what the report's figures need, and no text of the conversation or of its replies.
AnsweredConversation WithoutTexts(const AnsweredConversation& answered);

// {number, origin, tags, setting, messages: [{speaker, is_bot, text}], omitted_messages}. Only the
// last `most_messages` are given.
Json ShowConversation(const AnsweredConversation& answered, size_t most_messages = SIZE_MAX);
// {messages, flaws, error}: what one contender made of it. It does not say who that is.
Json ShowAnswer(const AnsweredConversation& answered, size_t contender);
// The conversation with `answers`: a list of those of all contenders, each with its `contender`.
Json ShowSideBySide(const TrialPlan& plan, const AnsweredConversation& answered,
                    size_t most_messages = SIZE_MAX);

// {wins, losses}: the verdicts for and against a contender of which the judge was surest.
Result<Json> ClearestVerdicts(const TrialPlan& plan, size_t contender,
                              std::span<const TrialVerdict> verdicts, const ReadAnswered& read);

}  // namespace joust::control
