// The kernels that use AMX. They keep the promises of those in ../kernels.h.
#pragma once

#include "runtime/backends/cpu/kernels.h"

namespace joust::runtime::cpu {

// One strip times some panels.
struct StripProduct {
  Rows<const Bf16Group> left;   // For each group, the strip's rows.
  Rows<const Bf16Block> right;  // For each panel, its groups.
  size_t groups = 0;
  size_t panels = 0;
};

struct AmxKernels {
  // Writes a group for each 32 values, `stride` groups apart.
  void (*to_bf16)(std::span<const float> row, Bf16Group* groups, size_t stride);

  // Adds the products of in.bf16 with some quantized panels to `sums`, which has whole strips by
  // kPanel for each. It reads up to a strip's worth of groups past the end of the activations.
  void (*multiply_prompt)(const Matrix& matrix, PanelRange panels, const Activations& in,
                          float* sums);

  // Softmax magnifies errors in scores, and some models have keys in the hundreds. So each group of
  // a query or of keys becomes two: its nearest bfloat16 values, and then what those leave out.
  // Keys and values come one group at a time, and the inputs that a group lacks are zero.
  void (*split_query)(std::span<const float> query, Bf16Group* groups, size_t stride);
  void (*split_keys)(std::span<const ShortQuad> keys, const float* scales, Bf16Block* two_blocks);
  void (*round_values)(const ShortQuad* values, std::span<const float> scales, Bf16Block* block);

  void (*score)(const StripProduct& split_queries_and_keys, Rows<float> scores);  // Replaces them.
  void (*mix)(const StripProduct& weights_and_values, Rows<float> mixes);         // Adds to them.

  // Turns whole groups of scores into weights, and rescales `mix`, the weighted sum of earlier
  // values, to match. Hidden scores must be minus infinity, and at least one must not be hidden.
  void (*softmax)(std::span<const float> scores, RunningSoftmax& state, std::span<float> mix,
                  Rows<Bf16Group> weights);
};

}  // namespace joust::runtime::cpu
