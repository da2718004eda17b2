// A language model and its reward model, ready to answer.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "base/file.h"
#include "base/progress.h"
#include "engine/loaded_model.h"
#include "engine/reranker.h"
#include "engine/scheduler.h"
#include "protocol/completion.h"
#include "protocol/predict.h"

namespace joust {

// Thread-safe.
class Engine {
 public:
  struct Options {
    Path model;
    Path reward;  // May be empty.
    size_t threads = 1;
    size_t cache_bytes = size_t{2} << 30;  // For live requests, and again for background ones.
    std::shared_ptr<Traffic> traffic = std::make_shared<Traffic>();
    BackendChoice backend = BackendChoice::kAuto;   // Of `model` alone.
    size_t prefix_cache_bytes = size_t{256} << 20;  // Of each model's live cache.
  };

  // `reporter` also hears of prompts that the model's context cuts short.
  static Result<std::unique_ptr<Engine>> Load(const Options& options, Reporter reporter);

  Scheduler::Usage LiveUsage() const { return live_.scheduler.usage(); }
  Scheduler::Usage BackgroundUsage() const { return background_.scheduler.usage(); }

  // Formats and truncates, samples best_of candidates, scores them and picks one. An empty
  // candidate never beats one with text. A background request gets the same answer, later. As with
  // a CandidateSink, `sink` must not block.
  Result<Prediction> Predict(const PredictRequest& request, const http::Cancelled& cancelled = {},
                             const TextSink& sink = {});

  // `sink` hears each choice under its index, so it takes a `best_of` that is `n`.
  Result<Completion> Complete(const CompletionRequest& request,
                              const http::Cancelled& cancelled = {},
                              const CandidateSink& sink = {});

 private:
  // All that computes. Live and background requests have one each, so neither waits for the other.
  struct Lane {
    Lane(LoadedModel loaded, std::optional<LoadedModel> reward, double idle_share = 0);

    LoadedModel model;
    std::optional<Reranker> reranker;
    Scheduler scheduler;
  };

  Engine(const Options& options, LoadedModel model, std::optional<LoadedModel> reward,
         Reporter reporter);

  Result<Prediction> PredictIn(Lane& lane, const PredictRequest& request,
                               const http::Cancelled& cancelled, const TextSink& sink);

  std::shared_ptr<Traffic> traffic_;
  Reporter reporter_;
  std::atomic<size_t> reported_budget_ = 0;
  Lane background_;
  Lane live_;
};

}  // namespace joust
