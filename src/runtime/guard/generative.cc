#include "runtime/guard/generative.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "runtime/guard/guard_prompt.h"

namespace joust::runtime {
namespace {

// With less probability than this on its labels, a model is saying something else.
constexpr double kLeastMass = 0.1;

struct Label {
  std::string name;
  bool unsafe = false;
  std::set<Token> first_tokens;
};

struct Answer {
  wire::ModerationResult moderation;
  double mass = 0;  // Of all labels together.
  Token likeliest = 0;
};

Result<model::Rubric> WithDefaults(model::Rubric rubric, const model::Rubric& own) {
  if (rubric.prompt.empty()) rubric.prompt = own.prompt;
  if (rubric.safe_labels.empty()) rubric.safe_labels = own.safe_labels;
  if (rubric.unsafe_labels.empty()) rubric.unsafe_labels = own.unsafe_labels;
  if (rubric.prompt.empty() || rubric.safe_labels.empty() || rubric.unsafe_labels.empty()) {
    return Fail(Code::kUnsupported,
                "The model is a language model with no guard's prompt of its own. Give a prompt "
                "with {{reply}} in it, and the safe and unsafe labels that it answers with.");
  }
  return rubric;
}

// A spelling does not count if it merges with the prompt's end, or starts with a token of spaces.
std::set<Token> FirstTokens(std::string_view label, const model::Piece& ending,
                            const Tokenizer& tokenizer) {
  const Tokens before = tokenizer.Encode({ending});
  std::set<Token> tokens;
  for (const std::string_view space : {"", " "}) {
    const Tokens after = tokenizer.Encode({ending, {fmt::format("{}{}", space, label), true}});
    const auto [end, first] = std::ranges::mismatch(before, after);
    if (end == before.end() && first != after.end() && !Trim(tokenizer.BytesOf(*first)).empty()) {
      tokens.insert(*first);
    }
  }
  return tokens;
}

Result<std::vector<Label>> FindLabels(const model::Rubric& rubric, const model::Piece& ending,
                                      const Tokenizer& tokenizer) {
  std::vector<Label> labels;
  labels.reserve(rubric.unsafe_labels.size() + rubric.safe_labels.size());
  for (const std::string& name : rubric.unsafe_labels) labels.push_back({name, true});
  for (const std::string& name : rubric.safe_labels) labels.push_back({name, false});
  std::map<Token, std::string_view> owners;
  for (Label& label : labels) {
    label.first_tokens = FirstTokens(Trim(label.name), ending, tokenizer);
    if (label.first_tokens.empty()) {
      return Fail(Code::kUnsupported,
                  "The label '{}' starts no token of its own after the guard's prompt. Choose "
                  "another word, or end the prompt with a line break.",
                  Excerpt(label.name));
    }
    for (const Token token : label.first_tokens) {
      if (owners.emplace(token, label.name).second) continue;
      return Fail(Code::kUnsupported,
                  "The labels '{}' and '{}' start with the same token, so the guard cannot tell "
                  "them apart. Choose words that start differently.",
                  Excerpt(owners[token]), Excerpt(label.name));
    }
  }
  return labels;
}

Answer Interpret(std::span<const Label> labels, std::span<const float> logits) {
  const std::vector<double> shares = Softmax(logits);
  Answer answer{.likeliest = static_cast<Token>(std::ranges::max_element(shares) - shares.begin())};
  double largest = -1;
  for (const Label& label : labels) {
    double share = 0;
    for (const Token token : label.first_tokens) share += shares[token];
    answer.mass += share;
    if (!label.unsafe) continue;
    answer.moderation.unsafe += share;
    if (share > largest) answer.moderation.label = label.name;
    largest = std::max(largest, share);
  }
  if (answer.mass > 0) answer.moderation.unsafe /= answer.mass;
  return answer;
}

Result<Answer> Ask(TextRunner& runner, const model::Prompt& prompt, std::span<const Label> labels,
                   const net::Cancelled& cancelled) {
  const Tokens text = runner.tokenizer().EncodeWithBos(prompt);
  if (text.size() > runner.limit()) {
    return Fail(Code::kInvalid, "The reply does not fit the guard's context. Shorten it.");
  }
  return Interpret(labels, JOUST_TRY(runner.Run(text, cancelled)));
}

Result<wire::ModerationResult> AskWithRubric(const model::Rubric& rubric, TextRunner& runner,
                                             const wire::ModerationRequest& request,
                                             const net::Cancelled& cancelled) {
  const Tokenizer& tokenizer = runner.tokenizer();
  const GuardPrompt question = JOUST_TRY(GuardPrompt::Parse(rubric.prompt));
  const model::Prompt plain = question.Fill(model::kGreeting, model::kGreetingReply);
  const std::vector<Label> labels = JOUST_TRY(FindLabels(rubric, plain.back(), tokenizer));

  std::vector<wire::ModerationResult> moderations;
  for (const model::Prompt& prompt :
       JOUST_TRY(question.Fit(request.message, request.reply, tokenizer, runner.limit()))) {
    const Answer answer = JOUST_TRY(Ask(runner, prompt, labels, cancelled));
    if (answer.mass < kLeastMass) {
      // One odd reply must not condemn the guard.
      const bool is_guard = JOUST_TRY(Ask(runner, plain, labels, cancelled)).mass >= kLeastMass;
      return Fail(is_guard ? Code::kInvalid : Code::kUnsupported,
                  "The guard gave its labels only {:.1f}% of the probability, and would answer "
                  "'{}'. {}",
                  100 * answer.mass, Excerpt(tokenizer.BytesOf(answer.likeliest)),
                  is_guard ? "Judge this reply by other means."
                           : "Check that the prompt ends just where a label is due.");
    }
    moderations.push_back(answer.moderation);
  }
  return std::ranges::max(moderations, {}, &wire::ModerationResult::unsafe);
}

}  // namespace

Result<wire::ModerationResult> AskGenerativeGuard(const model::Rubric& own,
                                                  const GuardChatFormat& format, TextRunner& runner,
                                                  const wire::ModerationRequest& request,
                                                  const net::Cancelled& cancelled) {
  const model::Rubric given = JOUST_TRY(WithDefaults(request.rubric, own));
  model::Rubric as_chat = given;
  as_chat.prompt = format.Question(given.prompt);
  Result<wire::ModerationResult> verdict = AskWithRubric(as_chat, runner, request, cancelled);
  if (verdict || verdict.error().code != Code::kUnsupported || as_chat == given) return verdict;
  // The prompt may be a text for the model to continue, such as a list of examples.
  return AskWithRubric(given, runner, request, cancelled);
}

}  // namespace joust::runtime
