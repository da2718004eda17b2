#include "runtime/convert/packed_checkpoint.h"

#include <fcntl.h>
#include <ggml.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/base64.h"
#include "base/text.h"
#include "model/vllm.h"
#include "runtime/convert/checkpoint.h"
#include "runtime/convert/gguf_writer.h"
#include "runtime/convert/weights.h"
#include "storage/hub/checkpoint_names.h"
#include "storage/hub/safetensors_start.h"

namespace joust::runtime::convert {
namespace {

constexpr std::string_view kFileKey = "file:";

// Keys through which transformers or vLLM would run code, or read other files or models. Of the
// nested settings, only rope's describe the model itself.
bool IsUnsafeKey(std::string_view key, const Json& value) {
  return key.starts_with('_') || (value.is_object() && !key.starts_with("rope_")) ||
         key.starts_with("speculators") || key == "auto_map" || key == "custom_pipelines" ||
         key == "configuration_files" || key == "transformers_weights" ||
         key.ends_with("_implementation");
}

Json ConfigForVllm(const Plan& plan, const Json& config) {
  Json safe = Json::object();
  for (const auto& [key, value] : config.items()) {
    if (!IsUnsafeKey(key, value)) safe[key] = value;
  }
  std::string architecture = plan.architecture;
  std::string type = plan.model_type;
  if (type == "gemma3")
    std::tie(architecture, type) = std::pair("Gemma3ForCausalLM", "gemma3_text");
  if (type == "mistral3") type = plan.config.family == "mistral3" ? "ministral3" : "mistral";
  if (type == "ministral3") architecture = "Ministral3ForCausalLM";
  if (type == "mistral" || type == "ministral") architecture = "MistralForCausalLM";
  safe["architectures"] = {architecture};
  safe["model_type"] = type;
  safe["tie_word_embeddings"] =
      !std::ranges::contains(plan.tensors, tensor_names::kOutput, &TensorPlan::name);
  return safe;
}

// The name under which transformers saves it, whichever one the repo had.
std::string NameInCheckpoint(const Plan& plan, std::string source) {
  if (source == "lm_head.weight") return source;
  if (plan.model_type == "mixtral") {
    for (const auto& [from, to] :
         {std::pair(".mlp.", ".block_sparse_moe."), std::pair(".gate_proj.", ".w1."),
          std::pair(".down_proj.", ".w2."), std::pair(".up_proj.", ".w3.")}) {
      source = ReplaceAll(source, from, to);
    }
  }
  return (plan.model_type == "gpt2" ? "transformer." : "model.") + source;
}

ggml_type TypeOfStored(const StoredTensor& tensor) {
  if (tensor.dtype == "F32") return GGML_TYPE_F32;
  return tensor.dtype == "F16" ? GGML_TYPE_F16 : GGML_TYPE_BF16;
}

uint64_t CountOf(const StoredTensor& tensor) {
  return std::ranges::fold_left(tensor.shape, uint64_t{1}, std::multiplies());
}

// Going through floats changes no bit, and lets an adapter amend the values.
Result<> CopyTensor(const TensorPlan& planned, const StoredTensor& tensor, AtomicFile& file,
                    const std::function<void(uint64_t bytes)>& wrote) {
  constexpr uint64_t kValuesAtOnce = 1 << 20;
  const uint64_t columns = tensor.shape.back();
  const uint64_t step = std::max<uint64_t>(kValuesAtOnce / columns, 1) * columns;
  const ggml_type type = TypeOfStored(tensor);
  std::vector<float> values;
  std::string bytes;
  for (uint64_t first = 0; first < CountOf(tensor); first += step) {
    values.resize(std::min(step, CountOf(tensor) - first));
    JOUST_TRY(tensor.Read(first, values));
    JOUST_TRY(CheckFinite(planned, values));
    bytes.resize(values.size() * ggml_type_size(type));
    ggml_quantize_chunk(type, values.data(), bytes.data(), 0, 1, std::ssize(values), nullptr);
    JOUST_TRY(file.Write(bytes));
    wrote(bytes.size());
  }
  return {};
}

Result<Json> ReadPackedMetadata(const Path& packed) {
  using storage::hub::kLengthBytes;
  JOUST_TRY(OpenSafetensors(packed, packed.filename().string()));
  const File file = JOUST_TRY(File::Open(packed, O_RDONLY));
  uint64_t length = 0;
  JOUST_TRY(file.ReadAt(0, std::as_writable_bytes(std::span(&length, 1))));
  std::string header(length, '\0');
  JOUST_TRY(file.ReadAt(kLengthBytes, std::as_writable_bytes(std::span(header))));
  return Json(Member(JOUST_TRY(ParseJson(header, "Its header")), "__metadata__"));
}

Result<> WriteSmallFiles(const Path& packed, const Path& folder) {
  const Json metadata = JOUST_TRY(ReadPackedMetadata(packed));
  if (!metadata.contains(fmt::format("{}{}", kFileKey, model::kUnpackedTokenizer))) {
    return Fail(Code::kCorrupt,
                "{} is no checkpoint that Joust has packed for vLLM. Convert it again.",
                packed.filename().string());
  }
  JOUST_TRY(CreateFolders(folder));
  for (const auto& [key, value] : metadata.items()) {
    if (!key.starts_with(kFileKey)) continue;
    const std::string name = key.substr(kFileKey.size());
    const std::optional<std::string> bytes = DecodeBase64(StringOr(metadata, key));
    if (!bytes || name.starts_with('.') || !IsAlphanumericOr(name, "_.")) {
      return Fail(Code::kCorrupt, "{} holds a damaged '{}'. Convert it again.",
                  packed.filename().string(), Excerpt(name));
    }
    JOUST_TRY(WriteFile(folder / name, *bytes));
  }
  return {};
}

}  // namespace

Result<SmallFiles> SmallFilesOf(const Plan& plan, const Json& config,
                                storage::hub::ModelFiles& model,
                                const std::optional<Path>& adapter) {
  if (plan.labels > 0) {
    return Fail(Code::kUnsupported, "{} is a classifier, and only language models run on vLLM.",
                model.name());
  }
  const auto adapter_files = adapter ? storage::hub::OpenFolder(*adapter) : nullptr;
  const bool adapters_own = adapter_files && storage::hub::HasVocabulary(adapter_files->List());
  storage::hub::ModelFiles& files = adapters_own ? *adapter_files : model;
  std::vector<std::string> names(std::from_range, storage::hub::kTokenizerExtras);
  // The first is the whole tokenizer, and the others would only repeat it.
  for (const char* name : storage::hub::kVocabularyFiles) {
    if (!std::ranges::contains(files.List(), name)) continue;
    names.emplace_back(name);
    break;
  }
  SmallFiles small;
  for (const std::string& name : names) {
    if (std::ranges::contains(files.List(), name))
      small[name] = JOUST_TRY(ReadRepoFile(files, name));
  }
  if (std::string ends = JOUST_TRY(ReadRepoFile(model, "generation_config.json")); !ends.empty()) {
    small["generation_config.json"] = std::move(ends);
  }
  small[storage::hub::kModelConfig] = DumpJson(ConfigForVllm(plan, config));
  small[model::kUnpackedTokenizer] =
      HeaderBytes({.config = plan.config, .metadata = plan.metadata}, model::Quantization::kF16);
  return small;
}

Result<> WritePackedCheckpoint(const Plan& plan, const StoredTensors& stored,
                               const SmallFiles& small, AtomicFile& file,
                               const Reporter& reporter) {
  Json header{{"__metadata__", {{"format", "pt"}}}};
  for (const auto& [name, bytes] : small) {
    header["__metadata__"][fmt::format("{}{}", kFileKey, name)] = EncodeBase64(bytes);
  }
  Progress progress{"Copying the weights for vLLM"};
  std::vector<std::pair<const TensorPlan*, const StoredTensor*>> tensors;
  for (const TensorPlan& planned : plan.tensors) {
    const std::string name = NameInCheckpoint(plan, planned.source);
    if (!planned.values.empty() || header.contains(name)) continue;
    const StoredTensor& tensor =
        *tensors.emplace_back(&planned, FindStored(stored, planned.source)).second;
    const uint64_t start = progress.total;
    progress.total += CountOf(tensor) * ggml_type_size(TypeOfStored(tensor));
    header[name] = {{"dtype", tensor.dtype},
                    {"shape", tensor.shape},
                    {"data_offsets", {start, progress.total}}};
  }
  std::string text = DumpJson(header);
  text.resize(GGML_PAD(text.size(), storage::hub::kLengthBytes), ' ');
  const uint64_t length = text.size();
  if (length > storage::hub::kMaxHeaderBytes) {
    return Fail(Code::kUnsupported,
                "The tokenizer's files are too large for vLLM's checkpoint. Set runtime to joust.");
  }
  JOUST_TRY(file.Write({reinterpret_cast<const char*>(&length), sizeof(length)}));
  JOUST_TRY(file.Write(text));
  for (const auto& [planned, tensor] : tensors) {
    JOUST_TRY(CopyTensor(*planned, *tensor, file, [&](uint64_t bytes) {
      progress.done += bytes;
      reporter.progress(progress);
    }));
  }
  return {};
}

Result<> UnpackCheckpoint(const Path& packed, const Path& folder) {
  if (Result<> written = WriteSmallFiles(packed, folder); !written) {
    // By this name a server finds the artifact that it must convert again.
    if (written.error().code == Code::kCorrupt) written.error().subject = packed.filename();
    return written;
  }
  const Path link = folder / storage::hub::kSingleWeights;
  std::error_code error;
  if (equivalent(link, packed, error)) return {};
  create_symlink(absolute(packed, error), link, error);
  if (error) return FileError(error.value(), "create", link);
  return {};
}

}  // namespace joust::runtime::convert
