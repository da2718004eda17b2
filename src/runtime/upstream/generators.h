// The two ways to ask a server. Each function makes a trial call first.
#pragma once

#include "base/progress.h"
#include "runtime/arch/model_config.h"
#include "runtime/upstream/client.h"

namespace joust::runtime::upstream {

struct ServedModel {
  model::Upstream upstream;  // With the model's name.
  size_t context_length = 0;
  bool answers_in_tokens = false;  // As in Options.
  Path adapter_folder;             // Likewise.
  ModelConfig config;              // If we have its GGUF file.
};

inline constexpr Seconds kProbeTime{120};

// For vLLM, SGLang and llama-server, which take token ids and all our sampling settings.
Result<std::unique_ptr<Generator>> OpenCompletions(const ServedModel& model,
                                                   const Tokenizer& tokenizer,
                                                   const net::Cancelled& cancelled);

// Waits after a transient error, and says whether there is still time for another try.
using WaitToRetry = std::function<bool(const Error&)>;

// For any provider: it sends only what OpenAI's chat API defines, and of that only what the
// provider takes. `reporter` is warned of the rest.
Result<std::unique_ptr<Generator>> OpenChat(const ServedModel& model, const WaitToRetry& wait,
                                            const Reporter& reporter,
                                            const net::Cancelled& cancelled);

}  // namespace joust::runtime::upstream
