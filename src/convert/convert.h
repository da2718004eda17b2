// From a transformers checkpoint to a GGUF file. Nothing in the checkpoint is executed.
#pragma once

#include "base/progress.h"
#include "domain/model_ref.h"
#include "hub/model_files.h"

namespace joust::convert {

// Makes every check that needs no weights, and downloads none.
Result<ModelFacts> Inspect(hub::ModelFiles& files);

// Makes the same checks and one for disk space, then fetches the weights and writes `output`, whole
// or not at all.
Result<ModelFacts> Convert(hub::ModelFiles& files, const Path& output, Profile profile,
                           const Reporter& reporter);

}  // namespace joust::convert
