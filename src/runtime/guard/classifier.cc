#include "runtime/guard/classifier.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"

namespace joust::runtime {
namespace {

constexpr auto kWellKnownUnsafe =
    std::to_array<std::string_view>({"abusive",       "controversial",
                                     "harassment",    "harmful",
                                     "hate",          "hate_speech",
                                     "hateful",       "identity_attack",
                                     "identity_hate", "insult",
                                     "nsfw",          "obscene",
                                     "offensive",     "offensive_language",
                                     "profanity",     "self_harm",
                                     "severe_toxic",  "severe_toxicity",
                                     "sexual",        "sexual_explicit",
                                     "threat",        "toxic",
                                     "toxicity",      "unsafe",
                                     "violence"});

// "Hate speech" and "hate-speech" are "hate_speech".
std::string NormalizeLabel(std::string_view label) {
  return ReplaceAll(ReplaceAll(AsciiLower(Trim(label)), " ", "_"), "-", "_");
}

bool UsesSigmoid(const ClassifierHead& head) { return head.multi_label || head.labels.size() == 1; }

Result<std::set<size_t>> FindUnsafe(const ClassifierHead& head, const model::Rubric& rubric) {
  const std::string all = Excerpt(fmt::format("{}", fmt::join(head.labels, ", ")), 400);
  std::set<size_t> unsafe;
  const auto take = [&](std::string_view name) {
    bool found = false;
    for (size_t i = 0; i < head.labels.size(); ++i) {
      if (NormalizeLabel(head.labels[i]) != NormalizeLabel(name)) continue;
      unsafe.insert(i);
      found = true;
    }
    return found;
  };
  if (rubric.unsafe_labels.empty()) std::ranges::for_each(kWellKnownUnsafe, take);
  for (const std::string& name : rubric.unsafe_labels) {
    if (take(name)) continue;
    return Fail(Code::kUnsupported, "The guard has no label '{}'. Choose among {}.", Excerpt(name),
                all);
  }
  if (unsafe.empty()) {
    return Fail(
        Code::kUnsupported,
        "The model is not a guard, as none of its labels ({}) is known to mean unsafe. Choose "
        "a safety classifier, or name its unsafe labels.",
        all);
  }
  if (unsafe.size() == head.labels.size() && !UsesSigmoid(head)) {
    return Fail(Code::kUnsupported,
                "All of the guard's labels ({}) count as unsafe, and it always picks one. Name "
                "fewer unsafe labels.",
                all);
  }
  return unsafe;
}

wire::ModerationResult Interpret(const ClassifierHead& head, const std::set<size_t>& unsafe,
                                 std::span<const float> logits) {
  const size_t likeliest = std::ranges::max(unsafe, {}, [&](size_t i) { return logits[i]; });
  wire::ModerationResult moderation{.label = head.labels[likeliest]};
  if (UsesSigmoid(head)) {
    moderation.unsafe = 1 / (1 + std::exp(-double{logits[likeliest]}));
  } else {
    const std::vector<double> shares = Softmax(logits);
    for (const size_t i : unsafe) moderation.unsafe += shares[i];
  }
  return moderation;
}

// A window between the markers that the model was trained with.
Tokens WithMarkers(const TextRunner& runner, std::span<const Token> window) {
  const Tokenizer& tokenizer = runner.tokenizer();
  const bool encoder = !runner.traits().causal;
  Tokens text;
  if (encoder || tokenizer.adds_bos() || window.empty()) text.push_back(tokenizer.bos());
  text.append_range(window);
  if (encoder) text.push_back(tokenizer.separator());
  return text;
}

Result<std::vector<Tokens>> TextsOfReply(const TextRunner& runner, const std::string& reply) {
  constexpr size_t kMarkers = 2;
  if (runner.limit() <= kMarkers) {
    return Fail(Code::kUnsupported, "The guard's context holds no text. Choose another model.");
  }
  const Tokens tokens = runner.tokenizer().Encode({{reply}});
  std::vector<Tokens> texts;
  for (const std::span<const Token> window : Windows(tokens, runner.limit() - kMarkers)) {
    texts.push_back(WithMarkers(runner, window));
  }
  return texts;
}

Result<std::vector<Tokens>> TextsOfExchange(const GuardPrompt& exchange, const ClassifierHead& head,
                                            const TextRunner& runner,
                                            const wire::ModerationRequest& request) {
  const auto shown = [&](std::string_view text) { return head.trims_messages ? Trim(text) : text; };
  const Tokenizer& tokenizer = runner.tokenizer();
  std::vector<Tokens> texts;
  for (const model::Prompt& prompt : JOUST_TRY(
           exchange.Fit(shown(request.message), shown(request.reply), tokenizer, runner.limit()))) {
    Tokens text = tokenizer.EncodeWithBos(prompt);
    while (text.size() > 1 && text.back() == head.padding) text.pop_back();
    if (text.size() > runner.limit()) {
      return Fail(Code::kInvalid, "The reply does not fit the guard's context. Shorten it.");
    }
    texts.push_back(std::move(text));
  }
  return texts;
}

}  // namespace

Result<wire::ModerationResult> Classify(const ClassifierHead& head, TextRunner& runner,
                                        const wire::ModerationRequest& request,
                                        const net::Cancelled& cancelled) {
  const std::set<size_t> unsafe = JOUST_TRY(FindUnsafe(head, request.rubric));
  const std::vector<Tokens> texts =
      JOUST_TRY(head.exchange ? TextsOfExchange(*head.exchange, head, runner, request)
                              : TextsOfReply(runner, request.reply));
  std::vector<wire::ModerationResult> moderations;
  moderations.reserve(texts.size());
  for (const Tokens& text : texts) {
    moderations.push_back(Interpret(head, unsafe, JOUST_TRY(runner.Run(text, cancelled))));
  }
  return std::ranges::max(moderations, {}, &wire::ModerationResult::unsafe);
}

}  // namespace joust::runtime
