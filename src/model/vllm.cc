#include "model/vllm.h"

#include <fmt/format.h>

namespace joust::model {

std::vector<std::string> VllmArguments(const VllmOptions& options, uint16_t port) {
  std::vector<std::string> arguments{
      "--host=127.0.0.1", fmt::format("--port={}", port),
      fmt::format("--served-model-name={}", kVllmModelName),
      fmt::format("--max-model-len={}", options.context_length), "--enable-prefix-caching",
      "--scheduling-policy=priority",  // Background requests queue behind live ones.
      // These bound the memory that it needs beside the weights and the cache.
      "--max-num-seqs=256", "--max-num-batched-tokens=4096",
      // Of the repo, it reads only the weights and config.json. The worker does the tokenizing.
      "--load-format=safetensors", "--config-format=hf", "--generation-config=vllm",
      "--skip-tokenizer-init", "--no-trust-remote-code", "--disable-uvicorn-access-log"};
  const bool is_q8 = options.quantization == Quantization::kQ8;
  if (options.gpus > 0) {
    arguments.push_back(fmt::format("--tensor-parallel-size={}", options.gpus));
    arguments.push_back(fmt::format("--gpu-memory-utilization={:.4f}", options.memory_share));
    if (is_q8) arguments.emplace_back("--quantization=fp8");
  } else {
    arguments.emplace_back("--enforce-eager");  // Compiling for a CPU takes minutes at each start.
    arguments.emplace_back(is_q8 ? "--dtype=bfloat16" : "--dtype=float32");
  }
  if (options.takes_adapters) {
    arguments.insert(arguments.end(), {"--enable-lora", "--max-loras=4", "--max-cpu-loras=64",
                                       fmt::format("--max-lora-rank={}", kVllmMaxLoraRank)});
  }
  if (options.cache_bytes > 0) {
    arguments.push_back(fmt::format("--kv-cache-memory-bytes={}", options.cache_bytes));
  }
  return arguments;
}

std::string_view VllmPrecision(const VllmOptions& options) {
  const bool is_q8 = options.quantization == Quantization::kQ8;
  if (options.gpus == 0) return is_q8 ? "bfloat16" : "float32";
  return is_q8 ? "FP8" : "16 bits";
}

}  // namespace joust::model
