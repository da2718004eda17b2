// A model that says which of two answers to a conversation is better.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/engine/engine.h"
#include "wire/comparison.h"

namespace joust::runtime {

// Its work gives way to live requests. Thread-safe.
class Judge {
 public:
  struct Options {
    Path model;
    size_t threads = 1;
    std::shared_ptr<Traffic> traffic = std::make_shared<Traffic>();
    std::vector<model::Gpu> gpus;  // Those that it may use.
  };

  // A chat model, which is read at its logits, or else a reward model. It fails as
  // LoadedModel::Load() does, and with kUnsupported for any other classifier.
  static Result<std::unique_ptr<Judge>> Load(const Options& options, const Reporter& reporter);

  virtual ~Judge() = default;

  // One result for each pair, in order. Two kinds of pair need no model: equal answers tie, and an
  // answer without a word loses.
  Result<std::vector<wire::Comparison>> Compare(wire::ComparisonRequest request,
                                                const net::Cancelled& cancelled = {});

  virtual size_t labels() const { return 0; }  // Of a reward model.

 protected:
  // What a verdict counts as where the judge gives no probability.
  static constexpr double kSureLogOdds = 4;

 private:
  virtual Result<std::vector<wire::Comparison>> Ask(const wire::ComparisonRequest& request,
                                                    const net::Cancelled& cancelled) = 0;
};

// It asks in both orders, and compares the logits of "A" and "B". `format` is that of the model's
// chat template, if it has a known one.
std::unique_ptr<Judge> MakeChatJudge(LoadedModel model, std::optional<model::Formatter> format);
// It scores each answer alone, by the mean reward of its replies.
std::unique_ptr<Judge> MakeRewardJudge(LoadedModel model);
// It asks a hosted model in both orders, and reads the letter in its answer.
std::unique_ptr<Judge> MakeHostedJudge(std::shared_ptr<Generator> upstream);

}  // namespace joust::runtime
