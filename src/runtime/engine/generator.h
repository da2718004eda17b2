// What writes the candidates: a model of our own, or another server.
#pragma once

#include "runtime/engine/loaded_model.h"
#include "runtime/engine/scheduler.h"
#include "wire/predict.h"

namespace joust::runtime {

struct Generation {
  std::string input;  // What the model read, if that was a conversation.
  size_t input_tokens = 0;
  std::vector<Generated> candidates;
};

// Thread-safe.
class Generator {
 public:
  virtual ~Generator() = default;

  virtual size_t context_length() const = 0;

  // Answers the conversation, of which the model reads at most `budget` tokens. `request` has all
  // but its prompt.
  virtual Result<Generation> Reply(const wire::PredictRequest& chat, size_t budget,
                                   GenerationRequest request) = 0;

  virtual Scheduler::Usage usage() const = 0;
  virtual Result<> CheckReady() = 0;

  // Reads a GGUF adapter, for requests to this generator and to its background twin. The file may
  // be removed afterwards. kCorrupt if it does not fit the model.
  virtual Result<std::shared_ptr<const LoraWeights>> LoadAdapter(const GgufFile& /*file*/) {
    return Fail(Code::kUnsupported, "This upstream server takes no adapter from Joust. Merge it.");
  }
};

// One whose tokenizer we have, so that its prompts are token ids of our making.
class TokenGenerator : public Generator {
 public:
  explicit TokenGenerator(Tokenizer tokenizer) : tokenizer_(std::move(tokenizer)) {}

  Result<Generation> Reply(const wire::PredictRequest& chat, size_t budget,
                           GenerationRequest request) final;

  // Continues the request's own prompt.
  virtual Result<std::vector<Generated>> Generate(GenerationRequest request) = 0;

  const Tokenizer& tokenizer() const { return tokenizer_; }

 private:
  Tokenizer tokenizer_;
};

// Runs the model under a Scheduler, whose prefix cache keeps up to `idle_limit` tokens.
std::unique_ptr<Generator> MakeLocalGenerator(LoadedModel model, size_t idle_limit,
                                              std::shared_ptr<const Traffic> traffic = nullptr);

}  // namespace joust::runtime
