#include "runtime/engine/engine.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "model/model_ref.h"
#include "runtime/arch/gguf_file.h"
#include "runtime/backends/llama/devices.h"
#include "runtime/engine/echo.h"
#include "runtime/engine/length_reward.h"
#include "runtime/engine/reward_prompt.h"
#include "runtime/engine/text_completion.h"

namespace joust::runtime {
namespace {

constexpr size_t kShortestEchoInAMessage = 24;  // Bytes, of the rest of an unfinished one.

Result<LoadedModel> LoadModel(const Path& path, std::shared_ptr<cpu::ThreadPool> pool,
                              const Engine::Options& options, model::BackendChoice choice) {
  Result<LoadedModel> model =
      GgufFile::Open(path).and_then([&](const GgufFile& file) -> Result<LoadedModel> {
        return LoadedModel::Load(file, std::move(pool), options.settings.cache_bytes, choice,
                                 JOUST_TRY(llama::FindGpus(options.gpus)));
      });
  // By this name a server finds the artifact that it must convert again.
  if (!model && model.error().code == Code::kCorrupt) model.error().subject = path.filename();
  return model;
}

// The tokens of a live cache that the prompts of finished requests may keep.
size_t IdleLimit(const LoadedModel& model, const Engine::Options& options) {
  const size_t capacity = model.backend->capacity();
  if (options.settings.prefix_cache_bytes >= options.settings.cache_bytes) return capacity;
  const double share = static_cast<double>(options.settings.prefix_cache_bytes) /
                       static_cast<double>(options.settings.cache_bytes);
  return static_cast<size_t>(share * static_cast<double>(capacity));
}

Result<std::unique_ptr<Scorer>> LoadReward(std::shared_ptr<cpu::ThreadPool> pool,
                                           const Engine::Options& options,
                                           const Reporter& reporter) {
  LoadedModel reward =
      JOUST_TRY(LoadModel(options.reward, std::move(pool), options, model::BackendChoice::kAuto));
  JOUST_TRY(model::CheckRewardLabels(options.reward.string(), reward.backend->traits().labels));
  if (!reward.why_libllama.empty() || options.gpus != model::kNoGpus) {
    reporter.log(Level::kInfo, reward.Describe("reward model"));
  }
  if (reward.reward.has_chat_template && !reward.reward.format) {
    reporter.log(Level::kWarning,
                 "The reward model's chat template matches no preset. It may score badly unless "
                 "requests write its format out as reward_formatter.");
  }
  const size_t idle_limit = IdleLimit(reward, options);
  return std::make_unique<Scorer>(std::move(reward), idle_limit, options.traffic);
}

// The rest of an unfinished message keeps the space that joins it to the start.
std::string_view TrimReply(const model::Conversation& conversation, std::string_view text) {
  return conversation.continue_final_message ? TrimEnd(text) : Trim(text);
}

// The reward model reads a reply as it followed the prompt, leading space and all. The rest of an
// unfinished message comes after the end of its `start`, which must leave it room.
std::string TurnToScore(const model::Formatter& formatter, std::string_view start,
                        std::string_view reply) {
  constexpr size_t kBytesOfStart = 512;
  if (start.empty()) return std::string(TrimEnd(reply));
  return AsContinuation(formatter, fmt::format("{}{}", Tail(start, kBytesOfStart), reply));
}

// A reply is trimmed, so whitespace is passed on only once it lies between words.
CandidateSink Trimming(const model::Conversation& conversation, const wire::TextSink& sink) {
  return [&, all = std::string(), told = size_t{0}](size_t, std::string_view text) mutable {
    all += text;
    const std::string_view trimmed = TrimReply(conversation, all);
    if (trimmed.size() > told) sink(trimmed.substr(std::exchange(told, trimmed.size())));
  };
}

}  // namespace

Result<std::unique_ptr<Engine>> Engine::Load(const Options& options, Reporter reporter) {
  const auto pool = std::make_shared<cpu::ThreadPool>(options.settings.threads);
  std::unique_ptr<Engine> engine(new Engine(options.traffic, std::move(reporter)));
  if (options.upstream) {
    engine->live_ = engine->background_ = options.upstream;
  } else {
    LoadedModel model =
        JOUST_TRY(LoadModel(options.model, pool, options, options.settings.backend));
    if (model.backend->traits().labels > 0) {
      return Fail(Code::kUnsupported,
                  "{} is a classifier, which cannot write replies. Give it as --guard, or as "
                  "--reward beside a language model.",
                  options.model.string());
    }
    JOUST_TRY(engine->AddModel(std::move(model), options));
  }
  if (!options.reward.empty()) {
    engine->scorer_ = JOUST_TRY(LoadReward(pool, options, engine->reporter_));
    engine->gpus_.append_range(engine->scorer_->gpus());
  }
  return engine;
}

Result<std::unique_ptr<Scorer>> Engine::LoadScorer(const Options& options,
                                                   const Reporter& reporter) {
  return LoadReward(std::make_shared<cpu::ThreadPool>(options.settings.threads), options, reporter);
}

Result<> Engine::AddModel(LoadedModel model, const Options& options) {
  reporter_.log(Level::kInfo, model.Describe("model"));
  gpus_.append_range(model.gpus);
  const size_t idle_limit = IdleLimit(model, options);
  LoadedModel yielding = model.YieldingTo(traffic_);
  JOUST_TRY((options.expects_background ? yielding : model).backend->Preallocate());
  background_ =
      MakeLocalGenerator(std::move(yielding), std::min(idle_limit, PrefixCache::kOnlyWhileRunning));
  live_ = MakeLocalGenerator(std::move(model), idle_limit, traffic_);
  return {};
}

Result<wire::Prediction> Engine::Predict(const wire::PredictRequest& request,
                                         const net::Cancelled& cancelled,
                                         const wire::TextSink& sink) {
  if (!request.background) {
    const Traffic::LiveRequest live = traffic_->Enter(request.caller.is_application());
    return PredictIn(*live_, request, cancelled, sink);
  }
  const Seconds yielded_before = traffic_->yielded();
  wire::Prediction prediction = JOUST_TRY(PredictIn(*background_, request, cancelled, sink));
  prediction.yielded = traffic_->yielded() - yielded_before;
  return prediction;
}

Result<wire::Prediction> Engine::PredictIn(Generator& generator,
                                           const wire::PredictRequest& request,
                                           const net::Cancelled& cancelled,
                                           const wire::TextSink& sink) {
  const model::GenerationParams& params = request.generation;
  const model::InputBudget budget =
      JOUST_TRY(model::BudgetInput(params, generator.context_length()));
  if (budget.warning && reported_budget_.exchange(budget.tokens) != budget.tokens) {
    reporter_.log(Level::kWarning, *budget.warning);
  }
  const std::shared_ptr<const LoraWeights> adapter = JOUST_TRY(adapters_.Find(request.adapter));
  auto [input, input_tokens, generated] = JOUST_TRY(generator.Reply(
      request, budget.tokens,
      {.candidates = params.best_of,
       .max_tokens = params.max_output_tokens,
       .sampling = params.sampling,
       .stop = {.words = params.stopping_words,
                .skip_leading_whitespace = !request.conversation.continue_final_message},
       .ignore_eos = request.ignore_eos,
       .seed = request.seed.value_or(RandomSeed()),
       .cancelled = cancelled,
       .sink = sink && params.best_of == 1 ? Trimming(request.conversation, sink) : nullptr,
       .cache_prompt = request.cache_prompt,
       .background = request.background,
       .adapter = adapter,
       .caller = request.caller}));
  wire::Prediction prediction{.model_input = std::move(input), .input_tokens = input_tokens};
  prediction.cached_tokens = generated.front().cached_tokens;
  model::Conversation answered = request.conversation;
  const std::string start = answered.TakeUnfinishedText();
  std::vector<std::string> replies;
  for (const Generated& candidate : generated) {
    replies.push_back(TurnToScore(request.reward_formatter, start, candidate.text));
    prediction.candidates.emplace_back(std::string(TrimReply(request.conversation, candidate.text)),
                                       candidate.mean_log_probability, candidate.tokens,
                                       candidate.hit_limit);
    prediction.output_tokens += candidate.tokens;
  }
  if (request.pick_longest) {
    for (wire::Prediction::Candidate& candidate : prediction.candidates) {
      candidate.reward = LengthReward(candidate.text, candidate.hit_limit);
    }
  } else if (request.scored_elsewhere) {
    prediction.replies_to_score = std::move(replies);
  } else if (scorer_) {
    prediction.SetScores(JOUST_TRY(scorer_->Score({request, std::move(replies)}, cancelled)));
  }
  const EchoFinder echoes(request.conversation, prediction.model_input);
  for (wire::Prediction::Candidate& candidate : prediction.candidates) {
    // A name or a full stop may well be the rest of a message.
    const size_t shortest_echo = start.empty() ? 1 : kShortestEchoInAMessage;
    candidate.is_echo = candidate.text.size() >= shortest_echo && echoes.IsEcho(candidate.text);
  }
  prediction.model_output = prediction.Ranked().front().text;
  return prediction;
}

Result<wire::Completion> Engine::Complete(const wire::CompletionRequest& request,
                                          const net::Cancelled& cancelled,
                                          const CandidateSink& sink) {
  const Traffic::LiveRequest live = traffic_->Enter(request.caller.is_application());
  return CompleteText(*live_, request, JOUST_TRY(adapters_.Find(request.adapter)), cancelled, sink);
}

}  // namespace joust::runtime
