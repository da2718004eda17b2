// A language model's checkpoint as one artifact, for vLLM. It is a safetensors file with the repo's
// own weights, in their own types, and with any adapter merged in. Its metadata holds the small
// files, each in base64 under "file:NAME".
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/progress.h"
#include "runtime/convert/plan.h"
#include "runtime/convert/safetensors.h"
#include "storage/hub/model_files.h"

namespace joust::runtime::convert {

using SmallFiles = std::map<std::string, std::string>;  // By name.

// The tokenizer's files, the same tokenizer as GGUF, and a config.json that names no code. `config`
// is the text model's, so a vision tower is left out. kUnsupported for a classifier.
Result<SmallFiles> SmallFilesOf(const Plan& plan, const Json& config,
                                storage::hub::ModelFiles& model,
                                const std::optional<Path>& adapter);

// `stored` must have passed CheckTensors(). kCorrupt if a weight is not finite. The caller commits
// `file`.
Result<> WritePackedCheckpoint(const Plan& plan, const StoredTensors& stored,
                               const SmallFiles& small, AtomicFile& file, const Reporter& reporter);

// Makes `folder` a checkpoint as transformers saves one, whose model.safetensors is a link to
// `packed` unless it is that file. kCorrupt, with the file's name as its subject, if that is
// damaged.
Result<> UnpackCheckpoint(const Path& packed, const Path& folder);

}  // namespace joust::runtime::convert
