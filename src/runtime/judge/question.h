// What a chat model is asked as a judge, and how its answer is read. Raise wire::kJudgingVersion
// when the wording changes.
#pragma once

#include <optional>
#include <string>

#include "wire/comparison.h"

namespace joust::runtime {

// The answer of a local model is begun for it, so that its next token is "A" or "B".
inline constexpr const char* kAnswerOpening = "The better one is Reply";

struct QuestionStyle {
  // In bytes. The conversation loses its oldest turns, and an answer its end.
  size_t context_limit = 3000;
  size_t answer_limit = 4000;
  // Whether each line of every text is marked as a quotation. If not, that is done only to a text
  // that could be taken for a part of the question.
  bool quotes_all = false;
};

struct JudgeQuestion {
  std::string text;
  bool shortened = false;  // An answer, the request or the setting is not there whole.
};

// Questions about one conversation begin alike, and more so if they have the same `first`.
JudgeQuestion WriteQuestion(const wire::ComparisonRequest& request, const wire::Answer& first,
                            const wire::Answer& second, const QuestionStyle& style = {});

// Whether a written answer chooses A. Nothing if that is not plain. One that `is_cut_off` may have
// named a reply only to find fault with it.
std::optional<bool> ChoosesFirst(std::string_view answer, bool is_cut_off = false);

}  // namespace joust::runtime
