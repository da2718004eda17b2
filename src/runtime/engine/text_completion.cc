#include "runtime/engine/text_completion.h"

#include <algorithm>
#include <ranges>

#include "base/hash.h"
#include "base/text.h"

namespace joust::runtime {
namespace {

// Of one answer, in which each takes some forty bytes.
constexpr size_t kMaxLogProbabilities = size_t{1} << 20;

// A raw prompt is its author's own template, so it may spell control tokens.
Tokens TokensOf(const wire::CompletionRequest::Input& input, const Tokenizer& tokenizer) {
  if (const auto* tokens = std::get_if<Tokens>(&input)) return *tokens;
  return tokenizer.EncodeWithBos({{.text = std::get<std::string>(input), .from_template = true}});
}

std::string EchoOf(const wire::CompletionRequest::Input& input, const Tokenizer& tokenizer) {
  if (const auto* text = std::get_if<std::string>(&input)) return *text;
  std::string bytes;
  for (const Token token : std::get<Tokens>(input)) bytes += tokenizer.BytesOf(token);
  return RepairUtf8(bytes);
}

// It always draws a token, even if the caller wants only the prompt back.
GenerationRequest GenerationOf(const wire::CompletionRequest& request, Tokens prompt,
                               size_t context_length) {
  const size_t room = context_length - std::min(context_length, prompt.size());
  const size_t most = request.max_tokens.value_or(std::min(room, model::kMaxOutputTokens));
  return {.prompt = std::move(prompt),
          .candidates = request.best_of,
          .max_tokens = std::max<size_t>(most, 1),
          .sampling = request.sampling,
          .stop = {.words = request.stop},
          .ignore_eos = request.ignore_eos,
          .seed = request.seed.value_or(RandomSeed()),
          .cache_prompt = request.cache_prompt,
          .scores = request.logprobs,
          .scores_prompt = request.echo && request.logprobs.has_value()};
}

Result<> CheckScoreCount(std::span<const GenerationRequest> generations) {
  size_t count = 0;
  for (const GenerationRequest& each : generations) {
    const size_t tokens = each.max_tokens + (each.scores_prompt ? each.prompt.size() : 0);
    if (each.scores) count += each.candidates * tokens * (*each.scores + 1);
  }
  if (count <= kMaxLogProbabilities) return {};
  return Fail({.code = Code::kUnsupported, .subject = "logprobs"},
              "The answer could hold {} log-probabilities, and the limit is {}. Lower logprobs, or "
              "send fewer prompts at once.",
              count, kMaxLogProbabilities);
}

std::vector<wire::TokenLogprob> LogprobsOf(const GenerationRequest& generation,
                                           std::span<const TokenScore> scores,
                                           const Tokenizer& tokenizer) {
  const auto text_of = [&](Token token) { return RepairUtf8(tokenizer.BytesOf(token)); };
  std::vector<wire::TokenLogprob> logprobs;
  if (generation.scores_prompt) logprobs.push_back({text_of(generation.prompt.front())});
  for (const auto& [taken, likeliest] : scores) {
    wire::TokenLogprob& entry = logprobs.emplace_back(text_of(taken.token), taken.log_probability);
    for (const auto& [token, value] : likeliest) entry.likeliest.emplace(text_of(token), value);
  }
  return logprobs;
}

void DropDrawnToken(Generated& candidate) {
  candidate.text.clear();
  candidate.tokens = 0;
  candidate.hit_limit = true;
  if (!candidate.scores.empty()) candidate.scores.pop_back();
}

}  // namespace

Result<wire::Completion> CompleteText(Generator& generator, const wire::CompletionRequest& request,
                                      const std::shared_ptr<const LoraWeights>& adapter,
                                      const net::Cancelled& cancelled, const CandidateSink& sink) {
  auto* const model = dynamic_cast<TokenGenerator*>(&generator);
  if (model == nullptr) {
    return Fail(Code::kUnsupported,
                "This worker has no tokenizer, so it takes only conversations. Use :predict, or "
                "start it with MODEL.");
  }
  const Tokenizer& tokenizer = model->tokenizer();
  std::vector<GenerationRequest> generations;
  generations.reserve(request.prompts.size());
  for (const wire::CompletionRequest::Input& input : request.prompts) {
    generations.push_back(
        GenerationOf(request, TokensOf(input, tokenizer), model->context_length()));
    generations.back().adapter = adapter;
    generations.back().caller = request.caller;
  }
  JOUST_TRY(CheckScoreCount(generations));

  wire::Completion completion;
  const CandidateSink by_choice = [&](size_t candidate, std::string_view text) {
    sink(completion.choices.size() + candidate, text);
  };
  for (auto&& [input, generation] : std::views::zip(request.prompts, generations)) {
    generation.cancelled = cancelled;
    generation.sink = sink ? by_choice : nullptr;
    std::vector<Generated> generated = JOUST_TRY(model->Generate(generation));
    if (request.max_tokens == 0U) std::ranges::for_each(generated, DropDrawnToken);
    completion.prompt_tokens += generation.prompt.size();
    completion.cached_tokens += generated.front().cached_tokens;
    for (const Generated& candidate : generated) completion.completion_tokens += candidate.tokens;
    if (request.best_of > request.n) {
      std::ranges::stable_sort(generated, std::greater(), &Generated::mean_log_probability);
    }
    const std::string echo = request.echo ? EchoOf(input, tokenizer) : "";
    for (const Generated& candidate : std::span(generated).first(request.n)) {
      auto& choice = completion.choices.emplace_back(echo + candidate.text, candidate.hit_limit);
      if (request.logprobs) choice.logprobs = LogprobsOf(generation, candidate.scores, tokenizer);
    }
  }
  return completion;
}

}  // namespace joust::runtime
