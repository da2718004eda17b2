#include "runtime/convert/plan.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text.h"

namespace joust::runtime::convert {
namespace {

struct Architecture {
  std::string_view name;
  std::string_view model_type;
  void (*plan)(ConfigReader&, Plan&);

  bool is_classifier() const { return name.ends_with("Classification"); }
};

// Mistral Small 3 and Ministral 3 have the same wrapper around different text models.
void PlanMistral3(ConfigReader& reader, Plan& plan) {
  reader.ExpectOneOf("model_type", {"mistral", "ministral3"});
  const bool is_ministral = StringOr(reader.json(), "model_type") == "ministral3";
  (is_ministral ? PlanMinistral3 : PlanMistral)(reader, plan);
}

constexpr auto kArchitectures = std::to_array<Architecture>({
    {"LlamaForCausalLM", "llama", PlanLlama},
    {"MistralForCausalLM", "mistral", PlanMistral},
    {"MinistralForCausalLM", "ministral", PlanMistral},
    {"Ministral3ForCausalLM", "ministral3", PlanMinistral3},
    {"Mistral3ForConditionalGeneration", "mistral3", PlanMistral3},
    {"MixtralForCausalLM", "mixtral", PlanMixtral},
    {"Qwen2ForCausalLM", "qwen2", PlanQwen2},
    {"Qwen3ForCausalLM", "qwen3", PlanQwen3},
    {"Qwen3MoeForCausalLM", "qwen3_moe", PlanQwen3Moe},
    {"Gemma3ForCausalLM", "gemma3_text", PlanGemma3},
    {"Gemma3ForConditionalGeneration", "gemma3", PlanGemma3},
    {"GPT2LMHeadModel", "gpt2", PlanGpt2},
    {"LlamaForSequenceClassification", "llama", PlanLlama},
    {"MistralForSequenceClassification", "mistral", PlanMistral},
    {"MinistralForSequenceClassification", "ministral", PlanMistral},
    {"Ministral3ForSequenceClassification", "ministral3", PlanMinistral3},
    {"Mistral3ForSequenceClassification", "mistral3", PlanMistral3},
    {"MixtralForSequenceClassification", "mixtral", PlanMixtral},
    {"Qwen2ForSequenceClassification", "qwen2", PlanQwen2},
    {"Qwen3ForSequenceClassification", "qwen3", PlanQwen3},
    {"Qwen3MoeForSequenceClassification", "qwen3_moe", PlanQwen3Moe},
    {"Gemma3TextForSequenceClassification", "gemma3_text", PlanGemma3},
    {"Gemma3ForSequenceClassification", "gemma3", PlanGemma3},
    {"GPT2ForSequenceClassification", "gpt2", PlanGpt2},
    {"BertForSequenceClassification", "bert", PlanBert},
    {"DistilBertForSequenceClassification", "distilbert", PlanDistilBert},
});

// A known class, as older versions and trainers write its name: LLaMAForCausalLM,
// FSDPLlamaForCausalLM, or LlamaModel for the same without a head of its own.
const Architecture* FindByClass(std::string_view name) {
  const std::string lower = AsciiLower(name);
  const Architecture* found = nullptr;
  for (const Architecture& each : kArchitectures) {
    const std::string known = AsciiLower(each.name);
    const bool fits = lower.ends_with(known) || lower == ReplaceAll(known, "forcausallm", "model");
    if (fits && (found == nullptr || each.name.size() > found->name.size())) found = &each;
  }
  return found;
}

const Architecture* FindByType(std::string_view model_type, bool classifier) {
  const auto* found = std::ranges::find_if(kArchitectures, [&](const Architecture& each) {
    return each.model_type == model_type && each.is_classifier() == classifier;
  });
  return found == kArchitectures.end() ? nullptr : found;
}

// The class says which head there is. For the rest, transformers goes by model_type.
Result<const Architecture*> ChooseArchitecture(const Json& config, const std::string& model,
                                               std::vector<std::string>& warnings) {
  const Json& names = Member(config, "architectures");
  const bool named = names.is_array() && !names.empty() && names.front().is_string();
  const std::string type = StringOr(config, "model_type");
  const std::string name = named ? names.front().get<std::string>() : type;
  const Architecture* found = named ? FindByClass(name) : FindByType(type, false);
  if (found == nullptr && !named) found = FindByType(type, true);
  if (found == nullptr) {
    return Fail(Code::kUnsupported,
                "{} has the architecture '{}', which Joust cannot convert. Choose one of {}.",
                model, Excerpt(name),
                fmt::join(kArchitectures | std::views::transform(&Architecture::name), ", "));
  }
  const Architecture* by_type = FindByType(type, found->is_classifier());
  if (type.empty() || (by_type != nullptr && by_type->plan == found->plan)) return found;
  if (by_type != nullptr) found = by_type;
  warnings.push_back(
      fmt::format("config.json has the architecture '{}' and the model_type '{}'. It is read as a "
                  "{}. If that is wrong, make the two agree.",
                  Excerpt(name), Excerpt(type), found->name));
  return found;
}

void PlanLabels(ConfigReader& reader, Plan& plan) {
  ModelConfig::Classifier& classifier = plan.config.classifier;
  classifier.labels = reader.Labels();
  plan.labels = static_cast<uint32_t>(classifier.labels.size());
  classifier.multi_label = StringOr(reader.json(), "problem_type") == "multi_label_classification";
}

}  // namespace

uint64_t Plan::Parameters() const {
  uint64_t count = score ? score->rows * score->columns : 0;
  for (const TensorPlan& tensor : tensors) {
    if (tensor.values.empty()) count += tensor.rows * tensor.columns;
  }
  return count;
}

const TensorPlan& Plan::Embedding() const {
  return *std::ranges::find(tensors, tensor_names::kEmbedding, &TensorPlan::name);
}

TensorPlan& Plan::AddMatrix(const TensorInfo& info, const std::string& source,
                            TensorPlan::Role role) {
  return tensors.emplace_back(info.name, source + ".weight", info.rows, info.columns, role);
}

void Plan::AddBias(const TensorInfo& matrix, const std::string& source) {
  tensors.emplace_back(matrix.bias_name(), source + ".bias", 1, matrix.rows);
}

void Plan::AddNorm(const TensorInfo& info, const std::string& source) {
  AddMatrix(info, source, TensorPlan::Role::kFullPrecision);
  if (config.traits().llama_like) return;
  tensors.emplace_back(info.bias_name(), source + ".bias", 1, info.columns);
}

void Plan::AddEmbeddingAndHead(const std::string& source, bool tied) {
  AddMatrix({tensor_names::kEmbedding, vocabulary_size, config.hidden}, source);
  may_tie = labels == 0 && (may_tie || tied);
  if (labels > 0) {
    score = TensorPlan{.source = "score.weight", .rows = labels, .columns = config.hidden};
  } else {
    TieHead(tied);
  }
}

void Plan::TieHead(bool tied) {
  using enum TensorPlan::Role;
  std::erase_if(tensors,
                [](const TensorPlan& tensor) { return tensor.name == tensor_names::kOutput; });
  const auto embedding = std::ranges::find(tensors, tensor_names::kEmbedding, &TensorPlan::name);
  embedding->role = tied ? kHead : kMatrix;
  if (tied) return;
  tensors.insert(embedding + 1, {tensor_names::kOutput, "lm_head.weight", vocabulary_size,
                                 embedding->columns, kHead});
}

std::optional<std::string_view> ClassifierOf(std::string_view model_type) {
  const Architecture* found = FindByType(model_type, true);
  return found == nullptr ? std::nullopt : std::optional(found->name);
}

Result<Plan> MakePlan(const Json& config, const std::string& model) {
  Plan plan;
  const Architecture* found = JOUST_TRY(ChooseArchitecture(config, model, plan.warnings));
  if (!Member(config, "quantization_config").is_null()) {
    return Fail(Code::kUnsupported,
                "{} is quantized already. Give its 16-bit original, which Joust quantizes itself.",
                model);
  }
  ConfigReader reader(config, model);
  plan.architecture = found->name;
  plan.model_type = found->model_type;
  if (!Member(config, "auto_map").empty()) {
    plan.warnings.push_back(
        fmt::format("config.json names code of the repo's own in auto_map, which is not run. The "
                    "model is read as a plain {}.",
                    found->name));
  }
  if (found->plan == PlanGemma3) reader.SetDefaults({{"vocab_size", 262'208}});
  plan.vocabulary_size = reader.Size("vocab_size");
  // transformers 5 writes this beside a text_config that may say the opposite.
  plan.may_tie = config.contains("text_config") && BoolOr(config, "tie_word_embeddings");
  if (found->is_classifier()) PlanLabels(reader, plan);
  found->plan(reader, plan);
  JOUST_TRY(reader.Check());
  return plan;
}

}  // namespace joust::runtime::convert
