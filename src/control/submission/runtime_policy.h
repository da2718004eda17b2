// Which inference engine a submission gets. No I/O.
#pragma once

#include "model/settings.h"

namespace joust::control {

struct RuntimePolicy {
  model::Runtime preferred = model::Runtime::kJoust;  // For a submission that names none.
  bool has_vllm = false;

  struct Choice {
    bool on_vllm = false;
    std::string why_not_vllm;  // If the server prefers it.
  };

  // Weights that vLLM cannot load go to Joust's engine, unless the submission asks for vLLM by
  // name. Then they are kUnsupported, as are sampling settings that vLLM would refuse. `is_gguf`
  // may be false while the source's kind is not known.
  Result<Choice> Choose(const model::Settings& settings, bool is_gguf) const;
};

// The context that vLLM is started with. It is rounded up, so that submissions of the same weights
// with similar limits share one vLLM.
size_t VllmContextFor(const model::GenerationParams& params, size_t model_context);

}  // namespace joust::control
