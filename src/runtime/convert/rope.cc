#include "runtime/convert/rope.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>

#include "base/text.h"

namespace joust::runtime::convert {
namespace {

// Llama 3 slows the rotation of long wavelengths, leaves short ones, and blends between.
std::vector<float> Llama3Divisors(ConfigReader& reader, const Json& rope, double theta,
                                  uint32_t head) {
  const double factor = reader.Positive(rope, "factor", std::nullopt);
  const double low = reader.Positive(rope, "low_freq_factor", 1);
  const double high = reader.Positive(rope, "high_freq_factor", 4);
  const double trained = reader.Positive(rope, "original_max_position_embeddings", 8192);
  std::vector<float> divisors;
  for (uint32_t i = 0; i < head; i += 2) {
    const double wavelength = 2 * std::numbers::pi * std::pow(theta, static_cast<double>(i) / head);
    const double kept = std::clamp((trained / wavelength - low) / (high - low), 0.0, 1.0);
    divisors.push_back(static_cast<float>(1 / ((1 - kept) / factor + kept)));
  }
  return divisors;
}

uint32_t Bounded(double tokens) {
  return static_cast<uint32_t>(std::clamp<double>(tokens, 1, ModelConfig::kMaxSize));
}

// GGUF has room only for the paper's own settings, and for Ministral 3's, which cancel the gain.
void PlanYarn(ConfigReader& reader, ModelConfig& config, const Json& rope) {
  const double gain = NumberOr(rope, "mscale");
  const double divisor = NumberOr(rope, "mscale_all_dim");
  const bool cancels = config.family == "mistral3" && gain != 0 && gain == divisor;
  if (cancels) config.rope.yarn_gain_divisor = 1;
  const bool own_gain =
      !Member(rope, "attention_factor").is_null() || (gain * divisor != 0 && !cancels);
  const double factor = reader.Positive(rope, "factor", std::nullopt);
  if (own_gain || factor < 1 || NumberOr(rope, "beta_fast", 32) != 32 ||
      NumberOr(rope, "beta_slow", 1) != 1 || !BoolOr(rope, "truncate", true)) {
    reader.Refuse("YaRN with settings of its own");
  }
  const uint32_t trained =
      Bounded(reader.Positive(rope, "original_max_position_embeddings", config.context_length));
  config.rope.original_context = trained;
  config.context_length = std::max(config.context_length, Bounded(factor * trained));
}

// The rope's settings as one object. transformers 4 has rope_theta and rope_scaling, and 5 has
// rope_parameters, perhaps by type of layer. Some files mix them.
Json RopeSettings(const Json& config) {
  Json rope = Json::object();
  for (const char* key : {"rope_theta", "partial_rotary_factor"}) rope[key] = Member(config, key);
  const Json& parameters = Member(config, "rope_parameters");
  for (const Json* part :
       {&parameters, &Member(parameters, "full_attention"), &Member(config, "rope_scaling")}) {
    if (!part->is_object()) continue;
    for (const auto& [key, value] : part->items()) {
      if (value.is_null() || value == "default") continue;
      rope[key == "type" && !part->contains("rope_type") ? "rope_type" : key] = value;
    }
  }
  return rope;
}

}  // namespace

void PlanRope(ConfigReader& reader, Plan& plan, double default_theta) {
  ModelConfig& config = plan.config;
  const uint32_t head = config.KeySize();
  const Json rope = RopeSettings(reader.json());
  if (Member(rope, "rope_theta").is_null()) {
    plan.warnings.push_back(fmt::format(
        "config.json has no rope_theta, so it is {} as in transformers. Add the key if the model "
        "was trained with another.",
        default_theta));
  }
  const float theta = reader.Positive(rope, "rope_theta", default_theta);
  config.rope.theta = theta;
  config.rope.dimensions = head;
  if (NumberOr(rope, "partial_rotary_factor", 1) != 1) reader.Refuse("partial rotary embeddings");

  const std::string type = StringOr(rope, "rope_type", "default");
  if (type == "linear" || (type == "yarn" && config.family != "gemma3")) {
    config.rope.scaling = type;
    config.rope.factor = reader.Positive(rope, "factor", std::nullopt);
    if (type == "yarn") PlanYarn(reader, config, rope);
  } else if (type == "llama3" && config.family == "llama") {
    plan.tensors.push_back({.name = tensor_names::kRopeDivisors,
                            .columns = head / 2,
                            .values = Llama3Divisors(reader, rope, theta, head)});
  } else if (type != "default" && type != "dynamic") {  // Which acts only beyond the context.
    reader.Refuse(fmt::format("the rope type '{}'", Excerpt(type)));
  }
  if (config.family == "mistral3" && NumberOr(rope, "llama_4_scaling_beta") != 0) {
    config.query_growth = reader.Positive(rope, "llama_4_scaling_beta", std::nullopt);
    config.rope.original_context =
        Bounded(reader.Positive(rope, "original_max_position_embeddings", std::nullopt));
  }
}

}  // namespace joust::runtime::convert
