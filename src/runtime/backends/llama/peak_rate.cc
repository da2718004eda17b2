#include "runtime/backends/llama/peak_rate.h"

#include <ggml-cpp.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "base/clock.h"

namespace joust::runtime::llama {
namespace {

// Zeros would draw less power, and let a card run faster than real weights do.
void FillAtRandom(ggml_tensor* matrix) {
  std::minstd_rand random(std::random_device{}());
  std::uniform_real_distribution<float> value(-0.1F, 0.1F);
  std::vector<ggml_fp16_t> row(matrix->ne[0]);
  std::ranges::generate(row, [&] { return ggml_fp32_to_fp16(value(random)); });
  for (int64_t i = 0; i < matrix->ne[1]; ++i) {
    std::ranges::rotate(row, row.begin() + 1);
    ggml_backend_tensor_set(matrix, row.data(), i * matrix->nb[1], matrix->nb[1]);
  }
}

// The best of a few products of two square matrices.
Result<Seconds> TimeProduct(ggml_backend* backend, int64_t size) {
  constexpr int kRuns = 4;
  const ggml_context_ptr memory(ggml_init(
      {.mem_size = 3 * ggml_tensor_overhead() + ggml_graph_overhead(), .no_alloc = true}));
  ggml_tensor* left = ggml_new_tensor_2d(memory.get(), GGML_TYPE_F16, size, size);
  ggml_tensor* right = ggml_new_tensor_2d(memory.get(), GGML_TYPE_F16, size, size);
  ggml_cgraph* graph = ggml_new_graph(memory.get());
  ggml_build_forward_expand(graph, ggml_mul_mat(memory.get(), left, right));
  const ggml_backend_buffer_ptr buffer(ggml_backend_alloc_ctx_tensors(memory.get(), backend));
  if (!buffer) return Fail(Code::kNoSpace, "The GPU has too little free memory. End what uses it.");
  FillAtRandom(left);
  FillAtRandom(right);
  Seconds best = Seconds::max();
  for (int run = 0; run < kRuns; ++run) {
    const Stopwatch stopwatch;
    if (ggml_backend_graph_compute(backend, graph) != GGML_STATUS_SUCCESS) {
      return Fail(Code::kInternal, "The GPU could not multiply two matrices. Check its driver.");
    }
    best = std::min(best, stopwatch.Elapsed());
  }
  return best;
}

}  // namespace

Result<double> MeasurePeakRate(const model::Gpu& gpu) {
  constexpr int64_t kLargest = 8192;
  constexpr Seconds kLongEnough{0.05};
  const ggml_backend_ptr backend(ggml_backend_init_by_name(gpu.name.c_str(), nullptr));
  if (!backend) return Fail(Code::kNotFound, "The GPU {} is gone.", gpu.name);
  double best = 0;
  for (int64_t size = 256; size <= kLargest; size *= 2) {
    const Seconds time = JOUST_TRY(TimeProduct(backend.get(), size));
    best = std::max(best, 2 * std::pow(size, 3) / time.count());
    if (time > kLongEnough) break;
  }
  return best;
}

}  // namespace joust::runtime::llama
