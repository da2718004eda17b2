#include "runtime/backends/cpu/forward.h"

#include <algorithm>
#include <cmath>

#include "runtime/backends/cpu/amx/attention.h"

namespace joust::runtime::cpu {

const Batch& ForwardPass::Run(std::span<const Input> inputs) {
  since_pause_ = {};
  Embed(inputs);
  for (size_t i = 0; i < model_.layers.size(); ++i) RunLayer(i, model_.layers[i], inputs);
  return Finish(inputs);
}

void ForwardPass::RunLayer(size_t index, const Layer& layer, std::span<const Input> inputs) {
  matmul_.UseAdapters(adapters_, index);
  const size_t in_cache = index % model_.attention.layers;
  Project(in_cache, layer);
  // Past the last keys and values, nothing reads the other rows.
  if (index + 1 == model_.config.layers && !model_.pools_mean) KeepOnlyWanted(inputs);
  if (slots_.empty()) return;
  attended_.Reshape(queries_.rows(), queries_.width());
  Batch& sum = StartHalf(layer.attention_output_norm);
  for (const RowRange& rows : ranges_) {
    Attention(in_cache, layer, rows);
    matmul_.Add(attended_, rows, layer.attention_out, sum);
  }
  Show(LayerInput::kAttentionOut, attended_);
  EndHalf(layer.attention_output_norm);
  PostNorm(layer.attention_norm);
  CallPauseHook();
  RunFeedForward(layer);
  PostNorm(layer.feed_forward_norm);
  CallPauseHook();
}

void ForwardPass::RunFeedForward(const Layer& layer) {
  const Batch& in = PreNorm(layer.feed_forward_norm);
  Show(LayerInput::kFeedForward, in);
  Batch& sum = StartHalf(layer.feed_forward_output_norm);
  for (const RowRange& rows : ranges_) {
    if (layer.experts.blocks.empty()) {
      matmul_.Add(in, rows, layer.feed_forward, model_.activation, sum);
      Show(LayerInput::kDown, matmul_.inner());
    } else {
      mixer_.Add(in, rows, layer.experts, model_.activation, sum);
    }
  }
  EndHalf(layer.feed_forward_output_norm);
}

// Where half a layer adds its output: to the residual stream itself, unless a norm comes between.
Batch& ForwardPass::StartHalf(const Norm& output_norm) {
  if (output_norm.weight.empty()) return residual_;
  half_output_.Reshape(residual_.rows(), residual_.width());
  ForEachRow(pool_, half_output_, [&](size_t row) { std::ranges::fill(half_output_[row], 0.0F); });
  return half_output_;
}

void ForwardPass::EndHalf(const Norm& output_norm) {
  if (output_norm.weight.empty()) return;
  Normalize(output_norm, half_output_, half_output_);
  ForEachRow(pool_, residual_,
             [&](size_t row) { kernels_.add(residual_[row], half_output_[row].data()); });
}

void ForwardPass::Observe(InputObserver observer) {
  observer_ = std::move(observer);
  matmul_.KeepInner();
}

void ForwardPass::Show(LayerInput kind, const Batch& batch) const {
  if (observer_) observer_(kind, batch);
}

Batch& ForwardPass::Finish(std::span<const Input> inputs) {
  if (model_.pools_mean) PoolMeans(inputs);
  Head();
  CallPauseHook();
  return outputs_;
}

void ForwardPass::CallPauseHook() {
  if (!pause_) return;
  pause_(since_pause_.Elapsed());
  since_pause_ = {};
}

void ForwardPass::Embed(std::span<const Input> inputs) {
  ranges_.clear();
  for (size_t row = 0; row < inputs.size(); ++row) {
    // Only AMX has kernels of its own for each role. Elsewhere all rows share one reading of the
    // weights.
    const Role role = kernels_.amx != nullptr ? inputs[row].role : Role::kReply;
    if (ranges_.empty() || ranges_.back().role != role) ranges_.push_back({row, 0, role});
    ++ranges_.back().count;
  }
  slots_.resize(inputs.size());
  adapters_.resize(inputs.size());
  residual_.Reshape(inputs.size(), model_.config.hidden);
  const std::array ropes{std::pair(&model_.rope, &angles_),
                         std::pair(&model_.window_rope, &window_angles_)};
  for (const auto& [rope, angles] : ropes) {
    angles->cosines.Reshape(inputs.size(), 2 * rope->frequencies.size());
    angles->sines.Reshape(inputs.size(), 2 * rope->frequencies.size());
  }
  ForEachRow(pool_, residual_, [&](size_t row) {
    const auto& [token, segment, slot, wants_output, role, adapter] = inputs[row];
    slots_[row] = slot;
    adapters_[row] = adapter;
    std::ranges::fill(residual_[row], 0.0F);
    model_.tokens->AddRowTo(token, residual_[row]);
    if (model_.positions) model_.positions->AddRowTo(slot.position, residual_[row]);
    if (model_.segments) {
      model_.segments->AddRowTo(std::min(segment, model_.segments->outputs() - 1), residual_[row]);
    }
    kernels_.scale(residual_[row].data(), model_.embedding_gain, residual_[row]);
    for (const auto& [rope, angles] : ropes) {
      if (rope->frequencies.empty()) continue;
      rope->WriteAngles(slot.position, angles->cosines[row], angles->sines[row]);
    }
  });
  if (!model_.traits.causal) Normalize(model_.outer_norm, residual_, residual_);
}

void ForwardPass::Normalize(const Norm& norm, const Batch& in, Batch& out) {
  const float epsilon = model_.config.NormEpsilon();
  out.Reshape(in.rows(), in.width());
  ForEachRow(pool_, in, [&](size_t row) {
    if (norm.bias.empty()) {
      kernels_.rms_norm(in[row].data(), norm.weight.data(), epsilon, out[row]);
    } else {
      kernels_.layer_norm(in[row].data(), norm.weight.data(), norm.bias.data(), epsilon, out[row]);
    }
  });
}

// The input of a half layer, which only a causal model normalizes first.
const Batch& ForwardPass::PreNorm(const Norm& norm) {
  if (!model_.traits.causal) return residual_;
  Normalize(norm, residual_, normed_);
  return normed_;
}

// An encoder normalizes instead once the output has been added to the residual stream.
void ForwardPass::PostNorm(const Norm& norm) {
  if (!model_.traits.causal) Normalize(norm, residual_, residual_);
}

// Computes the queries, and puts the keys and values in the cache.
void ForwardPass::Project(size_t layer, const Layer& weights) {
  const Batch& in = PreNorm(weights.attention_norm);
  Show(LayerInput::kAttention, in);
  for (const RowRange& rows : ranges_) {
    matmul_.Run(in, rows,
                {{weights.query, queries_}, {weights.key, keys_}, {weights.value, values_}});
  }
  const bool own_rope = weights.window != kNoWindow && !model_.window_rope.frequencies.empty();
  const Angles& angles = own_rope ? window_angles_ : angles_;
  ForEachRow(pool_, queries_, [&](size_t row) {
    const auto& [sequence, position, visible] = slots_[row];
    if (!model_.rope.frequencies.empty()) {
      Rotate(weights.query_norm, angles, row, queries_[row]);
      Rotate(weights.key_norm, angles, row, keys_[row]);
    }
    if (model_.rope.query_growth != 0) {
      kernels_.scale(queries_[row].data(), model_.rope.QueryGain(position), queries_[row]);
    }
    sequence->blocks[position / kBlockTokens]->Write(kernels_, layer, position % kBlockTokens,
                                                     keys_[row], values_[row]);
  });
}

// Turns each head by its row's position, after its norm if there is one.
void ForwardPass::Rotate(const Norm& norm, const Angles& angles, size_t row,
                         std::span<float> heads) {
  const size_t size = model_.attention.head_size;
  for (size_t at = 0; at < heads.size(); at += size) {
    const std::span<float> head = heads.subspan(at, size);
    if (!norm.weight.empty()) {
      kernels_.rms_norm(head.data(), norm.weight.data(), model_.config.NormEpsilon(), head);
    }
    kernels_.rotate(head, angles.cosines[row].data(), angles.sines[row].data());
  }
}

// Rounding to bfloat16 is small beside the error of quantized weights, but not of any others.
void ForwardPass::Attention(size_t index, const Layer& layer, RowRange rows) {
  const bool on_amx = kernels_.amx != nullptr && rows.role == Role::kPrompt &&
                      layer.value.weights->input_type() != InputType::kFloats;
  (on_amx ? AttendOnAmx : Attend)(kernels_, pool_, {model_.attention, index, layer.window},
                                  std::span(slots_).subspan(rows.first, rows.count),
                                  queries_.From(rows.first), attended_.From(rows.first));
}

// A prompt wants one output at most, so the kernels for replies suit the rows that are left.
void ForwardPass::KeepOnlyWanted(std::span<const Input> inputs) {
  size_t kept = 0;
  for (size_t row = 0; row < inputs.size(); ++row) {
    if (!inputs[row].wants_output) continue;
    if (kept != row) {
      slots_[kept] = slots_[row];
      adapters_[kept] = adapters_[row];
      std::ranges::copy(residual_[row], residual_[kept].begin());
      std::ranges::copy(queries_[row], queries_[kept].begin());
    }
    ++kept;
  }
  slots_.resize(kept);
  ranges_ = {{0, kept, Role::kReply}};
  residual_.Reshape(kept, residual_.width());
  queries_.Reshape(kept, queries_.width());
}

// An encoder's sequence lies in consecutive rows, of which the first is the wanted one.
void ForwardPass::PoolMeans(std::span<const Input> inputs) {
  for (size_t row = 0; row < inputs.size(); ++row) {
    if (!inputs[row].wants_output) continue;
    const size_t length = slots_[row].visible;
    for (size_t i = 1; i < length; ++i) kernels_.add(residual_[row], residual_[row + i].data());
    kernels_.scale(residual_[row].data(), 1 / static_cast<float>(length), residual_[row]);
  }
  KeepOnlyWanted(inputs);
}

void ForwardPass::Head() {
  if (model_.traits.causal) {
    Normalize(model_.outer_norm, residual_, normed_);
  } else if (model_.pools_mean) {
    normed_ = residual_;
  } else {
    matmul_.Run(residual_, ranges_.front(), {{model_.pooler, normed_}});
    const bool relu = model_.config.classifier.relu_pooler;
    for (size_t row = 0; row < normed_.rows(); ++row) {
      for (float& value : normed_[row]) value = relu ? std::max(value, 0.0F) : std::tanh(value);
    }
  }
  matmul_.Run(normed_, ranges_.front(), {{model_.head, outputs_}});
  if (const float cap = model_.config.final_logit_softcap; cap > 0 && model_.traits.labels == 0) {
    ForEachRow(pool_, outputs_, [&](size_t row) { kernels_.soft_cap(outputs_[row], cap); });
  }
}

}  // namespace joust::runtime::cpu
