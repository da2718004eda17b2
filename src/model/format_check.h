// Holds a submission's templates and stop words against the model that will read them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/format_presets.h"
#include "model/settings.h"

namespace joust::model {

// Takes the preset's templates, and adds the stop words that end its turns.
void ApplyPreset(const FormatPreset& preset, Settings& settings);

// Settles `formatter: auto`, and gives the preset that it came to: the one that matches the model's
// chat template, or else the default.
const FormatPreset& ResolveAutoFormatter(const ModelFacts& model, Settings& settings);
// For a hosted model, whose host applies the chat template. The memory and prompt templates make
// its system message, and the default ones would not tell it what to do.
void ResolveHostedFormatter(Settings& settings);

// What will probably make replies worse, each with its remedy. None of it stops a submission.
std::vector<std::string> FindFormatProblems(const ModelFacts& model, Settings settings);

// For a model whose split pattern is in doubt, which one it gets and how to have the other.
std::optional<std::string> DescribeMistralRegex(const ModelFacts& model, bool fix);

}  // namespace joust::model
