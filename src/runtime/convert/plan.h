// What a conversion will write, worked out from config.json alone.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/arch/tensor_info.h"
#include "runtime/convert/config_reader.h"

namespace joust::runtime::convert {

struct TensorPlan {
  enum class Role : uint8_t {
    kFullPrecision,  // Small or delicate: stays in full precision.
    kMatrix,         // Takes the quantization's type.
    kHead,           // Gives the logits, and gets more bits than q4 would give it.
  };

  std::string name;    // In the GGUF file.
  std::string source;  // In the checkpoint, without the base model's prefix.
  uint64_t rows = 1;
  uint64_t columns = 1;
  Role role = Role::kFullPrecision;
  bool transposed = false;    // The checkpoint has it as columns by rows.
  uint64_t rotary_head = 0;   // If set, outputs are interleaved within heads of this size.
  std::vector<float> values;  // In place of a source, for a tensor that we compute.

  // The file holds (value + shift) * scale.
  float shift = 0;
  float scale = 1;

  // A layer's experts follow each other in the plan under one name, and are one tensor in the file.
  uint32_t expert = 0;
  uint32_t experts = 1;
};

struct Plan {
  std::string architecture;  // As transformers names it.
  std::string model_type;    // Likewise.
  ModelConfig config;
  uint32_t vocabulary_size = 0;
  uint32_t labels = 0;  // Outputs of the classification head; 0 for a language model.
  Metadata metadata;    // The keys that are no part of `config`, such as the tokenizer's.
  std::vector<TensorPlan> tensors;  // In the order of the file.
  std::optional<TensorPlan> score;  // A causal classifier's head.
  bool may_tie = false;  // config.json says, somewhere, that the embedding is the head too.
  std::vector<std::string> warnings;

  uint64_t Parameters() const;
  const TensorPlan& Embedding() const;

  // `source` is a module's name in the checkpoint, without ".weight" or ".bias". The reference is
  // valid until the next tensor is added.
  TensorPlan& AddMatrix(const TensorInfo& info, const std::string& source,
                        TensorPlan::Role role = TensorPlan::Role::kMatrix);
  void AddBias(const TensorInfo& matrix, const std::string& source);
  void AddNorm(const TensorInfo& info,
               const std::string& source);  // With a bias if the family's have one.

  // The token embedding, and after it a language model's or a classifier's head.
  void AddEmbeddingAndHead(const std::string& source, bool tied);
  void TieHead(bool tied);  // Of a language model.
};

// `model` names the checkpoint in messages.
//   kUnsupported  An architecture or a variant that we cannot run, or a quantized checkpoint.
//   kCorrupt      A value that is missing or out of range.
Result<Plan> MakePlan(const Json& config, const std::string& model);

// The sequence classifier's architecture for a `model_type`, if we can run one.
std::optional<std::string_view> ClassifierOf(std::string_view model_type);

// One for each family, which fills `plan.config` and lists the tensors. The vocabulary and the
// labels are set already. Failures are left in the reader.
void PlanLlama(ConfigReader& reader, Plan& plan);
void PlanMistral(ConfigReader& reader, Plan& plan);
void PlanMinistral3(ConfigReader& reader, Plan& plan);
void PlanMixtral(ConfigReader& reader, Plan& plan);
void PlanQwen2(ConfigReader& reader, Plan& plan);
void PlanQwen3(ConfigReader& reader, Plan& plan);
void PlanQwen3Moe(ConfigReader& reader, Plan& plan);
void PlanGemma3(ConfigReader& reader, Plan& plan);
void PlanGpt2(ConfigReader& reader, Plan& plan);
void PlanBert(ConfigReader& reader, Plan& plan);
void PlanDistilBert(ConfigReader& reader, Plan& plan);

}  // namespace joust::runtime::convert
