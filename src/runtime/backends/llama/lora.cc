#include "runtime/backends/llama/lora.h"

#include <algorithm>

namespace joust::runtime::llama {
namespace {

ggml_context_ptr ContextFor(size_t tensors, size_t more_bytes = 0) {
  return ggml_context_ptr(
      ggml_init({.mem_size = tensors * ggml_tensor_overhead() + more_bytes, .no_alloc = true}));
}

std::unexpected<Error> NoRoomForAdapter() {
  return Fail(Code::kNoSpace, "There is no memory for an adapter. Deactivate another submission.");
}

ggml_backend_buffer_t BufferOf(const ggml_tensor& tensor) {
  return tensor.view_src == nullptr ? tensor.buffer : tensor.view_src->buffer;
}

// Some rows of one of libllama's tensors, as a tensor that has no history in its graph.
ggml_tensor* RowsOf(ggml_context* context, const ggml_tensor& whole, int64_t first, int64_t count) {
  ggml_tensor* rows = ggml_new_tensor_2d(context, whole.type, whole.ne[0], count);
  ggml_backend_tensor_alloc(BufferOf(whole), rows,
                            static_cast<char*>(whole.data) + first * whole.nb[1]);
  return rows;
}

// All sequences share one 16-bit cache, and masking does not hide an infinity or a NaN in it from
// the others. So an adapter's keys and values are bounded, whichever matrix has made them overflow.
constexpr float kLargestInCache = 16384;

bool FillsCache(std::string_view matrix) {
  return matrix.ends_with(".attn_k.weight") || matrix.ends_with(".attn_v.weight");
}

}  // namespace

Result<std::shared_ptr<const LoraWeights>> GgmlLora::Load(const GgufFile& file,
                                                          const ModelConfig& base) {
  auto lora = std::make_shared<GgmlLora>();
  Copy& host = lora->on_host_;
  host.tensors = ContextFor(2 * kLoraTargets.size() * base.layers);
  // Their sizes must all be known before there is a buffer to write to.
  std::vector<std::pair<ggml_tensor*, std::vector<ggml_fp16_t>>> contents;
  const auto add = [&](std::span<const float> values, size_t columns) {
    std::vector<ggml_fp16_t> halves(values.size());
    ggml_fp32_to_fp16_row(values.data(), halves.data(), std::ssize(values));
    const auto width = static_cast<int64_t>(columns);
    ggml_tensor* tensor =
        ggml_new_tensor_2d(host.tensors.get(), GGML_TYPE_F16, width, std::ssize(values) / width);
    return contents.emplace_back(tensor, std::move(halves)).first;
  };
  JOUST_TRY(ReadLoraFactors(file, base, [&](const LoraFactors& factors) {
    lora->names_[factors.changed.name] = host.pairs.size();
    host.pairs.push_back({add(factors.a, factors.changed.columns), add(factors.b, factors.rank)});
  }));
  host.buffer.reset(
      ggml_backend_alloc_ctx_tensors_from_buft(host.tensors.get(), ggml_backend_cpu_buffer_type()));
  if (!host.buffer) return NoRoomForAdapter();
  for (const auto& [tensor, halves] : contents)
    ggml_backend_tensor_set(tensor, halves.data(), 0, ggml_nbytes(tensor));
  return lora;
}

Result<GgmlLora::Pair> GgmlLora::FactorsOf(std::string_view matrix,
                                           ggml_backend_buffer_type_t memory) const {
  const size_t place = names_.find(matrix)->second;
  if (ggml_backend_buft_is_host(memory)) return on_host_.pairs[place];
  const std::scoped_lock lock(mutex_);
  if (const auto found = on_gpus_.find(memory); found != on_gpus_.end())
    return found->second.pairs[place];
  Copy copy{ContextFor(2 * on_host_.pairs.size())};
  for (const auto& [a, b] : on_host_.pairs) {
    copy.pairs.push_back(
        {ggml_dup_tensor(copy.tensors.get(), a), ggml_dup_tensor(copy.tensors.get(), b)});
  }
  copy.buffer.reset(ggml_backend_alloc_ctx_tensors_from_buft(copy.tensors.get(), memory));
  if (!copy.buffer) return NoRoomForAdapter();
  for (size_t i = 0; i < copy.pairs.size(); ++i) {
    ggml_backend_tensor_copy(on_host_.pairs[i].a, copy.pairs[i].a);
    ggml_backend_tensor_copy(on_host_.pairs[i].b, copy.pairs[i].b);
  }
  return (on_gpus_[memory] = std::move(copy)).pairs[place];
}

std::vector<LoraAdder::Run> LoraAdder::RunsOf(std::span<const LoraWeights* const> adapters) {
  std::vector<Run> runs;
  for (int64_t row = 0; row < std::ssize(adapters); ++row) {
    if (adapters[row] == nullptr) continue;
    if (row == 0 || adapters[row - 1] != adapters[row]) {
      runs.push_back({row, 0, static_cast<const GgmlLora*>(adapters[row])});
    }
    ++runs.back().count;
  }
  return runs;
}

void LoraAdder::Begin(std::span<const LoraWeights* const> of_tokens,
                      std::span<const LoraWeights* const> of_outputs) {
  tokens_ = std::ssize(of_tokens);
  token_runs_ = RunsOf(of_tokens);
  output_runs_ = RunsOf(of_outputs);
  status_ = {};
}

bool LoraAdder::Changes(const ggml_tensor& node) const {
  return node.op == GGML_OP_MUL_MAT && std::ranges::any_of(token_runs_, [&](const Run& run) {
           const std::string_view matrix = ggml_get_name(node.src[0]);
           return run.adapter->Changes(matrix) || FillsCache(matrix);
         });
}

void LoraAdder::AddTo(ggml_tensor& product) {
  if (status_) status_ = Compute(product, product.ne[1] == tokens_ ? token_runs_ : output_runs_);
}

LoraAdder::Device& LoraAdder::DeviceOf(ggml_backend_buffer_type_t memory) {
  Device& device = devices_[memory];
  if (device.backend) return device;
  if (ggml_backend_buft_is_host(memory)) {
    device.backend.reset(ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, nullptr));
    ggml_backend_reg_t cpu =
        ggml_backend_dev_backend_reg(ggml_backend_get_device(device.backend.get()));
    const auto set_threads = reinterpret_cast<ggml_backend_set_n_threads_t>(
        ggml_backend_reg_get_proc_address(cpu, "ggml_backend_set_n_threads"));
    set_threads(device.backend.get(), static_cast<int>(threads_));
  } else {
    device.backend.reset(ggml_backend_dev_init(ggml_backend_buft_get_device(memory), nullptr));
  }
  device.allocator.reset(ggml_gallocr_new(memory));
  return device;
}

