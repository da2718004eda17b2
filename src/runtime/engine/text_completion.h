// Answers /v1/completions: raw prompts, with no template, truncation or reward model.
#pragma once

#include "runtime/engine/generator.h"
#include "wire/completion.h"

namespace joust::runtime {

// `sink` hears each choice under its index. kUnsupported if the generator has no tokenizer of ours,
// or gives no log-probabilities where they are asked for.
Result<wire::Completion> CompleteText(Generator& generator, const wire::CompletionRequest& request,
                                      const std::shared_ptr<const LoraWeights>& adapter,
                                      const net::Cancelled& cancelled, const CandidateSink& sink);

}  // namespace joust::runtime
