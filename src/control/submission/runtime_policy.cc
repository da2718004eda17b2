#include "control/submission/runtime_policy.h"

#include <algorithm>
#include <bit>

namespace joust::control {
namespace {

constexpr double kVllmMaxTemperature = 2;

std::optional<Error> WhyVllmCannotLoad(const model::Settings& settings, bool is_gguf) {
  const auto because = [](std::string_view subject, std::string_view reason) {
    return Error{.code = Code::kUnsupported,
                 .message = std::string(reason),
                 .subject = std::string(subject)};
  };
  if (is_gguf) {
    return because("model_repo",
                   "vLLM loads safetensors, and this is a GGUF file. For vLLM, give the checkpoint "
                   "that it was made from.");
  }
  if (!model::HasFourBits(settings.quantization)) return std::nullopt;
  return because(
      "profile",
      "vLLM cannot quantize to 4 bits as it loads. For vLLM, choose the profile q8 or f16.");
}

}  // namespace

Result<RuntimePolicy::Choice> RuntimePolicy::Choose(const model::Settings& settings,
                                                    bool is_gguf) const {
  const bool named = settings.runtime != model::Runtime::kDefault;
  if (settings.is_hosted() && named) {
    return Fail(
        {.code = Code::kInvalid, .subject = "runtime"},
        "runtime is only for a model that Joust runs, and this one is hosted. Leave it out.");
  }
  if (settings.is_hosted() || settings.is_blend()) return Choice();
  if ((named ? settings.runtime : preferred) != model::Runtime::kVllm) return Choice();
  if (!has_vllm) {
    return Fail({.code = Code::kUnsupported, .subject = "runtime"},
                "This server has no vLLM. Leave runtime out, or ask the operator to set "
                "vllm_command (on Kubernetes, kubernetes_gpus).");
  }
  if (const std::optional<Error> obstacle = WhyVllmCannotLoad(settings, is_gguf)) {
    if (!named) return Choice{.why_not_vllm = obstacle->message};
    return Fail(*obstacle, "{} Or set runtime to joust.", obstacle->message);
  }
  if (const double temperature = settings.generation.sampling.temperature;
      temperature > kVllmMaxTemperature) {
    return Fail({.code = Code::kUnsupported, .subject = "temperature"},
                "temperature is {}, and vLLM takes at most {}. Lower it, or set runtime to joust.",
                temperature, kVllmMaxTemperature);
  }
  return Choice{.on_vllm = true};
}

size_t VllmContextFor(const model::GenerationParams& params, size_t model_context) {
  constexpr size_t kLeast = 2048;
  const size_t needed = params.max_input_tokens + params.max_output_tokens;
  return std::min(std::max(std::bit_ceil(needed), kLeast), model_context);
}

}  // namespace joust::control
