#include "runtime/arch/lora.h"

#include <cmath>

#include "base/text.h"

namespace joust::runtime {
namespace {

// It has no path, since the file may be only a worker's copy.
std::unexpected<Error> UnusableAdapter(std::string_view why) {
  return Fail(Code::kCorrupt, "The adapter {}. Convert it again, for the model that is to run it.",
              why);
}

Result<std::vector<float>> ReadAsFloats(const GgufFile& file, const GgufFile::Tensor& tensor) {
  std::vector<float> values(tensor.rows * tensor.columns);
  if (tensor.type == GGML_TYPE_F32) {
    JOUST_TRY(file.file().ReadAt(tensor.offset, std::as_writable_bytes(std::span(values))));
    return values;
  }
  const ggml_to_float_t to_float = ggml_get_type_traits(tensor.type)->to_float;
  if (to_float == nullptr) return UnusableAdapter("has factors that are not floats");
  std::vector<std::byte> bytes(ggml_row_size(tensor.type, std::ssize(values)));
  JOUST_TRY(file.file().ReadAt(tensor.offset, bytes));
  to_float(bytes.data(), values.data(), std::ssize(values));
  return values;
}

// Its rank is 0 if the adapter leaves that matrix alone.
Result<> ReadPair(const GgufFile& file, LoraFactors& factors) {
  // Weights are about 0.02. Far larger ones could overflow in a batch that others share.
  constexpr float kLargestUpdate = 100;
  const TensorInfo& changed = factors.changed;
  const auto a = file.FindTensor(changed.name + ".lora_a");
  const auto b = file.FindTensor(changed.name + ".lora_b");
  if (!a && !b) return {};
  if (!a || !b || a->columns != changed.columns || b->rows != changed.rows ||
      a->rows != b->columns || a->rows == 0 || a->rows > kMaxLoraRank) {
    return UnusableAdapter(fmt::format("has factors that do not fit {}", changed.name));
  }
  factors.rank = a->rows;
  factors.a = JOUST_TRY(ReadAsFloats(file, *a));
  factors.b = JOUST_TRY(ReadAsFloats(file, *b));
  const auto rank = static_cast<float>(factors.rank);
  if (const float alpha = file.Real(kLoraAlphaKey).value_or(0); alpha != 0) {
    for (float& value : factors.b) value *= alpha / rank;
  }
  const float update = RootMeanSquare(factors.a) * RootMeanSquare(factors.b) * std::sqrt(rank);
  if (update <= kLargestUpdate) return {};  // NaN fails too.
  return Fail(Code::kCorrupt,
              "The adapter changes {} by NaN or by a huge amount. Its training went wrong: use "
              "another checkpoint.",
              changed.name);
}

}  // namespace

Result<> ReadLoraFactors(const GgufFile& file, const ModelConfig& base,
                         const std::function<void(const LoraFactors&)>& use) {
  if (file.Text("general.type") != "adapter" || file.Text("adapter.type") != "lora") {
    return UnusableAdapter("is no LoRA in GGUF's form");
  }
  if (file.config().family != base.family || !base.traits().llama_like) {
    return UnusableAdapter(fmt::format("is for the family '{}', and cannot be applied to a '{}'",
                                       Excerpt(file.config().family), Excerpt(base.family)));
  }
  size_t pairs = 0;
  for (size_t layer = 0; layer < base.layers; ++layer) {
    const LayerTensors tensors = TensorsOfLayer(base, layer);
    for (const LoraTargetInfo& target : kLoraTargets) {
      if (base.experts.count > 0 && target.target >= LoraTarget::kGate) break;
      LoraFactors factors{layer, target, tensors.*target.tensor};
      JOUST_TRY(ReadPair(file, factors));
      if (factors.rank == 0) continue;
      ++pairs;
      use(factors);
    }
  }
  if (pairs > 0 && 2 * pairs == file.tensor_count()) return {};
  return UnusableAdapter(
      "changes something other than this model's attention and feed-forward matrices");
}

float RootMeanSquare(std::span<const float> values) {
  double sum = 0;
  for (const double value : values) sum += value * value;
  return static_cast<float>(std::sqrt(sum / static_cast<double>(values.size())));
}

}  // namespace joust::runtime
