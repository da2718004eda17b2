#pragma once

#include <llama-cpp.h>

#include <span>

#include <optional>
#include <vector>
#include "runtime/backends/backend.h"
#include "runtime/backends/llama/device_logits.h"
#include "runtime/backends/llama/lora.h"

namespace joust::runtime::llama {

// A llama_context that grows. libllama takes the whole cache, and a row of logits for each possible
// sequence, at the start. So this makes a small context on first use, and moves to a larger one
// when it must. All sequences lie in one cache, where a fork shares its parent's cells. Not
// thread-safe.
class Context {
 public:
  static constexpr size_t kSequences = 256;  // libllama's limit.

  struct Input {
    Token token = 0;
    llama_pos position = 0;
    llama_seq_id sequence = 0;
    bool wants_output = false;
    bool only_top = false;  // Of that output.
    const LoraWeights* adapter = nullptr;
  };

  // Each kind in the order of its inputs.
  struct Outputs {
    std::vector<float> whole;
    std::vector<Logit> top;
  };

  struct Options {
    size_t threads = 1;
    size_t capacity = 0;         // Growth stops here once, and goes on only if it must.
    bool hidden_states = false;  // As outputs, in place of logits.
    bool on_gpu = false;
    size_t batch_tokens = 256;
    size_t top_logits = 0;  // For an input with `only_top`.
    // Unless it is empty, it is called after each layer. On a GPU, where stopping costs as much as
    // a layer, it is called after each batch.
    PauseHook pause;
  };

  // The model must outlive the context.
  Context(llama_model& model, Options options) : model_(model), options_(std::move(options)) {}
  Context(const Context&) = delete;

  const Options& options() const { return options_; }

  // Shares the positions before `end`. A failure shows in the next Decode().
  void Copy(llama_seq_id from, llama_seq_id to, llama_pos end);
  void Remove(llama_seq_id sequence);

  // Grows to so many cells and to all sequences at once, so that no cache has to be moved later.
  Result<> Preallocate(size_t cells) { return Reallocate(cells, kSequences); }

  // Takes from 1 to `batch_tokens` inputs, and adds to `outputs`. kNoSpace if the cache must grow
  // and cannot.
  Result<> Decode(std::span<const Input> inputs, Outputs& outputs);

 private:
  static bool AfterNode(ggml_tensor* node, bool asking, void* self);
  void ChooseWhereLogitsGo(std::span<const Input> inputs);
  void NoteAdapters(std::span<const Input> inputs);
  void Collect(std::span<const Input> inputs, Outputs& outputs);
  Result<> EnsureSequence(llama_seq_id sequence);
  size_t NextCellCount() const;
  Result<> Reallocate(size_t cells, size_t sequences);

  llama_model& model_;
  Options options_;
  Stopwatch since_pause_;
  LoraAdder adapters_{options_.threads};
  llama_context_ptr context_;
  std::optional<DeviceLogits>
      device_logits_;  // Without it, libllama copies all logits to the host.
  size_t cells_ = 0;
  size_t sequences_ = 0;
  Result<> copied_;
};

}  // namespace joust::runtime::llama