Result<> LoraAdder::Compute(ggml_tensor& product, std::span<const Run> runs) {
  constexpr size_t kTensorsOfRun = 8;
  const std::string_view matrix = ggml_get_name(product.src[0]);
  ggml_backend_buffer_type_t memory = ggml_backend_buffer_get_type(BufferOf(product));
  const size_t tensors = kTensorsOfRun * (runs.size() + 1);
  const ggml_context_ptr owner = ContextFor(tensors, ggml_graph_overhead_custom(tensors, false));
  ggml_context* context = owner.get();
  ggml_cgraph* graph = ggml_new_graph_custom(context, tensors, false);
  for (const auto& [first, count, adapter] : runs) {
    if (!adapter->Changes(matrix) && !FillsCache(matrix)) continue;
    ggml_tensor* sums = RowsOf(context, product, first, count);
    if (adapter->Changes(matrix)) {
      const auto [a, b] = JOUST_TRY(adapter->FactorsOf(matrix, memory));
      ggml_tensor* shrunk =
          ggml_mul_mat(context, a, RowsOf(context, *product.src[1], first, count));
      sums = ggml_add_inplace(context, sums, ggml_mul_mat(context, b, shrunk));
    }
    if (FillsCache(matrix))
      sums = ggml_clamp(context, sums, -kLargestInCache, kLargestInCache);  // In place.
    ggml_build_forward_expand(graph, sums);
  }
  if (ggml_graph_n_nodes(graph) == 0) return {};
  const Device& device = DeviceOf(memory);
  if (!ggml_gallocr_alloc_graph(device.allocator.get(), graph)) return NoRoomForAdapter();
  if (ggml_backend_graph_compute(device.backend.get(), graph) == GGML_STATUS_SUCCESS) return {};
  return Fail(Code::kInternal, "libllama could not apply an adapter. Try again.");
}

}  // namespace joust::runtime::llama
