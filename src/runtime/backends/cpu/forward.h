#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runtime/backends/cpu/attention.h"
#include "runtime/backends/cpu/model.h"

namespace joust::runtime::cpu {

// What a layer's matrices are multiplied by.
enum class LayerInput : uint8_t { kAttention, kAttentionOut, kFeedForward, kDown };
using InputObserver = std::function<void(LayerInput, const Batch&)>;

// The forward pass, and the memory that it works in. The model is const, and the caller owns the
// cache. Not thread-safe.
class ForwardPass {
 public:
  struct Input {
    Token token = 0;
    size_t segment = 0;
    Slot slot;  // Its position must be writable.
    bool wants_output = false;
    Role role = Role::kPrompt;
    const PackedLora* adapter = nullptr;
  };

  // The first three must outlive it. `pause`, which may be empty, is called after each half of a
  // layer and after the head.
  ForwardPass(const Model& model, const Kernels& kernels, ThreadPool& pool, PauseHook pause)
      : model_(model),
        kernels_(kernels),
        pool_(pool),
        pause_(std::move(pause)),
        matmul_(kernels, pool),
        mixer_(kernels, pool, matmul_) {}

  // A row for each input that wants one, valid until the next run.
  const Batch& Run(std::span<const Input> inputs);

  // The same in parts, for a caller that brings each layer itself.
  void Embed(std::span<const Input> inputs);
  void RunLayer(size_t index, const Layer& layer, std::span<const Input> inputs);
  Batch& Finish(std::span<const Input> inputs);
  Batch& residual() { return residual_; }  // What one layer hands to the next.

  // From now on, `observer` sees each input of a layer, but none of a single expert. All rows must
  // then have the same role.
  void Observe(InputObserver observer);

 private:
  // Of each row's position.
  struct Angles {
    Batch cosines, sines;
  };

  void Show(LayerInput kind, const Batch& batch) const;
  Batch& StartHalf(const Norm& output_norm);
  void EndHalf(const Norm& output_norm);
  void RunFeedForward(const Layer& layer);
  void Normalize(const Norm& norm, const Batch& in, Batch& out);
  const Batch& PreNorm(const Norm& norm);
  void PostNorm(const Norm& norm);
  void Project(size_t layer, const Layer& weights);
  void Rotate(const Norm& norm, const Angles& angles, size_t row, std::span<float> heads);
  void Attention(size_t index, const Layer& layer, RowRange rows);
  void KeepOnlyWanted(std::span<const Input> inputs);
  void PoolMeans(std::span<const Input> inputs);
  void Head();
  void CallPauseHook();

  const Model& model_;
  const Kernels& kernels_;
  ThreadPool& pool_;
  PauseHook pause_;
  Stopwatch since_pause_;
  MatMul matmul_;
  ExpertMixer mixer_;
  InputObserver observer_;
  std::vector<Slot> slots_;
  std::vector<const PackedLora*> adapters_;  // Of each row, or null.
  std::vector<RowRange> ranges_;             // They cover the rows.
  Batch residual_, normed_, half_output_;
  Angles angles_, window_angles_;
  Batch queries_, keys_, values_, attended_;
  Batch outputs_;
};

}  // namespace joust::runtime::cpu
