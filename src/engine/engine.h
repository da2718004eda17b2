// A language model and its reward model, ready to answer.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "base/file.h"
#include "base/progress.h"
#include "engine/reranker.h"
#include "engine/scheduler.h"
#include "protocol/completion.h"
#include "protocol/predict.h"

namespace joust {

struct LoadedModel {
  std::unique_ptr<Backend> backend;
  Tokenizer tokenizer;
};

// Thread-safe.
class Engine {
 public:
  struct Options {
    Path model;
    Path reward;  // May be empty.
    size_t threads = 1;
    size_t cache_bytes = size_t{2} << 30;
  };

  // `reporter` also hears of prompts that the model's context cuts short.
  static Result<std::unique_ptr<Engine>> Load(const Options& options, Reporter reporter);

  const std::string& name() const { return name_; }

  // Formats and truncates, samples best_of candidates, scores them and picks one. An empty
  // candidate never beats one with text.
  Result<Prediction> Predict(const PredictRequest& request, const http::Cancelled& cancelled = {});

  Result<Completion> Complete(const CompletionRequest& request,
                              const http::Cancelled& cancelled = {});

 private:
  Engine(std::string name, LoadedModel model, std::unique_ptr<Reranker> reranker,
         Reporter reporter);

  std::string name_;
  LoadedModel model_;
  std::unique_ptr<Reranker> reranker_;  // May be null.
  Reporter reporter_;
  std::atomic<size_t> reported_budget_ = 0;
  Scheduler scheduler_;
};

}  // namespace joust
