#include "runtime/engine/generator.h"

#include "runtime/engine/truncation.h"

namespace joust::runtime {
namespace {

class LocalGenerator final : public TokenGenerator {
 public:
  LocalGenerator(LoadedModel model, size_t idle_limit, std::shared_ptr<const Traffic> traffic)
      : TokenGenerator(std::move(model.tokenizer)),
        backend_(std::move(model.backend)),
        scheduler_(*backend_, tokenizer(), idle_limit, std::move(traffic)) {}

  size_t context_length() const override { return backend_->traits().context_length; }
  Scheduler::Usage usage() const override { return scheduler_.usage(); }
  Result<> CheckReady() override { return {}; }

  Result<std::shared_ptr<const LoraWeights>> LoadAdapter(const GgufFile& file) override {
    return backend_->LoadAdapter(file);
  }

  Result<std::vector<Generated>> Generate(GenerationRequest request) override {
    return scheduler_.Generate(std::move(request));
  }

 private:
  std::unique_ptr<Backend> backend_;
  Scheduler scheduler_;
};

}  // namespace

Result<Generation> TokenGenerator::Reply(const wire::PredictRequest& chat, size_t budget,
                                         GenerationRequest request) {
  FittedPrompt input = JOUST_TRY(FitPrompt(chat.formatter, chat.conversation, budget,
                                           std::bind_front(&Tokenizer::EncodeWithBos, &tokenizer_),
                                           chat.generation.truncation_step));
  request.prompt = std::move(input.tokens);
  Generation drafts{.input = model::TextOf(input.prompt), .input_tokens = request.prompt.size()};
  drafts.candidates = JOUST_TRY(Generate(std::move(request)));
  return drafts;
}

std::unique_ptr<Generator> MakeLocalGenerator(LoadedModel model, size_t idle_limit,
                                              std::shared_ptr<const Traffic> traffic) {
  return std::make_unique<LocalGenerator>(std::move(model), idle_limit, std::move(traffic));
}

}  // namespace joust::runtime
