#include "runtime/backends/cpu/layer_by_layer.h"

#include "runtime/backends/cpu/forward.h"
#include "runtime/backends/cpu/instruction_set.h"

namespace joust::runtime::cpu {

namespace {

void AppendInputs(const Model& model, const Tokens& text, const KvSequence& sequence,
                  std::vector<ForwardPass::Input>& inputs) {
  for (size_t at = 0; at < text.size(); ++at) {
    inputs.push_back({.token = text[at],
                      .slot = {&sequence, at, model.traits.causal ? at + 1 : text.size()},
                      .wants_output = true,
                      .role = Role::kReply});
  }
}

}  // namespace

Result<Batch> RunLayerByLayer(const GgufFile& file, std::span<const Tokens> texts, size_t threads,
                              const std::function<void(size_t done, size_t total)>& progress) {
  const Model model = JOUST_TRY(LoadWithoutLayers(file));
  KvPool blocks(model.attention);
  std::vector<KvSequence> sequences(texts.size());
  std::vector<ForwardPass::Input> inputs;
  for (size_t i = 0; i < texts.size(); ++i) {
    blocks.Extend(sequences[i], texts[i].size());
    AppendInputs(model, texts[i], sequences[i], inputs);
  }
  ThreadPool pool(threads);
  ForwardPass pass(model, ChosenKernels(), pool, {});
  pass.Embed(inputs);
  for (size_t i = 0; i < model.config.layers; ++i) {
    progress(i, model.config.layers);
    pass.RunLayer(i, JOUST_TRY(LoadLayer(file, i)), inputs);
  }
  return std::move(pass.Finish(inputs));
}

Result<> ObserveLayerByLayer(const GgufFile& file, std::span<const Tokens> texts, ThreadPool& pool,
                             const InputObserver& observer,
                             const std::function<Result<>(size_t layer)>& layer_done) {
  const Model model = JOUST_TRY(LoadWithoutLayers(file));
  KvPool blocks(model.attention);
  ForwardPass pass(model, ChosenKernels(), pool, {});
  pass.Observe(observer);
  std::vector<Batch> residuals(texts.size());
  for (size_t index = 0; index < model.config.layers; ++index) {
    const Layer layer = JOUST_TRY(LoadLayer(file, index));
    for (size_t i = 0; i < texts.size(); ++i) {
      KvSequence sequence;
      blocks.Extend(sequence, texts[i].size());
      std::vector<ForwardPass::Input> inputs;
      AppendInputs(model, texts[i], sequence, inputs);
      pass.Embed(inputs);
      if (index > 0) pass.residual().Assign(residuals[i]);
      pass.RunLayer(index, layer, inputs);
      residuals[i].Assign(pass.residual());
    }
    JOUST_TRY(layer_done(index));
  }
  return {};
}

}  // namespace joust::runtime::cpu
