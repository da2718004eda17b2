#include "runtime/backends/cpu/model.h"

#include <cmath>

#include "base/text.h"
#include "runtime/arch/gguf_keys.h"
#include "runtime/backends/cpu/tensor_loader.h"

namespace joust::runtime::cpu {
namespace {

void CheckConfig(TensorLoader& loader) {
  const ModelConfig& config = loader.file().config();
  if (!config.traits().is_known()) {
    loader.Refuse(fmt::format("the architecture '{}'", Excerpt(config.family)));
  }
  if (config.KeySize() > kLargestHead) loader.Refuse("heads of over 1,024 dimensions");
  if (config.value_size.value_or(config.KeySize()) != config.KeySize())
    loader.Refuse("keys and values of different sizes");
  for (const uint32_t* size :
       {&config.hidden, &config.context_length, &config.layers, &config.heads}) {
    loader.CheckSize(size, *size);
  }
  loader.CheckSize(&config.kv_heads, config.KvHeads());
  loader.CheckSize(&config.key_size, config.KeySize());
  if (loader.ok() && config.heads % config.KvHeads() != 0) {
    loader.Damaged("heads that cannot be grouped");
  }
  if (!(config.NormEpsilon() > 0)) loader.Damaged("no valid epsilon for its norms");
}

Norm LoadNorm(TensorLoader& loader, const TensorInfo& info) {
  Norm norm{loader.LoadVector(info.name, info.columns)};
  if (!loader.file().config().traits().llama_like) {
    norm.bias = loader.LoadVector(info.bias_name(), info.columns);
  }
  return norm;
}

// A tensor holds the matrices of all experts, one below the other.
Experts LoadExperts(TensorLoader& loader, const LayerTensors& tensors) {
  const ModelConfig& config = loader.file().config();
  const size_t count = config.experts.count;
  loader.CheckSize(&config.experts.used, config.experts.used <= count ? config.experts.used : 0);
  Experts experts{.router = loader.LoadLinear(tensors.router), .used = config.experts.used};
  for (size_t i = 0; i < count && loader.ok(); ++i) {
    const auto part_of = [&](const TensorInfo& one) {
      return loader.LoadLinear({one.name, count * one.rows, one.columns}, i, count);
    };
    experts.blocks.emplace_back(part_of(tensors.expert_gate), part_of(tensors.expert_up),
                                part_of(tensors.expert_down));
  }
  return experts;
}

FeedForward LoadFeedForward(TensorLoader& loader, const LayerTensors& tensors) {
  const ModelConfig& config = loader.file().config();
  loader.CheckSize(&config.feed_forward, config.feed_forward);
  return {.gate = config.traits().llama_like ? loader.LoadLinear(tensors.gate) : Linear(),
          .up = loader.LoadLinear(tensors.up),
          .down = loader.LoadLinear(tensors.down)};
}

void LoadGemmaParts(TensorLoader& loader, const LayerTensors& tensors, Layer& layer) {
  const ModelConfig& config = loader.file().config();
  layer.attention_output_norm = LoadNorm(loader, tensors.post_attention_norm);
  layer.feed_forward_output_norm = LoadNorm(loader, tensors.post_feed_forward_norm);
  // Our attention always divides by the root of the head's size.
  const float correction = std::sqrt(static_cast<float>(config.KeySize()) /
                                     static_cast<float>(config.AssumedScoreDivisor()));
  for (float& weight : layer.query_norm.weight) weight *= correction;
}

Layer LoadLayerWith(TensorLoader& loader, size_t index) {
  const ModelConfig& config = loader.file().config();
  const FamilyTraits family = config.traits();
  const LayerTensors tensors = TensorsOfLayer(config, index);
  const size_t head = config.KeySize();
  const bool fused = loader.file().FindTensor(tensors.fused_qkv.name).has_value();
  const bool needs_reordering = family.llama_like && !family.interleaved_rope;
  if (fused && (needs_reordering || config.KvHeads() != config.heads)) {
    loader.Refuse("its queries, keys and values in one tensor");
  }
  const auto projection = [&](const TensorInfo& own, size_t part) {
    return fused ? loader.LoadLinear({tensors.fused_qkv.name, 3 * own.rows, own.columns}, part, 3)
                 : loader.LoadLinear(own);
  };
  const auto rotated_projection = [&](const TensorInfo& own, size_t part) {
    return needs_reordering ? loader.LoadInterleavedLinear(own, head) : projection(own, part);
  };
  const auto head_norm = [&](const TensorInfo& info) {
    return family.qk_norm ? Norm{loader.LoadInterleavedVector(info.name, head, head)} : Norm();
  };
  Layer layer{
      .attention_norm = LoadNorm(loader, tensors.attention_norm),
      .query = rotated_projection(tensors.query, 0),
      .key = rotated_projection(tensors.key, 1),
      .value = projection(tensors.value, 2),
      .attention_out = loader.LoadLinear(tensors.attention_out),
      .query_norm = head_norm(tensors.query_norm),
      .key_norm = head_norm(tensors.key_norm),
      .feed_forward_norm = LoadNorm(loader, tensors.feed_forward_norm),
      .window = !family.encoder && config.HasWindow(index) ? config.window.size : kNoWindow};
  if (config.experts.count > 0) {
    layer.experts = LoadExperts(loader, tensors);
  } else {
    layer.feed_forward = LoadFeedForward(loader, tensors);
  }
  if (family.gemma_like) LoadGemmaParts(loader, tensors, layer);
  auto& [gate, up, down] = layer.feed_forward;
  const std::array targets{&layer.query, &layer.key, &layer.value, &layer.attention_out,
                           &gate,        &up,        &down};
  for (size_t i = 0; i < targets.size(); ++i) targets[i]->target = kLoraTargets[i].target;
  return layer;
}

void LoadCausalParts(TensorLoader& loader, Model& model) {
  const size_t hidden = model.config.hidden;
  model.outer_norm = LoadNorm(loader, {tensor_names::kOutputNorm, 1, hidden});
  const std::span<const float> classifier = loader.file().Reals(gguf_keys::kClassifierWeight);
  if (classifier.empty()) {
    model.head = loader.file().FindTensor(tensor_names::kOutput)
                     ? loader.LoadLinear({tensor_names::kOutput, model.traits.vocabulary, hidden})
                     : Linear{model.tokens};
  } else if (classifier.size() % hidden != 0) {
    loader.Damaged("a classification head of the wrong size");
  } else {
    model.traits.labels = classifier.size() / hidden;
    auto head = std::make_shared<Matrix>(GGML_TYPE_F32, model.traits.labels, hidden);
    head->SetRows(0, std::as_bytes(classifier));
    model.head = {std::move(head)};
  }
}

void LoadEncoderParts(TensorLoader& loader, Model& model) {
  const size_t hidden = model.config.hidden;
  model.traits.labels = loader.file().RowsOf(tensor_names::kClassifier);
  if (model.traits.labels == 0) loader.Refuse("an encoder without a classification head");
  if (const size_t segments = loader.file().RowsOf(tensor_names::kSegments); segments > 0) {
    model.segments = loader.LoadMatrix({tensor_names::kSegments, segments, hidden});
  }
  model.outer_norm = LoadNorm(loader, {tensor_names::kEmbeddingNorm, 1, hidden});
  model.pools_mean = model.config.classifier.pooling == ModelConfig::kMeanPooling;
  if (!model.pools_mean) model.pooler = loader.LoadLinear({tensor_names::kPooler, hidden, hidden});
  model.head = loader.LoadLinear({tensor_names::kClassifier, model.traits.labels, hidden});
}

Result<Model> LoadOuterParts(TensorLoader& loader) {
  CheckConfig(loader);
  JOUST_TRY(loader.status());
  const ModelConfig& config = loader.file().config();
  const FamilyTraits family = config.traits();
  Model model{.config = config,
              .traits = {.vocabulary = loader.file().RowsOf(tensor_names::kEmbedding),
                         .context_length = config.context_length,
                         .causal = !family.encoder,
                         .trained_context = config.classifier.trained_context},
              .attention = {config.layers, config.heads, config.KvHeads(), config.KeySize()}};
  model.tokens =
      loader.LoadMatrix({tensor_names::kEmbedding, model.traits.vocabulary, config.hidden});
  if (family.llama_like) {
    model.rope = LoadRope(loader);
  } else {
    model.activation = family.encoder ? Activation::kGeluErf : Activation::kGeluTanh;
    model.positions =
        loader.LoadMatrix({tensor_names::kPositions, config.context_length, config.hidden});
  }
  if (family.gemma_like) {
    model.activation = Activation::kGeluTanh;
    model.window_rope = WindowRope(config);
    model.embedding_gain = std::sqrt(static_cast<float>(config.hidden));
  }
  (family.encoder ? LoadEncoderParts : LoadCausalParts)(loader, model);
  JOUST_TRY(loader.status());
  return model;
}

}  // namespace

Result<Model> LoadModel(const GgufFile& file) {
  TensorLoader loader(file);
  Model model = JOUST_TRY(LoadOuterParts(loader));
  for (size_t i = 0; i < model.config.layers && loader.ok(); ++i) {
    model.layers.push_back(LoadLayerWith(loader, i));
  }
  if (!loader.UsedAllTensors()) {
    loader.Refuse("tensors of an unknown variant of " + model.config.family);
  }
  JOUST_TRY(loader.status());
  return model;
}

Result<Model> LoadWithoutLayers(const GgufFile& file) {
  TensorLoader loader(file);
  Model model = JOUST_TRY(LoadOuterParts(loader));
  model.attention.layers = 1;
  return model;
}

Result<Layer> LoadLayer(const GgufFile& file, size_t index) {
  TensorLoader loader(file);
  Layer layer = LoadLayerWith(loader, index);
  JOUST_TRY(loader.status());
  return layer;
}

}  // namespace joust::runtime::cpu
