// A language model and its reward model, ready to answer.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "base/file.h"
#include "base/progress.h"
#include "model/worker_settings.h"
#include "runtime/engine/adapter_table.h"
#include "runtime/engine/generator.h"
#include "runtime/engine/scorer.h"
#include "wire/completion.h"

namespace joust::runtime {

// Thread-safe.
class Engine {
 public:
  struct Options {
    Path model;
    Path reward;  // May be empty.
    model::WorkerSettings settings;
    std::shared_ptr<Traffic> traffic = std::make_shared<Traffic>();
    std::string gpus{model::kNoGpus};     // Those that either model may use.
    std::shared_ptr<Generator> upstream;  // If set, it writes in place of `model`.
    bool expects_background =
        false;  // Those requests get the preallocated cache, and not live ones.
  };

  // `reporter` also hears of prompts that the model's context cuts short, so what it calls must
  // outlive the engine. kCorrupt, with the file's name as its subject, means a damaged file.
  static Result<std::unique_ptr<Engine>> Load(const Options& options, Reporter reporter);

  // Only the options' reward model, for a worker that scores other workers' candidates.
  static Result<std::unique_ptr<Scorer>> LoadScorer(const Options& options,
                                                    const Reporter& reporter);

  // An upstream server's is all live.
  Scheduler::Usage LiveUsage() const { return live_->usage(); }
  Scheduler::Usage BackgroundUsage() const {
    return has_upstream() ? Scheduler::Usage() : background_->usage();
  }

  bool has_upstream() const { return live_ == background_; }
  // Of each model, so one may repeat.
  const std::vector<model::Gpu>& gpus() const { return gpus_; }

  Result<> CheckReady() { return live_->CheckReady(); }

  // Requests may then name it.
  Result<> LoadAdapter(const std::string& name, const Path& file) {
    return adapters_.Load(name, file, *live_);
  }
  AdapterTable& adapters() { return adapters_; }

  // Formats and truncates, samples best_of candidates, scores them and picks the first of
  // Prediction::Ranked(). A background request gets the same answer, later. As with
  // a CandidateSink, `sink` must not block.
  Result<wire::Prediction> Predict(const wire::PredictRequest& request,
                                   const net::Cancelled& cancelled = {},
                                   const wire::TextSink& sink = {});

  // `sink` hears each choice under its index, so it takes a `best_of` that is `n`.
  Result<wire::Completion> Complete(const wire::CompletionRequest& request,
                                    const net::Cancelled& cancelled = {},
                                    const CandidateSink& sink = {});

 private:
  Engine(std::shared_ptr<Traffic> traffic, Reporter reporter)
      : traffic_(std::move(traffic)), reporter_(std::move(reporter)) {}

  Result<> AddModel(LoadedModel model, const Options& options);

  Result<wire::Prediction> PredictIn(Generator& generator, const wire::PredictRequest& request,
                                     const net::Cancelled& cancelled, const wire::TextSink& sink);

  std::shared_ptr<Traffic> traffic_;
  Reporter reporter_;
  std::atomic<size_t> reported_budget_ = 0;
  std::vector<model::Gpu> gpus_;
  // Live and background requests have one each, so neither waits for the other.
  std::shared_ptr<Generator> background_;
  std::shared_ptr<Generator> live_;
  std::unique_ptr<Scorer> scorer_;  // May be null.
  AdapterTable adapters_;
};

}  // namespace joust::runtime
