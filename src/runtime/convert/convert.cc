#include "runtime/convert/convert.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "model/source_kind.h"
#include "runtime/arch/gguf_keys.h"
#include "runtime/convert/adapter.h"
#include "runtime/convert/basic_guard.h"
#include "runtime/convert/calibration.h"
#include "runtime/convert/chat_template.h"
#include "runtime/convert/checkpoint.h"
#include "runtime/convert/gguf_writer.h"
#include "runtime/convert/guard_template.h"
#include "runtime/convert/layout.h"
#include "runtime/convert/lora_gguf.h"
#include "runtime/convert/packed_checkpoint.h"
#include "runtime/convert/tokenizer_files.h"
#include "runtime/convert/vocabulary.h"
#include "runtime/convert/weights.h"
#include "storage/hub/checkpoint_names.h"

namespace joust::runtime::convert {
namespace {

struct Prepared {
  Plan plan;
  std::vector<std::string> weight_files;
  model::ModelFacts facts;
  std::optional<Adapter> adapter;
  Json config;  // The text model's, with the adapter's changes.
};

Result<Json> ReadConfig(storage::hub::ModelFiles& files) {
  Json config = JOUST_TRY(ReadJsonFile(files, "config.json"));
  if (!config.is_null()) return config;
  const Json adapter = JOUST_TRY(ReadJsonFile(files, "adapter_config.json"));
  if (!adapter.is_null()) {
    return Fail(Code::kUnsupported,
                "{} is an adapter for {}, not a whole model. Merge it with merge_and_unload(), and "
                "give the result.",
                files.name(),
                Excerpt(StringOr(adapter, "base_model_name_or_path", "another model")));
  }
  return Fail(Code::kUnsupported,
              "{} has no config.json. Give a model that transformers' save_pretrained() wrote.",
              files.name());
}

// Nothing in the files says whether the weights have the adapter in them already.
void WarnOfIdleAdapter(const storage::hub::ModelFiles& files, const Reporter& reporter) {
  if (!std::ranges::contains(files.List(), storage::hub::kAdapterConfig)) return;
  reporter.log(Level::kWarning,
               fmt::format("{} has an adapter beside a whole model. The whole model is used, and "
                           "the adapter is not. To merge the adapter instead, name its base as "
                           "model_base or with --base.",
                           files.name()));
}

// Empty unless the model is a generative guard of a kind that we know.
Metadata RubricKeys(std::string_view chat_template) {
  const std::optional<model::Rubric> rubric = RubricOfTemplate(chat_template);
  if (!rubric) return {};
  return Metadata{{gguf_keys::kGuardPrompt, rubric->prompt},
                  {gguf_keys::kGuardSafeLabels, rubric->safe_labels},
                  {gguf_keys::kGuardUnsafeLabels, rubric->unsafe_labels}};
}

// Trainers save a copy of the tokenizer beside an adapter, often with another chat template or
// padding token. Neither of those changes what a worker does.
Result<bool> HasOwnTokenizer(storage::hub::ModelFiles& base,
                             const storage::hub::ModelFiles& adapter, const Json& config,
                             const Plan& plan) {
  const auto is_for_tokenizer = [](const std::string& name) {
    return name == "generation_config.json" ||
           std::ranges::contains(storage::hub::kVocabularyFiles, name) ||
           std::ranges::contains(storage::hub::kTokenizerExtras, name);
  };
  if (std::ranges::none_of(adapter.List(), is_for_tokenizer)) return false;
  const Result<Metadata> of_base = ConvertTokenizer(base, nullptr, config, plan, {});
  if (!of_base)
    return of_base.error().transient() ? Result<bool>(std::unexpected(of_base.error())) : true;
  const auto that_matter = [](Metadata keys) {
    std::erase_if(keys, [](const auto& each) {
      return !each.first.contains("tokenizer.") || each.first.contains("chat_template") ||
             each.first.contains("padding");
    });
    return keys;
  };
  return that_matter(*of_base) != that_matter(plan.metadata);
}

Result<Prepared> Prepare(storage::hub::ModelFiles& files, const Options& options,
                         const Reporter& reporter) {
  std::optional<LinearHead> head = options.head;
  if (!head && files.name() == kBasicGuard) head = BasicGuardHead();
  Json config = JOUST_TRY(ReadConfig(files));
  std::optional<Adapter> adapter;
  if (options.adapter)
    JOUST_TRY(adapter.emplace(JOUST_TRY(Adapter::Open(*options.adapter))).ApplyToConfig(config));
  Plan plan =
      JOUST_TRY(head ? PlanWithHead(config, files.name(), *head) : MakePlan(config, files.name()));
  for (const std::string& warning : plan.warnings) reporter.log(Level::kWarning, warning);
  config = Json(ConfigReader(config, files.name()).json());  // The text model's, if there is more.
  std::vector<std::string> weight_files = JOUST_TRY(FindWeightFiles(files, reporter));
  if (!adapter) WarnOfIdleAdapter(files, reporter);

  const auto adapter_files = options.adapter ? storage::hub::OpenFolder(*options.adapter) : nullptr;
  plan.metadata.merge(
      JOUST_TRY(ConvertTokenizer(files, adapter_files.get(), config, plan, reporter)));
  std::optional<model::AdapterFacts> adapter_facts;
  if (adapter) adapter_facts = FactsOfAdapter(*adapter, plan);
  if (adapter_facts && adapter_facts->why_merged.empty() &&
      JOUST_TRY(HasOwnTokenizer(files, *adapter_files, config, plan))) {
    adapter_facts->why_merged = "its tokenizer or its end tokens differ from its base's";
  }
  const std::string chat_template = KeyOr(plan.metadata, "tokenizer.chat_template", std::string());
  model::ChatFacts chat = ChatFactsOf(plan.metadata);
  if (options.fix_mistral_regex) FixMistralRegex(plan.metadata);
  plan.metadata.merge(RubricKeys(chat_template));
  // Not general.name, from which llama.cpp guesses at tokenizers.
  if (!files.commit().empty() && model::KindOfSource(files.name()) == model::SourceKind::kHub) {
    plan.metadata["general.source.huggingface.repository"] = files.name();
  }

  model::ModelFacts facts{.repo = files.name(),
                          .commit = files.commit(),
                          .architecture = plan.architecture,
                          .parameters = plan.Parameters(),
                          .context_length = plan.config.context_length,
                          .labels = plan.labels,
                          .cache_bytes_per_token = plan.config.CpuCacheBytesPerToken(),
                          .chat = std::move(chat),
                          .attention_heads = plan.config.heads,
                          .adapter = std::move(adapter_facts)};
  return Prepared{std::move(plan), std::move(weight_files), std::move(facts), std::move(adapter),
                  std::move(config)};
}

}  // namespace

Result<model::ModelFacts> Inspect(storage::hub::ModelFiles& files, const Options& options) {
  return JOUST_TRY(Prepare(files, options, {})).facts;
}

Result<Forecast> Examine(storage::hub::ModelFiles& files, const Reporter& reporter,
                         const Options& options) {
  auto [plan, weight_files, facts, adapter, config] = JOUST_TRY(Prepare(files, options, reporter));
  StoredTensors stored = JOUST_TRY(ReadWeightHeaders(files, weight_files));
  RestoreTiedEmbedding(plan, stored);
  if (adapter) JOUST_TRY(adapter->MergeInto(stored, plan, files.name()));
  // Whether a stored head equals the embedding, only the weights can tell.
  if (FindStored(stored, "lm_head.weight") == nullptr) {
    JOUST_TRY(ResolveTiedHead(plan, FindStored(stored, plan.Embedding().source), nullptr));
  }
  facts.parameters = plan.Parameters();
  JOUST_TRY(CheckTensors(stored, plan, files.name()));
  WarnOfUnused(stored, plan, reporter);
  if (plan.score) {
    plan.metadata[gguf_keys::kClassifierWeight] =
        std::vector<float>(plan.score->rows * plan.score->columns);
  }
  Forecast forecast{std::move(facts)};
  for (const model::Quantization quantization :
       {model::Quantization::kQ8, model::Quantization::kQ4, model::Quantization::kF16}) {
    forecast.file_bytes[quantization] = GgufBytes(plan, quantization);
  }
  return forecast;
}

Result<model::ModelFacts> Convert(storage::hub::ModelFiles& files, const Path& output,
                                  model::Quantization quantization, const Reporter& reporter,
                                  const Options& options) {
  auto [plan, weight_files, facts, adapter, config] = JOUST_TRY(Prepare(files, options, reporter));
  if (options.for_vllm) quantization = model::Quantization::kF16;  // As most checkpoints are.
  const uint64_t bytes =
      TensorBytes(plan, quantization) + files.DownloadBytesBeside(output, weight_files);
  JOUST_TRY(RequireSpace(output, bytes, "converting " + files.name()));
  AtomicFile file = JOUST_TRY(AtomicFile::Create(output));

  StoredTensors stored = JOUST_TRY(OpenWeights(files, weight_files));
  RestoreTiedEmbedding(plan, stored);
  if (adapter) JOUST_TRY(adapter->MergeInto(stored, plan, files.name()));
  JOUST_TRY(ResolveTiedHead(plan, FindStored(stored, plan.Embedding().source),
                            FindStored(stored, "lm_head.weight")));
  facts.parameters = plan.Parameters();
  JOUST_TRY(CheckTensors(stored, plan, files.name()));
  // Or it would warn of the model's own head.
  if (!options.head) WarnOfUnused(stored, plan, reporter);
  if (plan.score) {
    std::vector<float> score(plan.score->rows * plan.score->columns);
    JOUST_TRY(ReadRows(stored, *plan.score, 0, score));
    JOUST_TRY(CheckFinite(*plan.score, score));
    plan.metadata[gguf_keys::kClassifierWeight] = std::move(score);
  }
  if (options.for_vllm) {
    const SmallFiles small = JOUST_TRY(SmallFilesOf(plan, config, files, options.adapter));
    JOUST_TRY(WritePackedCheckpoint(plan, stored, small, file, reporter));
  } else {
    const RowSource weights = std::bind_front(ReadRows, std::cref(stored));
    JOUST_TRY(WriteGguf(plan, quantization, weights, options.threads, file, reporter));
    if (quantization == model::Quantization::kQ4Calibrated) {
      JOUST_TRY(Calibrate({plan, weights, facts.chat.value_or(model::ChatFacts()),
                           options.calibration, options.threads},
                          file, reporter));
    }
  }
  JOUST_TRY(file.Commit());
  return facts;
}

Result<> ConvertAdapter(storage::hub::ModelFiles& files, const Path& adapter, const Path& output,
                        const Reporter& reporter) {
  Json config = JOUST_TRY(ReadConfig(files));
  Adapter opened = JOUST_TRY(Adapter::Open(adapter));
  JOUST_TRY(opened.ApplyToConfig(config));
  const Plan plan = JOUST_TRY(MakePlan(config, files.name()));
  AtomicFile file = JOUST_TRY(AtomicFile::Create(output));
  JOUST_TRY(WriteLoraGguf(opened, plan, files.name(), file, reporter));
  return file.Commit();
}

}  // namespace joust::runtime::convert
