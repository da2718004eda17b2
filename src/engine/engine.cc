#include "engine/engine.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "domain/model_ref.h"
#include "engine/gguf_file.h"
#include "engine/truncation.h"

namespace joust {
namespace {

Result<LoadedModel> LoadModel(const Path& path, std::shared_ptr<cpu::ThreadPool> pool,
                              size_t cache_bytes, BackendChoice choice) {
  return LoadedModel::Load(JOUST_TRY(GgufFile::Open(path)), std::move(pool), cache_bytes, choice);
}

void TellBackend(std::string_view role, const LoadedModel& model, const Reporter& reporter) {
  reporter.log(Level::kInfo,
               std::string(Trim(fmt::format("The {} runs on {}. {}", role,
                                            model.backend->Describe(), model.why_libllama))));
}

// The part of a live cache that the prompts of finished requests may keep.
double IdleShare(const Engine::Options& options) {
  if (options.prefix_cache_bytes >= options.cache_bytes) return 1;
  return static_cast<double>(options.prefix_cache_bytes) / static_cast<double>(options.cache_bytes);
}

size_t IdleLimit(const LoadedModel& model, double share) {
  return static_cast<size_t>(share * static_cast<double>(model.backend->capacity()));
}

// A raw prompt is its author's own template, so it may spell control tokens.
Tokens TokensOf(const CompletionRequest::Input& input, const Tokenizer& tokenizer) {
  if (const auto* tokens = std::get_if<Tokens>(&input)) return *tokens;
  return tokenizer.EncodeWithBos({{.text = std::get<std::string>(input), .from_template = true}});
}

// A reply is trimmed, so whitespace is passed on only once it lies between words.
CandidateSink Trimming(const TextSink& sink) {
  return [&sink, all = std::string(), told = size_t{0}](size_t, std::string_view text) mutable {
    all += text;
    const std::string_view trimmed = Trim(all);
    if (trimmed.size() > told) sink(trimmed.substr(std::exchange(told, trimmed.size())));
  };
}

}  // namespace

Result<std::unique_ptr<Engine>> Engine::Load(const Options& options, Reporter reporter) {
  const auto pool = std::make_shared<cpu::ThreadPool>(options.threads);
  LoadedModel model =
      JOUST_TRY(LoadModel(options.model, pool, options.cache_bytes, options.backend));
  if (model.backend->traits().labels > 0) {
    return Fail(Code::kUnsupported,
                "{} is a classifier, which cannot write replies. Give it as --guard, or as "
                "--reward beside a language model.",
                options.model.string());
  }
  std::optional<LoadedModel> reward;
  if (!options.reward.empty()) {
    reward = JOUST_TRY(LoadModel(options.reward, pool, options.cache_bytes, BackendChoice::kAuto));
    JOUST_TRY(CheckRewardLabels(options.reward.string(), reward->backend->traits().labels));
  }
  TellBackend("model", model, reporter);
  if (reward && !reward->why_libllama.empty()) TellBackend("reward model", *reward, reporter);
  return std::unique_ptr<Engine>(
      new Engine(options, std::move(model), std::move(reward), std::move(reporter)));
}

Engine::Lane::Lane(LoadedModel loaded, std::optional<LoadedModel> reward, double idle_share)
    : model(std::move(loaded)),
      scheduler(*model.backend, model.tokenizer, IdleLimit(model, idle_share)) {
  if (!reward) return;
  const size_t idle_limit = IdleLimit(*reward, idle_share);
  reranker.emplace(std::move(reward->backend), std::move(reward->tokenizer), idle_limit);
}

Engine::Engine(const Options& options, LoadedModel model, std::optional<LoadedModel> reward,
               Reporter reporter)
    : traffic_(options.traffic),
      reporter_(std::move(reporter)),
      background_(model.YieldingTo(traffic_),
                  reward ? std::optional(reward->YieldingTo(traffic_)) : std::nullopt),
      live_(std::move(model), std::move(reward), IdleShare(options)) {}

Result<Prediction> Engine::Predict(const PredictRequest& request, const http::Cancelled& cancelled,
                                   const TextSink& sink) {
  if (!request.background) {
    const Traffic::LiveRequest live = traffic_->Enter();
    return PredictIn(live_, request, cancelled, sink);
  }
  const Seconds yielded_before = traffic_->yielded();
  Prediction prediction = JOUST_TRY(PredictIn(background_, request, cancelled, sink));
  prediction.yielded = traffic_->yielded() - yielded_before;
  return prediction;
}

Result<Prediction> Engine::PredictIn(Lane& lane, const PredictRequest& request,
                                     const http::Cancelled& cancelled, const TextSink& sink) {
  const GenerationParams& params = request.generation;
  const InputBudget budget =
      JOUST_TRY(BudgetInput(params, lane.model.backend->traits().context_length));
  if (budget.warning && reported_budget_.exchange(budget.tokens) != budget.tokens) {
    reporter_.log(Level::kWarning, *budget.warning);
  }
  FittedPrompt input = JOUST_TRY(FitPrompt(
      request.formatter, request.conversation, budget.tokens,
      std::bind_front(&Tokenizer::EncodeWithBos, &lane.model.tokenizer), params.truncation_step));
  Prediction prediction{.model_input = TextOf(input.prompt), .input_tokens = input.tokens.size()};

  const std::vector<Generated> generated = JOUST_TRY(lane.scheduler.Generate(
      {.prompt = std::move(input.tokens),
       .candidates = params.best_of,
       .max_tokens = params.max_output_tokens,
       .sampling = params.sampling,
       .stop = {.words = params.stopping_words, .skip_leading_whitespace = true},
       .ignore_eos = request.ignore_eos,
       .seed = request.seed.value_or(RandomSeed()),
       .cancelled = cancelled,
       .sink = sink && params.best_of == 1 ? Trimming(sink) : nullptr,
       .cache_prompt = request.cache_prompt}));
  prediction.cached_tokens = generated.front().cached_tokens;
  std::vector<std::string> replies;
  for (const Generated& candidate : generated) {
    // The reward model reads a reply as it followed the prompt, leading space and all.
    replies.emplace_back(TrimEnd(candidate.text));
    prediction.candidates.emplace_back(std::string(Trim(candidate.text)),
                                       candidate.mean_log_probability, candidate.tokens,
                                       candidate.hit_limit);
    prediction.output_tokens += candidate.tokens;
  }
  if (lane.reranker) {
    Reranker::Scores scores = JOUST_TRY(lane.reranker->Score(
        request.reward_formatter, request.conversation,
        {params.max_input_tokens, params.truncation_step, request.cache_prompt}, replies,
        cancelled));
    prediction.reward_input = std::move(scores.context);
    for (size_t i = 0; i < replies.size(); ++i) prediction.candidates[i].reward = scores.rewards[i];
  }
  prediction.model_output = prediction.Ranked().front().text;
  return prediction;
}

Result<Completion> Engine::Complete(const CompletionRequest& request,
                                    const http::Cancelled& cancelled, const CandidateSink& sink) {
  const Traffic::LiveRequest live = traffic_->Enter();
  Completion completion;
  const CandidateSink by_choice = [&](size_t candidate, std::string_view text) {
    sink(completion.choices.size() + candidate, text);
  };
  for (const CompletionRequest::Input& input : request.prompts) {
    Tokens prompt = TokensOf(input, live_.model.tokenizer);
    completion.prompt_tokens += prompt.size();
    std::vector<Generated> generated =
        JOUST_TRY(live_.scheduler.Generate({.prompt = std::move(prompt),
                                            .candidates = request.best_of,
                                            .max_tokens = request.max_tokens,
                                            .sampling = request.sampling,
                                            .stop = {.words = request.stop},
                                            .ignore_eos = request.ignore_eos,
                                            .seed = request.seed.value_or(RandomSeed()),
                                            .cancelled = cancelled,
                                            .sink = sink ? by_choice : nullptr,
                                            .cache_prompt = request.cache_prompt}));
    completion.cached_tokens += generated.front().cached_tokens;
    for (const Generated& candidate : generated) completion.completion_tokens += candidate.tokens;
    if (request.best_of > request.n) {
      std::ranges::stable_sort(generated, std::greater(), &Generated::mean_log_probability);
    }
    for (Generated& candidate : std::span(generated).first(request.n)) {
      completion.choices.emplace_back(std::move(candidate.text), candidate.hit_limit);
    }
  }
  return completion;
}

}  // namespace joust
