#include "runtime/backends/cpu/rope.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/text.h"
#include "runtime/backends/cpu/tensor_loader.h"

namespace joust::runtime::cpu {
namespace {

// YaRN leaves the pairs that turned over 32 times in training as they are, slows those that turned
// less than once by the whole factor, and blends between.
void ApplyYarn(double base, double factor, size_t trained, std::span<float> divisors) {
  const auto pairs = static_cast<double>(divisors.size());
  const auto pair_that_turns = [&](double times) {
    return pairs * std::log(static_cast<double>(trained) / (2 * std::numbers::pi * times)) /
           std::log(base);
  };
  const double low = std::max(std::floor(pair_that_turns(32)), 0.0);
  const double high = std::min(std::ceil(pair_that_turns(1)), 2 * pairs - 1);
  for (size_t i = 0; i < divisors.size(); ++i) {
    const double slowed =
        std::clamp((static_cast<double>(i) - low) / std::max(high - low, 1e-3), 0.0, 1.0);
    divisors[i] /= static_cast<float>(slowed / factor + 1 - slowed);
  }
}

std::vector<float> Frequencies(double base, std::span<const float> divisors) {
  std::vector<float> frequencies(divisors.size());
  for (size_t i = 0; i < divisors.size(); ++i) {
    const double exponent = -static_cast<double>(i) / static_cast<double>(divisors.size());
    frequencies[i] = static_cast<float>(std::pow(base, exponent) / divisors[i]);
  }
  return frequencies;
}

}  // namespace

float Rope::QueryGain(size_t position) const {
  const size_t stretches = position / stretch;
  return 1 + query_growth * std::log1p(static_cast<float>(stretches));
}

void Rope::WriteAngles(size_t position, std::span<float> cosines, std::span<float> sines) const {
  for (size_t i = 0; i < frequencies.size(); ++i) {
    const float angle = static_cast<float>(position) * frequencies[i];
    cosines[2 * i] = cosines[2 * i + 1] = gain * std::cos(angle);
    sines[2 * i + 1] = gain * std::sin(angle);
    sines[2 * i] = -sines[2 * i + 1];
  }
}

Rope LoadRope(TensorLoader& loader) {
  const ModelConfig& config = loader.file().config();
  const uint32_t head = config.KeySize();
  const uint32_t turned = config.rope.dimensions.value_or(head);
  loader.CheckSize(&config.rope.dimensions, turned);
  if (turned != head || head % 2 != 0) loader.Refuse("partial rotary embeddings");
  if (config.rope.attention_factor.value_or(1) != 1)
    loader.Refuse("a rope with an attention factor");

  const uint32_t trained = config.rope.original_context.value_or(config.context_length);
  if (config.rope.scaling == "yarn" || config.query_growth != 0) {
    loader.CheckSize(&config.rope.original_context, trained);
  }

  Rope rope{.query_growth = config.query_growth, .stretch = trained};
  const double base = config.rope.theta.value_or(10'000);
  const float factor =
      config.rope.factor == 0 ? 1 : config.rope.factor.value_or(1);  // As llama.cpp.
  std::vector<float> divisors = loader.file().FindTensor(tensor_names::kRopeDivisors)
                                    ? loader.LoadVector(tensor_names::kRopeDivisors, head / 2)
                                    : std::vector<float>(head / 2, 1);
  const std::string scaling = config.rope.scaling.value_or("linear");
  if (scaling == "linear") {
    for (float& divisor : divisors) divisor *= factor;
  } else if (scaling == "yarn") {
    if (config.rope.yarn_fast_turns.value_or(32) != 32 ||
        config.rope.yarn_slow_turns.value_or(1) != 1) {
      loader.Refuse("YaRN with settings of its own");
    }
    ApplyYarn(base, factor, trained, divisors);
    const float growth = 0.1F * std::log(factor);
    rope.gain = (1 + growth) / (1 + config.rope.yarn_gain_divisor * growth);
  } else if (scaling != "none") {
    loader.Refuse("the rope type " + Excerpt(scaling));
  }
  rope.frequencies = Frequencies(base, divisors);
  return rope;
}

Rope WindowRope(const ModelConfig& config) {
  const double base = config.window.rope_theta > 0 ? config.window.rope_theta : 10'000;
  return {Frequencies(base, std::vector<float>(config.KeySize() / 2, 1))};
}

}  // namespace joust::runtime::cpu
