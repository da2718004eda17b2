// From a transformers checkpoint to a GGUF file. Nothing in the checkpoint is executed.
//
// Beside the failures of `files` itself, all three functions give:
//   kUnsupported  A sound checkpoint whose architecture, tokenizer or format Joust cannot take.
//   kCorrupt      Files that are damaged, incomplete, or at odds with each other.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/env.h"
#include "base/progress.h"
#include "model/conversation.h"
#include "model/model_ref.h"
#include "runtime/convert/linear_head.h"
#include "storage/hub/model_files.h"

namespace joust::runtime::convert {

struct Options {
  std::optional<LinearHead> head;  // Replaces the model's own.
  // The folder of a LoRA adapter to merge into the model: adapter_config.json and
  // adapter_model.safetensors. If it has a tokenizer, that replaces the model's.
  std::optional<Path> adapter;
  size_t threads = UsableProcessors();
  bool fix_mistral_regex = false;  // See FixMistralRegex().
  bool for_vllm = false;           // It writes a packed checkpoint in place of a GGUF file.
  std::vector<model::Conversation> calibration;  // The team's own chats, for the profile q4cal.
};

// What a conversion would give.
struct Forecast {
  model::ModelFacts facts;
  std::map<model::Quantization, uint64_t> file_bytes;
};

// Makes the checks that need only the small files.
Result<model::ModelFacts> Inspect(storage::hub::ModelFiles& files, const Options& options = {});

// Checks every tensor's type and shape too, from the headers. It downloads no weights either.
Result<Forecast> Examine(storage::hub::ModelFiles& files, const Reporter& reporter,
                         const Options& options = {});

// Makes the same checks and one for disk space, then fetches the weights and writes `output`, whole
// or not at all. kNoSpace if the disk is too full, and kCorrupt if a weight is not finite.
Result<model::ModelFacts> Convert(storage::hub::ModelFiles& files, const Path& output,
                                  model::Quantization quantization, const Reporter& reporter,
                                  const Options& options = {});

// Writes only the adapter in that folder, which needs none of the weights in `files`. It fails as
// WriteLoraGguf() does.
Result<> ConvertAdapter(storage::hub::ModelFiles& files, const Path& adapter, const Path& output,
                        const Reporter& reporter);

}  // namespace joust::runtime::convert
