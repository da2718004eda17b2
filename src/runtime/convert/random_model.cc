#include "runtime/convert/random_model.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "runtime/convert/gguf_writer.h"
#include "runtime/convert/vocabulary.h"

namespace joust::runtime::convert {
namespace {

// An end token, the printable characters, and then ever longer words of small letters.
Json AsciiTokenizer(size_t size) {
  constexpr std::string_view kEnd = "<|endoftext|>";
  std::vector<std::string> tokens{std::string(kEnd), "Ġ", "Ċ"};  // A space and a line break.
  for (char each = '!'; each <= '~'; ++each) tokens.emplace_back(1, each);
  Json merges = Json::array();
  for (size_t stem = 0; tokens.size() < size; ++stem) {
    if (tokens[stem].front() < 'a' || tokens[stem].front() > 'z') continue;
    for (char letter = 'a'; letter <= 'z' && tokens.size() < size; ++letter) {
      merges.push_back(Json::array({tokens[stem], std::string(1, letter)}));
      tokens.push_back(tokens[stem] + letter);
    }
  }
  Json vocab;
  for (size_t id = 0; id < tokens.size(); ++id) vocab[tokens[id]] = id;
  return {{"added_tokens", Json::array({{{"id", 0}, {"content", kEnd}, {"special", true}}})},
          {"pre_tokenizer", {{"type", "ByteLevel"}}},
          {"model", {{"type", "BPE"}, {"vocab", vocab}, {"merges", merges}}}};
}

// Drawing billions of numbers would take minutes, so each row is a stretch of one pool of them.
class RandomRows {
 public:
  explicit RandomRows(const ModelShape& shape)
      : layers_(static_cast<float>(shape.layers)),
        pool_(kStarts + std::max(shape.feed_forward, shape.hidden)) {
    std::mt19937 random(shape.hidden);
    std::normal_distribution<float> normal;
    std::ranges::generate(pool_, [&] { return normal(random); });
  }

  Result<> operator()(const TensorPlan& tensor, uint64_t first_row, std::span<float> out) const {
    constexpr uint64_t kStride = 524'287;  // Rows that lie near each other get far-off stretches.
    if (tensor.role == TensorPlan::Role::kFullPrecision) {
      std::ranges::fill(out, 1.0F);
      return {};
    }
    const float scale = ScaleOf(tensor);
    const uint64_t offset = std::hash<std::string>()(tensor.name) % kStarts;
    for (uint64_t row = 0; row < out.size() / tensor.columns; ++row) {
      const float* values = &pool_[(offset + (first_row + row) * kStride) % kStarts];
      for (uint64_t i = 0; i < tensor.columns; ++i)
        out[row * tensor.columns + i] = scale * values[i];
    }
    return {};
  }

 private:
  static constexpr uint64_t kStarts = 4'194'301;  // A prime.

  // All layers together add about as much to a token's state as its embedding has.
  float ScaleOf(const TensorPlan& tensor) const {
    if (tensor.name == tensor_names::kEmbedding) return 1;
    const bool adds_to_state =
        tensor.source.contains(".o_proj.") || tensor.source.contains(".down_proj.");
    return 1 / std::sqrt(static_cast<float>(tensor.columns) * (adds_to_state ? layers_ / 2 : 1));
  }

  float layers_;
  std::vector<float> pool_;
};

}  // namespace

Json ConfigOfShape(const ModelShape& shape) {
  return {{"architectures", {"LlamaForCausalLM"}},   {"hidden_size", shape.hidden},
          {"num_hidden_layers", shape.layers},       {"num_attention_heads", shape.heads},
          {"num_key_value_heads", shape.kv_heads},   {"head_dim", shape.head_size},
          {"intermediate_size", shape.feed_forward}, {"vocab_size", shape.vocabulary},
          {"max_position_embeddings", 8192},         {"eos_token_id", 0}};
}

Result<RandomModelSize> SizeOfRandomModel(const ModelShape& shape,
                                          model::Quantization quantization) {
  const Plan plan = JOUST_TRY(MakePlan(ConfigOfShape(shape), std::string(shape.name)));
  return RandomModelSize{plan.Parameters(), TensorBytes(plan, quantization),
                         plan.config.CpuCacheBytesPerToken()};
}

Result<> WriteRandomModel(const ModelShape& shape, model::Quantization quantization,
                          const Path& output, size_t threads, const Reporter& reporter) {
  const std::string name(shape.name);
  const Json config = ConfigOfShape(shape);
  Plan plan = JOUST_TRY(MakePlan(config, name));
  plan.metadata.merge(JOUST_TRY(
      ConvertVocabulary({AsciiTokenizer(shape.vocabulary), Json::object(), config, Json()},
                        shape.vocabulary, name, reporter)));
  JOUST_TRY(RequireSpace(output, GgufBytes(plan, quantization), "the random weights"));
  AtomicFile file = JOUST_TRY(AtomicFile::Create(output));
  JOUST_TRY(WriteGguf(plan, quantization, RandomRows(shape), threads, file, reporter));
  return file.Commit();
}

}  // namespace joust::runtime::convert
