#include "runtime/engine/quantization_meter.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/text.h"
#include "runtime/arch/tensor_info.h"
#include "runtime/backends/cpu/layer_by_layer.h"
#include "runtime/engine/loaded_model.h"
#include "runtime/engine/token_score.h"

namespace joust::runtime {
namespace {

constexpr std::string_view kSampleChats =
#include "embedded/sample_chats.txt.inc"
    ;

struct Sample {
  std::vector<Tokens> chats;
  size_t tokens = 0;
  size_t vocabulary = 0;
};

Result<Sample> TokenizeSample(const GgufFile& file, size_t context_length) {
  constexpr size_t kTokensOfAChat = 128;
  const Tokenizer tokenizer = JOUST_TRY(Tokenizer::Load(file));
  Sample sample{.vocabulary = tokenizer.size()};
  for (const auto chat : std::views::split(kSampleChats, std::string_view("\n\n"))) {
    Tokens tokens = tokenizer.EncodeWithBos({{std::string(std::from_range, chat)}});
    tokens.resize(std::min({tokens.size(), kTokensOfAChat, context_length}));
    sample.tokens += tokens.size();
    sample.chats.push_back(std::move(tokens));
  }
  return sample;
}

// An estimate for the f16 run, which takes the most.
uint64_t MemoryToMeasure(const model::ModelFacts& model, const GgufFile& file, const Sample& sample,
                         bool whole) {
  constexpr uint64_t kProgram = uint64_t{160} << 20;
  const ModelConfig& config = file.config();
  const uint64_t hidden = std::max(config.hidden, 1U);
  const uint64_t inner = std::max(config.feed_forward, 1U);
  const uint64_t outer =
      sample.vocabulary * hidden * (file.FindTensor(tensor_names::kOutput) ? 2 : 1);
  const uint64_t layer = (std::max(model.parameters, outer) - outer) / std::max(config.layers, 1U);
  const uint64_t floats = 2 * sample.vocabulary + 3 * inner + 8 * hidden;
  const uint64_t cache = model.cache_bytes_per_token / (whole ? 1 : std::max(config.layers, 1U));
  return kProgram + 2 * (whole ? model.parameters : outer + layer) +
         sample.tokens * (floats * sizeof(float) + 2 * cache);
}

Result<> RequireMemory(uint64_t needed, uint64_t allowed) {
  if (needed <= allowed) return {};
  return Fail(Code::kNoSpace, "The measurement needs about {} of memory, and may take only {}.",
              FormatBytes(needed), FormatBytes(allowed));
}

// A backend gives one output for each step, so the chats advance together, a token at a time.
Result<cpu::Batch> RunWholeModel(const GgufFile& file, const Sample& sample, size_t threads,
                                 const std::function<void(size_t, size_t)>& progress) {
  constexpr size_t kCacheLimit = size_t{2} << 30;
  const LoadedModel model =
      JOUST_TRY(LoadedModel::Load(file, std::make_shared<cpu::ThreadPool>(threads), kCacheLimit));
  std::vector<Sequence> sequences;
  while (sequences.size() < sample.chats.size()) sequences.emplace_back(*model.backend);
  cpu::Batch logits;
  logits.Reshape(sample.tokens, model.backend->traits().outputs());
  for (size_t at = 0, done = 0; done < sample.tokens; ++at) {
    progress(done, sample.tokens);
    std::vector<Step> steps;
    std::vector<size_t> rows;  // In the order of RunLayerByLayer(): one chat after another.
    size_t row = at;
    for (const auto& [sequence, chat] : std::views::zip(sequences, sample.chats)) {
      row += chat.size();
      if (at >= chat.size()) continue;
      rows.push_back(row - chat.size());
      steps.push_back({.sequence = sequence.id(),
                       .tokens = {&chat[at], 1},
                       .wants_output = true,
                       .role = Role::kReply});
    }
    const std::span<const float> outputs = JOUST_TRY(model.backend->Forward(steps));
    for (size_t i = 0; i < rows.size(); ++i) {
      std::ranges::copy(outputs.subspan(i * logits.width(), logits.width()),
                        logits[rows[i]].begin());
    }
    done += steps.size();
  }
  return logits;
}

}  // namespace

model::QuantizationCost CompareLogits(std::span<const float> reference,
                                      std::span<const float> quantized, size_t vocabulary) {
  const size_t tokens = reference.size() / vocabulary;
  double divergence = 0;
  double agreements = 0;
  for (size_t at = 0; at < tokens; ++at) {
    const auto p = reference.subspan(at * vocabulary, vocabulary);
    const auto q = quantized.subspan(at * vocabulary, vocabulary);
    const double p_norm = LogSumExp(p);
    const double q_norm = LogSumExp(q);
    for (size_t i = 0; i < vocabulary; ++i) {
      divergence += std::exp(p[i] - p_norm) * ((p[i] - p_norm) - (q[i] - q_norm));
    }
    if (std::ranges::max_element(p) - p.begin() == std::ranges::max_element(q) - q.begin()) {
      ++agreements;
    }
  }
  const auto count = static_cast<double>(tokens);
  return {divergence < 0 ? 0 : divergence / count, agreements / count, tokens};
}

Result<model::QuantizationCost> MeasureQuantization(
    const model::ModelFacts& model, const Path& quantized,
    const std::function<Result<Path>()>& make_reference, const MeterLimits& limits,
    const Reporter& reporter) {
  const GgufFile file = JOUST_TRY(GgufFile::Open(quantized));
  const Sample sample = JOUST_TRY(TokenizeSample(file, model.context_length));
  const auto unrelated = [&] {
    return Fail(Code::kInvalid, "{} was not made from {}. Give the model that it was.",
                quantized.string(), model.repo);
  };
  const auto run = [&](const GgufFile& gguf, const char* activity) -> Result<cpu::Batch> {
    if (gguf.config().family != file.config().family ||
        gguf.config().context_length != model.context_length ||
        gguf.RowsOf(tensor_names::kEmbedding) != sample.vocabulary) {
      return unrelated();
    }
    const auto show = [&](size_t done, size_t total) {
      reporter.progress({activity, done, total});
    };
    JOUST_TRY(RequireMemory(MemoryToMeasure(model, gguf, sample, false), limits.memory));
    Result<cpu::Batch> logits = cpu::RunLayerByLayer(gguf, sample.chats, limits.threads, show);
    if (logits || logits.error().code != Code::kUnsupported) return logits;
    JOUST_TRY(RequireMemory(MemoryToMeasure(model, gguf, sample, true), limits.memory));
    return RunWholeModel(gguf, sample, limits.threads, show);
  };
  const cpu::Batch rough = JOUST_TRY(run(file, "Running the quantized weights"));
  const GgufFile reference = JOUST_TRY(make_reference().and_then(GgufFile::Open));
  const cpu::Batch exact = JOUST_TRY(run(reference, "Running the 16-bit weights"));
  if (exact.width() != rough.width()) return unrelated();

  const model::QuantizationCost cost = CompareLogits(exact.all(), rough.all(), exact.width());
  if (std::isfinite(cost.kl_divergence)) return cost;
  return Fail(
      Code::kCorrupt,
      "{} gives logits that are not finite, though its weights are. Use another checkpoint.",
      model.repo);
}

}  // namespace joust::runtime
