#include "runtime/backends/cpu/backend.h"

#include <cassert>
#include <map>

#include "runtime/backends/cpu/forward.h"

namespace joust::runtime::cpu {
namespace {

static_assert(kCacheBlock % kBlockTokens == 0);

class CpuBackend final : public Backend {
 public:
  CpuBackend(std::shared_ptr<const Model> model, const Kernels& kernels,
             std::shared_ptr<ThreadPool> pool, size_t capacity, PauseHook pause = {})
      : model_(std::move(model)),
        kernels_(kernels),
        pool_(std::move(pool)),
        capacity_(capacity),
        blocks_(model_->attention),
        pass_(*model_, kernels_, *pool_, std::move(pause)) {}

  const ModelTraits& traits() const override { return model_->traits; }

  std::string Describe() const override {
    return fmt::format("Joust's CPU kernels, with {} and {} threads", kernels_.instruction_set,
                       pool_->threads());
  }

  std::unique_ptr<Backend> CloneSharingWeights(PauseHook pause) const override {
    return std::make_unique<CpuBackend>(model_, kernels_,
                                        std::make_shared<ThreadPool>(pool_->threads()), capacity_,
                                        std::move(pause));
  }

  Result<std::shared_ptr<const LoraWeights>> LoadAdapter(const GgufFile& file) const override {
    return LoadLora(file, model_->config);
  }

  size_t capacity() const override { return capacity_; }

  size_t RoomFor(size_t prompt, size_t branches, size_t new_tokens) const override {
    const size_t unshared = prompt % kBlockTokens;
    return prompt - unshared + branches * hwy::RoundUpTo(unshared + new_tokens, kBlockTokens);
  }

  SequenceId Open() override { return Add({}); }
  SequenceId Fork(SequenceId sequence, size_t length) override {
    return Add(sequences_.at(sequence).First(length));
  }
  void Close(SequenceId sequence) override { sequences_.erase(sequence); }

  Result<std::span<const float>> Forward(std::span<const Step> steps) override {
    const bool causal = model_->traits.causal;
    std::vector<ForwardPass::Input> inputs;
    for (const Step& step : steps) {
      KvSequence& sequence = sequences_.at(step.sequence);
      const size_t start = sequence.length;
      blocks_.Extend(sequence, step.tokens.size());
      assert(sequence.length <= model_->traits.context_length && (causal || start == 0));
      const size_t pooled = causal ? sequence.length - 1 : 0;
      for (size_t position = start; position < sequence.length; ++position) {
        inputs.push_back(
            {.token = step.tokens[position - start],
             .segment = position >= step.second_segment ? 1U : 0U,
             .slot = {&sequence, position, causal ? position + 1 : sequence.length},
             .wants_output = step.wants_every_output || (step.wants_output && position == pooled),
             .role = step.role,
             .adapter = static_cast<const PackedLora*>(step.adapter)});
      }
    }
    return pass_.Run(inputs).all();
  }

 private:
  SequenceId Add(KvSequence sequence) {
    sequences_.emplace(++last_id_, std::move(sequence));
    return last_id_;
  }

  std::shared_ptr<const Model> model_;
  const Kernels& kernels_;
  std::shared_ptr<ThreadPool> pool_;
  size_t capacity_;
  KvPool blocks_;
  std::map<SequenceId, KvSequence> sequences_;
  SequenceId last_id_ = 0;
  ForwardPass pass_;
};

}  // namespace

Result<std::unique_ptr<Backend>> LoadBackend(const GgufFile& file, std::shared_ptr<ThreadPool> pool,
                                             size_t cache_bytes, const Kernels& kernels) {
  auto model = std::make_shared<const Model>(JOUST_TRY(LoadModel(file)));
  const size_t blocks = cache_bytes / model->attention.block_bytes();
  return std::make_unique<CpuBackend>(std::move(model), kernels, std::move(pool),
                                      blocks * kBlockTokens);
}

}  // namespace joust::runtime::cpu
