#pragma once

#include <llama-cpp.h>

#include <span>
#include <vector>

#include "runtime/backends/backend.h"

namespace joust::runtime::llama {

// Keeps a batch's logits on the GPU, and finds each row's highest ones there.
//
// libllama copies all rows to the host unless every sequence has a sampler that runs on the device.
// Its own samplers would add a kernel and several graph nodes for each sequence. So every sequence
// gets one of ours that outputs nothing, and the first of them ranks all rows in one operation.
//
// While it lives, a batch may want at most one output of each sequence. Not thread-safe.
class DeviceLogits {
 public:
  // `context` must outlive it.
  DeviceLogits(llama_context& context, size_t sequences, size_t count);
  DeviceLogits(const DeviceLogits&) = delete;
  ~DeviceLogits();

  // Both are about the last batch, and `row` counts its outputs.
  void AppendTop(size_t row, std::vector<Logit>& out) const;
  void AppendRow(size_t row, std::vector<float>& out) const;

  // Waits for the batch, and fetches the highest logits of its first `rows`.
  void Fetch(size_t rows);

 private:
  static void AddToGraph(llama_sampler* sampler, ggml_context* graph_memory, ggml_cgraph* graph,
                         llama_sampler_data* data);

  llama_context& context_;
  size_t count_;
  std::vector<llama_sampler_ptr> samplers_;
  // Of the graph that libllama has built last, which is the one that it runs.
  ggml_tensor* logits_ = nullptr;
  ggml_tensor* top_tokens_ = nullptr;
  ggml_tensor* top_values_ = nullptr;
  std::vector<Token> tokens_;
  std::vector<float> values_;
};

}  // namespace joust::runtime::llama
