// A model that says whether a reply is safe.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/engine/text_runner.h"
#include "runtime/engine/traffic.h"
#include "wire/moderation.h"

namespace joust::runtime {

// A sequence classifier (classifier.h) or a language model (generative.h). Thread-safe.
class Guard {
 public:
  struct Options {
    Path model;
    size_t threads = 1;
    std::shared_ptr<Traffic> traffic = std::make_shared<Traffic>();
    std::vector<model::Gpu> gpus;  // Those that it may use.
  };

  // Fails as LoadedModel::Load() does, and with kUnsupported for a classifier without label names.
  static Result<std::unique_ptr<Guard>> Load(const Options& options);

  const std::vector<model::Gpu>& gpus() const { return gpus_; }
  const std::string& description() const { return description_; }  // Of what it runs on.

  // If it has a chat template that we cannot follow.
  const std::optional<std::string>& warning() const { return warning_; }

  // kUnsupported means that the model is no guard under the request's rubric, whatever the reply.
  // No other failure has that code or shares its HTTP status. Live requests take turns, and so do
  // background ones, which also pause for live traffic.
  Result<wire::ModerationResult> Moderate(const wire::ModerationRequest& request,
                                          const net::Cancelled& cancelled = {});

 private:
  static constexpr size_t kLongestText = 2048;  // In tokens.

  using Method = std::function<Result<wire::ModerationResult>(
      TextRunner&, const wire::ModerationRequest&, const net::Cancelled&)>;

  Guard(LoadedModel model, Method method, std::shared_ptr<Traffic> traffic)
      : method_(std::move(method)),
        traffic_(std::move(traffic)),
        gpus_(model.gpus),
        description_(model.Describe("guard")),
        background_(model.YieldingTo(traffic_), kLongestText),
        live_(std::move(model), kLongestText) {}

  Method method_;
  std::shared_ptr<Traffic> traffic_;
  std::vector<model::Gpu> gpus_;
  std::string description_;
  std::optional<std::string> warning_;
  TextRunner background_;
  TextRunner live_;
};

}  // namespace joust::runtime
