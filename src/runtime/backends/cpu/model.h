// The weights of a transformer. One shape covers all families, with the parts that a family lacks
// left empty.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/arch/gguf_file.h"
#include "runtime/backends/backend.h"
#include "runtime/backends/cpu/attention.h"
#include "runtime/backends/cpu/experts.h"
#include "runtime/backends/cpu/matmul.h"
#include "runtime/backends/cpu/rope.h"

namespace joust::runtime::cpu {

struct Norm {
  std::vector<float> weight;
  std::vector<float> bias;  // Empty for an RMS norm.
};

// A causal model normalizes before each half of a layer, and an encoder after it.
struct Layer {
  Norm attention_norm;
  Linear query, key, value, attention_out;
  Norm query_norm, key_norm;  // Of each head, before it is rotated.
  Norm feed_forward_norm;
  FeedForward feed_forward;
  Experts experts;  // In place of that.
  // Of each half's output, before it is added to the residual stream.
  Norm attention_output_norm, feed_forward_output_norm;
  size_t window = kNoWindow;  // The positions that a token sees, its own included.
};

// It refers to no file once loaded, and is never changed, so threads may share it.
struct Model {
  ModelConfig config;
  ModelTraits traits;
  AttentionShape attention;
  Activation activation = Activation::kSilu;
  Rope rope;         // Without frequencies if the model has `positions`.
  Rope window_rope;  // If it has frequencies, the layers with a window use it instead.
  float embedding_gain = 1;

  std::shared_ptr<const Matrix> tokens, positions, segments;
  Norm outer_norm;  // After the last layer of a causal model, or before the first of an encoder.
  std::vector<Layer> layers;
  bool pools_mean = false;  // An encoder averages its tokens, or puts the first through `pooler`.
  Linear pooler;
  Linear head;
};

// Checks every shape, so that the forward pass need not.
//   kCorrupt      A key or a tensor is missing or has the wrong size.
//   kUnsupported  Another backend may run it: the family, the rope or a tensor's type is beyond our
//                 kernels, or the file has tensors that they would ignore. The message leaves the
//                 remedy to the caller.
Result<Model> LoadModel(const GgufFile& file);

// For a model that is never held whole, so its cache has one layer. LoadWithoutLayers() must
// succeed before LoadLayer() is called. Both fail as LoadModel() does, except that they cannot
// notice unused tensors.
Result<Model> LoadWithoutLayers(const GgufFile& file);
Result<Layer> LoadLayer(const GgufFile& file, size_t index);

}  // namespace joust::runtime::cpu
