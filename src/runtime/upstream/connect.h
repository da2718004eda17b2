// Drafters that take their candidates from an OpenAI-compatible server.
#pragma once

#include "base/file.h"
#include "base/progress.h"
#include "model/upstream.h"
#include "runtime/engine/generator.h"

namespace joust::runtime::upstream {

struct Options {
  model::Upstream upstream;
  // A GGUF file of the server's model, of which only the header is read. With it, our prompts go
  // to /completions as token ids. Without it, messages go to /chat/completions.
  Path model;
  Seconds patience{0};  // For a server that is not there yet, or still loading.
  net::Cancelled cancelled;
  // The server is a vLLM without a tokenizer, so `model`'s spells its replies too.
  bool answers_in_tokens = false;
  Path adapter_folder;  // One that such a vLLM can read. Without it, no adapter can be loaded.
};

// Returns once the server has written a first reply, which proves the address, the key, the
// model's name and the tokenizer.
Result<std::unique_ptr<Generator>> Connect(const Options& options, const Reporter& reporter);

}  // namespace joust::runtime::upstream
