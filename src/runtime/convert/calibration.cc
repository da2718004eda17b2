#include "runtime/convert/calibration.h"

#include <algorithm>
#include <map>
#include <optional>

#include "runtime/backends/cpu/layer_by_layer.h"
#include "runtime/convert/calibration_text.h"
#include "runtime/convert/gptq.h"

namespace joust::runtime::convert {
namespace {

using cpu::LayerInput;

// The matrices that each input of a layer goes into.
std::map<LayerInput, std::vector<TensorInfo>> MatricesOf(const LayerTensors& layer) {
  return {{LayerInput::kAttention, {layer.query, layer.key, layer.value, layer.fused_qkv}},
          {LayerInput::kAttentionOut, {layer.attention_out}},
          {LayerInput::kFeedForward, {layer.gate, layer.up, layer.expert_gate, layer.expert_up}},
          {LayerInput::kDown, {layer.down, layer.expert_down}}};
}

class Calibrator {
 public:
  Calibrator(const CalibrationInput& input, const GgufFile& draft, AtomicFile& file)
      : input_(input), draft_(draft), file_(file), pool_(input.threads) {}

  Result<> Run(std::span<const Tokens> texts, const Reporter& reporter) {
    const auto observe = [this](LayerInput kind, const cpu::Batch& samples) {
      if (samples.width() % cpu::kGroup == 0) MomentsOf(kind, samples.width()).Add(samples, pool_);
    };
    const size_t layers = input_.plan.config.layers;
    reporter.progress({"Calibrating", 0, layers});
    return cpu::ObserveLayerByLayer(draft_, texts, pool_, observe, [&](size_t layer) {
      return RewriteLayer(layer).transform(
          [&] { reporter.progress({"Calibrating", layer + 1, layers}); });
    });
  }

 private:
  SecondMoments& MomentsOf(LayerInput kind, size_t inputs) {
    return moments_.try_emplace(kind, inputs).first->second;
  }

  Result<> RewriteLayer(size_t layer) {
    for (const auto& [kind, matrices] : MatricesOf(TensorsOfLayer(input_.plan.config, layer))) {
      std::optional<GptqRounder> rounder;
      for (const TensorPlan& tensor : input_.plan.tensors) {
        if (!std::ranges::contains(matrices, tensor.name, &TensorInfo::name)) continue;
        const std::optional<GgufFile::Tensor> stored = draft_.FindTensor(tensor.name);
        if (!stored || stored->type != GGML_TYPE_Q4_0) continue;
        if (!rounder) rounder = JOUST_TRY(GptqRounder::For(MomentsOf(kind, tensor.columns), pool_));
        JOUST_TRY(Rewrite(tensor, stored->offset, *rounder));
      }
      moments_.erase(kind);
    }
    return {};
  }

  Result<> Rewrite(const TensorPlan& tensor, uint64_t offset, const GptqRounder& rounder) {
    constexpr uint64_t kValuesAtOnce = 1 << 22;
    const uint64_t row_bytes = ggml_row_size(GGML_TYPE_Q4_0, static_cast<int64_t>(tensor.columns));
    const uint64_t step = RowsPerPiece(tensor, kValuesAtOnce);
    std::vector<float> weights;
    for (uint64_t first = 0; first < tensor.rows; first += step) {
      weights.resize(std::min(step, tensor.rows - first) * tensor.columns);
      JOUST_TRY(input_.weights(tensor, first, weights));
      JOUST_TRY(file_.WriteAt(offset + (tensor.expert * tensor.rows + first) * row_bytes,
                              rounder.Round(weights, pool_)));
    }
    return {};
  }

  const CalibrationInput& input_;
  const GgufFile& draft_;
  AtomicFile& file_;
  cpu::ThreadPool pool_;
  std::map<LayerInput, SecondMoments> moments_;  // Of the current layer.
};

}  // namespace

Result<> Calibrate(const CalibrationInput& input, AtomicFile& file, const Reporter& reporter) {
  const GgufFile draft = JOUST_TRY(GgufFile::Open(file.TemporaryPath()));
  const std::vector<Tokens> texts =
      JOUST_TRY(CalibrationText(draft, input.chat, input.conversations, reporter));
  return Calibrator(input, draft, file).Run(texts, reporter);
}

}  // namespace joust::runtime::convert
