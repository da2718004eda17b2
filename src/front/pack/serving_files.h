// The files with which other servers run a submission as Joust does.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "model/settings.h"

namespace joust::front::pack {

inline constexpr std::string_view kWeightsFile = "model.gguf";
inline constexpr std::string_view kTemplateFile = "chat_template.jinja";

// The fields to add to a request for a chat completion. llama.cpp and vLLM both read them.
Json SamplingFields(const model::Settings& settings);

// These are scripts, which pass their own arguments on. `id` becomes the model's name.
std::string LlamaScript(const std::string& id, const model::GenerationParams& params);
// `weights` is the words that name them to `vllm serve`, quoted for a shell.
std::string VllmScript(const std::string& id, const model::GenerationParams& params,
                       const std::string& weights);

std::string Modelfile(const model::Settings& settings);

// A sentence for each thing that Joust does for the submission and those servers do not.
std::vector<std::string> WhatIsLost(const model::Settings& settings);

}  // namespace joust::front::pack
