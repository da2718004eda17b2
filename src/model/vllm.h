// How Joust runs vLLM, on this machine and on Kubernetes alike.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/gpu.h"
#include "model/model_ref.h"

namespace joust::model {

inline constexpr std::string_view kVllmModelName = "model";
// In an unpacked checkpoint: a GGUF file without weights, from which the worker reads its
// tokenizer.
inline constexpr const char* kUnpackedTokenizer = "tokenizer.gguf";

// vLLM sets memory aside for adapters of its highest rank, however small they are.
inline constexpr size_t kVllmMaxLoraRank = 64;

// All that varies in its command line. None of it is text that a developer has written.
struct VllmOptions {
  size_t context_length = 0;
  Quantization quantization = Quantization::kQ8;  // Not of four bits.
  size_t gpus = 0;                                // With none, it runs on the CPU.
  double memory_share = 0;                        // Of each GPU.
  uint64_t cache_bytes = 0;  // On each device. With 0, the cache gets the rest of that share.
  bool takes_adapters = false;

  void VisitFields(this auto& self, auto&& visit) {
    visit({"context_length"}, self.context_length);
    visit({.key = "profile", .choices = kQuantizationNames.names}, self.quantization);
    visit({"gpus"}, self.gpus);
    visit({"memory_share"}, self.memory_share);
    visit({"cache_bytes"}, self.cache_bytes);
    visit({"takes_adapters"}, self.takes_adapters);
  }
};

// What follows `vllm serve FOLDER`.
std::vector<std::string> VllmArguments(const VllmOptions& options, uint16_t port);

// What the profile comes to in vLLM, such as "FP8".
std::string_view VllmPrecision(const VllmOptions& options);

// What a server tells the worker that is to start vLLM.
struct VllmLaunch {
  std::string program;
  std::string folder;  // For the unpacked checkpoint.
  VllmOptions options;
  std::vector<Gpu> cards;

  void VisitFields(this auto& self, auto&& visit) {
    visit({"program"}, self.program);
    visit({"folder"}, self.folder);
    visit({"options"}, self.options);
    visit({"cards"}, self.cards);
  }
};

}  // namespace joust::model
