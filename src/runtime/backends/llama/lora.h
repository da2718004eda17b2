// Adapters on libllama. Its own apply to a whole batch, and changing them makes it plan its graph
// again. So we stop it after each product that an adapter changes, and add each row's own update
// there.
#pragma once

#include <ggml-cpp.h>

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/arch/lora.h"
#include "runtime/backends/backend.h"

namespace joust::runtime::llama {

// An adapter's factors as ggml's tensors. Thread-safe.
class GgmlLora final : public LoraWeights {
 public:
  struct Pair {
    ggml_tensor* a = nullptr;
    ggml_tensor* b = nullptr;
  };

  static Result<std::shared_ptr<const LoraWeights>> Load(const GgufFile& file,
                                                         const ModelConfig& base);

  bool Changes(std::string_view matrix) const { return names_.contains(matrix); }

  // The factors of a matrix that it changes, in a memory of this type. They are copied to a GPU
  // when it first needs them. kNoSpace if that is full.
  Result<Pair> FactorsOf(std::string_view matrix, ggml_backend_buffer_type_t memory) const;

 private:
  struct Copy {
    ggml_context_ptr tensors;
    ggml_backend_buffer_ptr buffer;
    std::vector<Pair> pairs;
  };

  std::map<std::string, size_t, std::less<>> names_;  // With their places among the pairs.
  Copy on_host_;
  mutable std::mutex mutex_;
  mutable std::map<ggml_backend_buffer_type_t, Copy> on_gpus_;
};

// Adds the updates to one context's products. Not thread-safe.
class LoraAdder {
 public:
  explicit LoraAdder(size_t threads) : threads_(threads) {}

  // The adapter of each token of the next batch, and of each that wants an output. Any may be null.
  void Begin(std::span<const LoraWeights* const> of_tokens,
             std::span<const LoraWeights* const> of_outputs);

  bool Changes(const ggml_tensor& node) const;
  void AddTo(ggml_tensor& product);  // Once it has been computed.

  const Result<>& status() const { return status_; }  // Of this batch.

 private:
  // Neighbouring rows with the same adapter.
  struct Run {
    int64_t first = 0;
    int64_t count = 0;
    const GgmlLora* adapter = nullptr;
  };
  struct Device {
    ggml_backend_ptr backend;
    ggml_gallocr_ptr allocator;
  };

  static std::vector<Run> RunsOf(std::span<const LoraWeights* const> adapters);
  Device& DeviceOf(ggml_backend_buffer_type_t memory);
  Result<> Compute(ggml_tensor& product, std::span<const Run> runs);

  size_t threads_;
  int64_t tokens_ = 0;
  std::vector<Run> token_runs_;
  std::vector<Run> output_runs_;  // The last layer computes only these rows, after its attention.
  std::map<ggml_backend_buffer_type_t, Device> devices_;
  Result<> status_;
};

}  // namespace joust::runtime::llama
