#include "runtime/backends/llama/device_logits.h"

#include <ggml-backend.h>

#include <cmath>
#include <utility>

namespace joust::runtime::llama {

DeviceLogits::DeviceLogits(llama_context& context, size_t sequences, size_t count)
    : context_(context), count_(count) {
  static llama_sampler_i interface{
      .name = [](const llama_sampler*) { return "joust-top-logits"; },
      .apply = [](llama_sampler*, llama_token_data_array*) {},
      .backend_init = [](llama_sampler*, ggml_backend_buffer_type_t) { return true; },
      .backend_apply = AddToGraph};
  for (size_t sequence = 0; sequence < sequences; ++sequence) {
    llama_sampler* chain =
        samplers_.emplace_back(llama_sampler_chain_init(llama_sampler_chain_default_params()))
            .get();
    llama_sampler_chain_add(chain, llama_sampler_init(&interface, sequence == 0 ? this : nullptr));
    llama_set_sampler(&context_, static_cast<llama_seq_id>(sequence), chain);
  }
}

DeviceLogits::~DeviceLogits() {
  for (size_t sequence = 0; sequence < samplers_.size(); ++sequence) {
    llama_set_sampler(&context_, static_cast<llama_seq_id>(sequence), nullptr);
  }
}

void DeviceLogits::AddToGraph(llama_sampler* sampler, ggml_context* graph_memory,
                              ggml_cgraph* graph, llama_sampler_data* data) {
  const ggml_tensor* own_row = std::exchange(data->logits, nullptr);
  auto* self = static_cast<DeviceLogits*>(sampler->ctx);
  if (self == nullptr) return;
  ggml_tensor* all = self->logits_ = own_row->view_src;
  self->top_tokens_ = ggml_top_k(graph_memory, all, static_cast<int>(self->count_));
  self->top_values_ =
      ggml_get_rows(graph_memory, ggml_reshape_3d(graph_memory, all, 1, all->ne[0], all->ne[1]),
                    self->top_tokens_);
  for (ggml_tensor* output : {all, self->top_tokens_, self->top_values_}) ggml_set_output(output);
  ggml_build_forward_expand(graph, self->top_values_);
}

void DeviceLogits::Fetch(size_t rows) {
  if (rows == 0) return;
  llama_synchronize(&context_);
  tokens_.resize(rows * count_);
  values_.resize(rows * count_);
  ggml_backend_tensor_get(top_tokens_, tokens_.data(), 0, std::span(tokens_).size_bytes());
  ggml_backend_tensor_get(top_values_, values_.data(), 0, std::span(values_).size_bytes());
}

void DeviceLogits::AppendTop(size_t row, std::vector<Logit>& out) const {
  for (size_t i = row * count_; i < (row + 1) * count_; ++i) {
    // Logits that are not finite have no order, and can give any index.
    const bool is_token = tokens_[i] >= 0 && tokens_[i] < logits_->ne[0];
    out.push_back(is_token ? Logit{values_[i], tokens_[i]} : Logit{NAN, 0});
  }
}

void DeviceLogits::AppendRow(size_t row, std::vector<float>& out) const {
  const size_t start = out.size();
  out.resize(start + logits_->ne[0]);
  ggml_backend_tensor_get(logits_, &out[start], row * logits_->nb[1], logits_->nb[1]);
}

}  // namespace joust::runtime::llama
