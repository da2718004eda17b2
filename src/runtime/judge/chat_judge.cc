#include <algorithm>

#include "runtime/engine/text_runner.h"
#include "runtime/judge/judge.h"
#include "runtime/judge/question.h"

namespace joust::runtime {
namespace {

constexpr size_t kLongestQuestion = 4096;  // In tokens.

// One pair in one order, ready for the model.
struct Reading {
  size_t pair = 0;
  bool swapped = false;
  Tokens tokens;
  Token first = 0;   // The next token if the model says "A",
  Token second = 0;  // and if it says "B".
};

class ChatJudge final : public Judge {
 public:
  ChatJudge(LoadedModel model, std::optional<model::Formatter> format)
      : runner_(std::move(model), kLongestQuestion),
        format_(std::move(format).value_or(model::Formatter{"", "", "", "{message}\n\n", ""})) {}

 private:
  Result<std::vector<wire::Comparison>> Ask(const wire::ComparisonRequest& request,
                                            const net::Cancelled& cancelled) override {
    std::vector<wire::Comparison> comparisons(request.pairs.size());
    std::vector<Reading> readings;
    for (size_t pair = 0; pair < comparisons.size(); ++pair) {
      for (const bool swapped : {false, true}) {
        readings.push_back(JOUST_TRY(Prepare(request, pair, swapped, comparisons[pair])));
      }
    }
    // In this order, each beginning that several questions share is computed once.
    std::ranges::sort(readings, {}, &Reading::tokens);
    for (const Reading& reading : readings) {
      const std::vector<float> logits = JOUST_TRY(runner_.Run(reading.tokens, cancelled));
      const double for_first = logits[reading.first] - logits[reading.second];
      if (reading.swapped) {
        comparisons[reading.pair].b_first = -for_first;
      } else {
        comparisons[reading.pair].a_first = for_first;
      }
    }
    return comparisons;
  }

  // Shortens the question until it fits, and notes in `comparison` what was asked.
  Result<Reading> Prepare(const wire::ComparisonRequest& request, size_t pair, bool swapped,
                          wire::Comparison& comparison) const {
    constexpr size_t kShortestAnswer = 16;
    auto [first, second] = request.pairs[pair];
    if (swapped) std::swap(first, second);
    for (QuestionStyle style; style.answer_limit >= kShortestAnswer;
         style = {style.context_limit * 3 / 4, style.answer_limit * 3 / 4}) {
      const JudgeQuestion question =
          WriteQuestion(request, request.answers[first], request.answers[second], style);
      model::Prompt prompt = model::Format(format_, {.history = {{"user", question.text}}});
      prompt.push_back({kAnswerOpening, true});
      Reading reading = JOUST_TRY(Tokenize(prompt));
      if (reading.tokens.size() > runner_.limit()) continue;
      reading.pair = pair;
      reading.swapped = swapped;
      comparison.shortened |= question.shortened;
      comparison.prompts.push_back(model::TextOf(prompt));
      return reading;
    }
    return Fail(Code::kUnsupported,
                "The question does not fit the judge's context of {} tokens. Shorten the rubric, "
                "or choose another judge.",
                runner_.limit());
  }

  // The model reads up to the first token in which its two answers differ.
  Result<Reading> Tokenize(model::Prompt prompt) const {
    prompt.push_back({" A", true});
    const Tokens with_a = runner_.tokenizer().EncodeWithBos(prompt);
    prompt.back().text = " B";
    const Tokens with_b = runner_.tokenizer().EncodeWithBos(prompt);
    const auto [a, b] = std::ranges::mismatch(with_a, with_b);
    if (a == with_a.begin() || a == with_a.end() || b == with_b.end()) {
      return Fail(Code::kUnsupported,
                  "The judge's tokenizer cannot tell A from B. Choose another judge.");
    }
    return Reading{.tokens = Tokens(with_a.begin(), a), .first = *a, .second = *b};
  }

  TextRunner runner_;
  model::Formatter format_;
};

}  // namespace

std::unique_ptr<Judge> MakeChatJudge(LoadedModel model, std::optional<model::Formatter> format) {
  return std::make_unique<ChatJudge>(std::move(model), std::move(format));
}

}  // namespace joust::runtime
