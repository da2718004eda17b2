#include "runtime/upstream/peft_folder.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/json.h"
#include "runtime/arch/lora.h"

namespace joust::runtime::upstream {
namespace {

class SafetensorsBuilder {
 public:
  void Add(const std::string& name, size_t rows, std::span<const float> values) {
    const size_t start = halves_.size();
    halves_.resize(start + values.size());
    ggml_fp32_to_fp16_row(values.data(), &halves_[start], std::ssize(values));
    header_[name] = {
        {"dtype", "F16"},
        {"shape", {rows, values.size() / rows}},
        {"data_offsets", {start * sizeof(ggml_fp16_t), halves_.size() * sizeof(ggml_fp16_t)}}};
  }

  Result<> Write(const Path& path) const {
    const std::string text = DumpJson(header_);
    const uint64_t length = text.size();
    AtomicFile file = JOUST_TRY(AtomicFile::Create(path));
    JOUST_TRY(file.Write({reinterpret_cast<const char*>(&length), sizeof(length)}));
    JOUST_TRY(file.Write(text));
    JOUST_TRY(file.Write(
        {reinterpret_cast<const char*>(halves_.data()), std::span(halves_).size_bytes()}));
    return file.Commit();
  }

 private:
  Json header_;
  std::vector<ggml_fp16_t> halves_;
};

}  // namespace

Result<> WritePeftFolder(const GgufFile& adapter, const ModelConfig& base, const Path& folder) {
  size_t rank = 0;
  JOUST_TRY(ReadLoraFactors(adapter, base,
                            [&](const LoraFactors& each) { rank = std::max(rank, each.rank); }));
  SafetensorsBuilder tensors;
  std::set<std::string_view> modules;
  JOUST_TRY(ReadLoraFactors(adapter, base, [&](const LoraFactors& factors) {
    const std::string_view module = factors.target.module;
    modules.insert(module.substr(module.find('.') + 1));
    const bool interleaved = factors.target.is_rotated() && base.traits().interleaved_rope;
    std::vector<float> a = factors.a;
    a.resize(rank * factors.changed.columns);
    std::vector<float> b(factors.changed.rows * rank);
    for (size_t row = 0; row < factors.changed.rows; ++row) {
      const size_t in_gguf = interleaved ? Interleaved(row, base.KeySize()) : row;
      std::copy_n(&factors.b[in_gguf * factors.rank], factors.rank, &b[row * rank]);
    }
    const std::string name =
        fmt::format("base_model.model.model.layers.{}.{}", factors.layer, module);
    tensors.Add(name + ".lora_A.weight", rank, a);
    tensors.Add(name + ".lora_B.weight", factors.changed.rows, b);
  }));
  const Json config{{"peft_type", "LORA"},
                    {"task_type", "CAUSAL_LM"},
                    {"r", rank},
                    {"lora_alpha", rank},
                    {"target_modules", modules}};
  JOUST_TRY(CreateFolders(folder));
  JOUST_TRY(WriteFile(folder / "adapter_config.json", DumpJson(config)));
  return tensors.Write(folder / "adapter_model.safetensors");
}

}  // namespace joust::runtime::upstream
