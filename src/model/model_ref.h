// Names a model, and describes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/field.h"
#include "base/names.h"
#include "base/result.h"
#include "model/chat_facts.h"

namespace joust::model {

// How weights are stored: Q8_0, Q4_0, half precision, or Q4_0 that is fitted to sample chats.
enum class Quantization : uint8_t { kQ8, kQ4, kF16, kQ4Calibrated };
inline constexpr Names<Quantization, 4> kQuantizationNames{{"q8", "q4", "f16", "q4cal"}};

constexpr bool HasFourBits(Quantization quantization) {
  return quantization == Quantization::kQ4 || quantization == Quantization::kQ4Calibrated;
}

// Reward models and guards only score, and at 8 bits they do so twice as fast as at 16.
inline constexpr Quantization kScorerQuantization = Quantization::kQ8;

struct ModelRef {
  std::string repo;
  std::string revision = "main";
  std::string file;  // A checkpoint's folder, or a GGUF file by its path or its quantization.
};

// Reads "owner/name[:file][@revision]", "owner/name/file", or the address of a repo, a branch, a
// folder or a file on huggingface.co. Spell() gives the first form.
Result<ModelRef> ParseModelRef(std::string_view text);
std::string Spell(const ModelRef& ref);

// Whether an adapter can be served beside its base, which other adapters then share.
struct AdapterFacts {
  std::string why_merged;  // Empty if it can.
  uint64_t bytes = 0;      // In a worker.
  uint64_t rank = 0;       // The highest.
  bool base_is_restricted = false;

  bool operator==(const AdapterFacts&) const = default;

  void VisitFields(this auto& self, auto&& visit) {
    visit({"why_merged"}, self.why_merged);
    visit({"bytes"}, self.bytes);
    visit({"rank"}, self.rank);
    visit({"base_is_restricted"}, self.base_is_restricted);
  }
};

// What a repo's small files say about its model.
struct ModelFacts {
  std::string repo;  // "owner/name:folder" for a checkpoint that is not at the top of its repo.
  std::string commit;
  std::string architecture;  // As transformers names it.
  uint64_t parameters = 0;
  uint64_t context_length = 0;
  uint64_t labels = 0;  // Outputs of its classification head; 0 for a language model.
  uint64_t cache_bytes_per_token = 0;  // Of attention keys and values, over all layers.
  std::string base;                    // For an adapter: the PinnedSource() of its base.
  std::string file;                    // For a ready GGUF: the path of its first part,
  uint64_t file_bytes = 0;             // and the size of its tensors.
  bool restricted = false;             // It or its base is private or gated.
  std::optional<ChatFacts> chat;
  uint64_t attention_heads = 0;  // 0 if it is not known.
  std::optional<AdapterFacts> adapter;

  bool is_encoder() const { return architecture.contains("Bert"); }

  bool operator==(const ModelFacts&) const = default;

  void VisitFields(this auto& self, auto&& visit) {
    visit({"repo"}, self.repo);
    visit({"commit"}, self.commit);
    visit({"architecture"}, self.architecture);
    visit({"parameters"}, self.parameters);
    visit({"context_length"}, self.context_length);
    visit({"labels"}, self.labels);
    visit({"cache_bytes_per_token"}, self.cache_bytes_per_token);
    visit({"base"}, self.base);
    visit({"file"}, self.file);
    visit({"file_bytes"}, self.file_bytes);
    visit({"restricted"}, self.restricted);
    visit({"chat"}, self.chat);
    visit({.key = "attention_heads", .omit_if_zero = true}, self.attention_heads);
    visit({"adapter"}, self.adapter);
  }
};

// A source that names the same files for as long as they exist.
std::string PinnedSource(const ModelFacts& model);

// The facts of the base of an adapter that need not be merged, which has the same shape.
ModelFacts BaseOf(const ModelFacts& adapter);

// The name of a converted model. The same weights and profile always give the same name.
std::string ArtifactName(const ModelFacts& model, Quantization quantization);
// The name of its safetensors, which vLLM loads whatever the profile.
std::string CheckpointName(const ModelFacts& model);
bool IsCheckpointName(std::string_view name);
// The name of an adapter that is stored apart from its base.
std::string AdapterName(const ModelFacts& adapter);
bool IsAdapterName(std::string_view name);
bool IsArtifactName(std::string_view name);  // Of any kind.

// A reward model has one output, or two, of which the second means "good".
Result<> CheckRewardLabels(std::string_view model, uint64_t labels);

// Lower case, with '-' for everything but letters and digits.
std::string Slug(std::string_view repo);

}  // namespace joust::model
