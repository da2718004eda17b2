#include "runtime/engine/reranker.h"

#include <algorithm>
#include <cmath>

#include "runtime/engine/truncation.h"

namespace joust::runtime {
namespace {

// An encoder's three markers, or what tokenizing context and reply as one may add.
constexpr size_t kJoinTokens = 3;

// Replies in one batch, which bounds the memory that scoring takes.
constexpr size_t kBatchReplies = 8;

}  // namespace

Result<Reranker::Scores> Reranker::Score(const model::Formatter& formatter,
                                         const model::Conversation& conversation, Context reading,
                                         std::span<const std::string> replies,
                                         const net::Cancelled& cancelled) {
  Outputs outputs = JOUST_TRY(Read(formatter, conversation, reading, replies, cancelled));
  Scores scores{std::move(outputs.context)};
  for (const std::vector<float>& logits : outputs.logits) {
    scores.rewards.push_back(logits.size() == 1 ? logits[0] : logits[1] - logits[0]);
  }
  return scores;
}

Result<Reranker::Outputs> Reranker::Read(const model::Formatter& formatter,
                                         const model::Conversation& conversation, Context reading,
                                         std::span<const std::string> replies,
                                         const net::Cancelled& cancelled) {
  const ModelTraits& model = backend_->traits();
  const RewardPrompt prompt = MakeRewardPrompt(traits_, formatter, conversation, replies);
  if (model.trained_context > 0) {
    reading.max_tokens = model.trained_context;
    reading.truncation_step = 0;
  }
  const size_t reserved = kJoinTokens + tokenizer_.Encode(prompt.closing).size();
  const size_t room = model.context_length - std::min(model.context_length, reserved);
  std::vector<Tokens> encoded;
  size_t longest = 0;
  for (const std::string& reply : prompt.replies) {
    Tokens& tokens = encoded.emplace_back(tokenizer_.Encode({{reply}}));
    tokens.resize(std::min(tokens.size(), room * 3 / 4));
    longest = std::max(longest, tokens.size());
  }
  const FittedPrompt context = JOUST_TRY(
      FitPrompt(prompt.formatter, prompt.conversation, std::min(reading.max_tokens, room - longest),
                std::bind_front(model.causal ? &Tokenizer::EncodeWithBos : &Tokenizer::Encode,
                                &tokenizer_),
                model.causal ? reading.truncation_step : 0)
          .transform_error([](const Error& error) {
            return Error{error.code, "In reward_formatter: " + error.message};
          }));

  const std::scoped_lock lock(mutex_);
  Logits logits = JOUST_TRY(
      model.causal ? ReadContinuations(context.prompt, prompt, reading.cache_prompt, cancelled)
                   : ReadPairs(context.tokens, encoded, cancelled));
  return Outputs{model::TextOf(context.prompt), std::move(logits)};
}

// The text is tokenized whole, as it was in training.
Tokens Reranker::EncodeTurn(model::Prompt context, const std::string& reply,
                            const model::Prompt& closing) const {
  context.push_back({reply});
  context.append_range(closing);
  Tokens text = tokenizer_.EncodeWithBos(context);

  const size_t limit = backend_->traits().context_length;
  const size_t closing_tokens = std::min({tokenizer_.Encode(closing).size(), text.size(), limit});
  if (text.size() > limit) {  // The reply loses its end.
    text.erase(text.begin() + static_cast<ptrdiff_t>(limit - closing_tokens),
               text.end() - static_cast<ptrdiff_t>(closing_tokens));
  }
  if (closing_tokens > 0 && text.size() > 1 && text.back() == traits_.padding) text.pop_back();
  return text;
}

Result<Reranker::Logits> Reranker::ReadContinuations(const model::Prompt& context,
                                                     const RewardPrompt& prompt, bool cache_prompt,
                                                     const net::Cancelled& cancelled) {
  // What the texts all begin with is run once.
  std::vector<Tokens> texts;
  size_t shared = SIZE_MAX;
  for (const std::string& reply : prompt.replies) {
    const Tokens& text = texts.emplace_back(EncodeTurn(context, reply, prompt.closing));
    const size_t common = std::ranges::mismatch(text, texts.front()).in1 - text.begin();
    shared = std::min({shared, common, text.size() - 1});
  }
  Result<Logits> logits = ReadBranches(texts, shared, cache_prompt, cancelled);
  prefixes_.Reserve(0);
  return logits;
}

Result<Reranker::Logits> Reranker::ReadBranches(std::span<const Tokens> texts, size_t shared,
                                                bool cache_prompt,
                                                const net::Cancelled& cancelled) {
  Logits logits;
  if (texts.empty()) return logits;
  Prefill prefill(prefixes_, std::span(texts.front()).first(shared), cache_prompt);
  const size_t longest = std::ranges::max_element(texts, {}, &Tokens::size)->size();
  prefixes_.Reserve(
      backend_->RoomFor(shared, std::min(texts.size(), kBatchReplies), longest - shared));
  while (!prefill.done()) {
    Step chunk = prefill.Next(backend_->limits().prefill);
    chunk.wants_output = false;
    JOUST_TRY(Run({&chunk, 1}, cancelled, logits));
    prefill.Commit();
  }
  const Sequence root = prefill.TakeSequence();
  while (logits.size() < texts.size()) {
    std::vector<Sequence> branches;
    std::vector<Step> steps;
    for (size_t i = logits.size(); i < texts.size() && steps.size() < kBatchReplies; ++i) {
      steps.push_back(
          {branches.emplace_back(root.Fork()).id(), std::span(texts[i]).subspan(shared), true});
    }
    JOUST_TRY(Run(steps, cancelled, logits));
  }
  return logits;
}

Result<Reranker::Logits> Reranker::ReadPairs(const Tokens& context, std::span<const Tokens> replies,
                                             const net::Cancelled& cancelled) {
  Logits logits;
  for (const Tokens& reply : replies) {
    Tokens pair{tokenizer_.bos()};
    pair.append_range(context);
    pair.push_back(tokenizer_.separator());
    const size_t second_segment = pair.size();
    pair.append_range(reply);
    pair.push_back(tokenizer_.separator());
    const Sequence sequence(*backend_);
    const Step step{sequence.id(), pair, true, second_segment};
    JOUST_TRY(Run({&step, 1}, cancelled, logits));
  }
  return logits;
}

Result<> Reranker::Run(std::span<const Step> steps, const net::Cancelled& cancelled,
                       Logits& logits) {
  if (cancelled && cancelled()) return Fail(Code::kCancelled, "The request was cancelled.");
  const Result<std::span<const float>> outcome = backend_->Forward(steps);
  if (!outcome) {
    prefixes_.Invalidate();
    return std::unexpected(outcome.error());
  }
  const std::span<const float> outputs = *outcome;
  if (!std::ranges::all_of(outputs, [](float value) { return std::isfinite(value); })) {
    return Fail(Code::kCorrupt, "The reward model's output is not finite. Choose another one.");
  }
  const size_t labels = backend_->traits().labels;
  for (size_t i = 0; i < outputs.size(); i += labels) {
    logits.emplace_back(std::from_range, outputs.subspan(i, labels));
  }
  return {};
}

}  // namespace joust::runtime
