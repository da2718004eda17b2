#include "runtime/convert/lora_gguf.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "runtime/arch/lora.h"
#include "runtime/convert/gguf_writer.h"
#include "runtime/convert/weights.h"

namespace joust::runtime::convert {
namespace {

// The base's matrix that these factors change, if a worker can do that.
const TensorPlan* TargetOf(const std::string& name, const Plan& plan) {
  const bool is_target = std::ranges::any_of(kLoraTargets, [&](const LoraTargetInfo& target) {
    return name.ends_with(fmt::format(".{}.weight", target.module));
  });
  const auto found = std::ranges::find(plan.tensors, name, &TensorPlan::source);
  return is_target && found != plan.tensors.end() ? &*found : nullptr;
}

std::string WhyMerged(const Adapter& adapter, const Plan& plan) {
  const AdapterTensors& tensors = adapter.tensors();
  if (plan.labels > 0) return "it is a classifier";
  if (!plan.config.traits().llama_like) return "its family has no adapters in a worker";
  if (!adapter.config().layer_sources.empty()) return "it adds layers";
  for (const StoredTensors* whole : {&tensors.trained, &tensors.token_rows, &tensors.frozen}) {
    if (!whole->empty()) return fmt::format("it has its own {}", Excerpt(whole->begin()->first));
  }
  for (const auto& [name, factors] : tensors.factors) {
    if (factors.magnitude) return "it is a DoRA";
    if (factors.bias) return "it has biases";
    if (TargetOf(name, plan) == nullptr) return fmt::format("it changes {}", Excerpt(name));
    if (factors.a.shape[0] > kMaxLoraRank) return fmt::format("its rank is above {}", kMaxLoraRank);
  }
  return tensors.factors.empty() ? "it changes nothing that Joust runs" : "";
}

Result<float> SizeOfValues(const StoredTensor& matrix) {
  std::vector<float> values(matrix.shape[0] * matrix.shape[1]);
  JOUST_TRY(matrix.Read(0, values));
  return RootMeanSquare(values);
}

// B is often so small that half precision would blur it. So A is multiplied by this, and B divided,
// to make them alike. A power of two changes no other bit.
Result<float> BalanceOf(const AdapterTensors::Factors& factors, float scale) {
  const float ratio =
      JOUST_TRY(SizeOfValues(factors.b)) * std::abs(scale) / JOUST_TRY(SizeOfValues(factors.a));
  return std::isnormal(ratio) ? std::exp2(std::round(std::log2(ratio) / 2)) : 1;
}

}  // namespace

model::AdapterFacts FactsOfAdapter(const Adapter& adapter, const Plan& plan) {
  constexpr uint64_t kRankGroup = 16;  // The CPU kernels pad A to it.
  model::AdapterFacts facts{.why_merged = WhyMerged(adapter, plan)};
  for (const auto& [name, factors] : adapter.tensors().factors) {
    const uint64_t rank = factors.a.shape[0];
    facts.rank = std::max(facts.rank, rank);
    facts.bytes += sizeof(ggml_fp16_t) *
                   (GGML_PAD(rank, kRankGroup) * factors.a.shape[1] + rank * factors.b.shape[0]);
  }
  return facts;
}

Result<> WriteLoraGguf(const Adapter& adapter, const Plan& plan, const std::string& base,
                       AtomicFile& file, const Reporter& reporter) {
  if (const std::string why = WhyMerged(adapter, plan); !why.empty()) {
    return Fail(Code::kUnsupported,
                "The adapter cannot stay apart from its base, because {}. Merge it.", why);
  }
  // Each module's scale is in its B. An alpha of 0 tells llama.cpp to add none.
  Plan lora{.config = {.family = plan.config.family},
            .metadata = {{"general.type", std::string("adapter")},
                         {"adapter.type", std::string("lora")},
                         {kLoraAlphaKey, 0.0F}}};
  StoredTensors stored;
  for (const auto& [name, factors] : adapter.tensors().factors) {
    const TensorPlan& changed = *TargetOf(name, plan);
    const uint64_t rank = factors.a.shape[0];
    if (factors.b.shape[0] != changed.rows || factors.a.shape[1] != changed.columns) {
      return Fail(
          Code::kCorrupt,
          "The adapter changes {} of the shape [{}, {}], and {} has no such tensor. Give the base "
          "that it was trained on.",
          Excerpt(factors.module), factors.b.shape[0], factors.a.shape[1], base);
    }
    const std::string& module = factors.module;
    const float scale = adapter.config().scale(module, rank);
    const float balance = JOUST_TRY(BalanceOf(factors, scale));
    const auto add = [&](std::string_view suffix, const StoredTensor& factor,
                         float multiplier) -> TensorPlan& {
      const std::string source = fmt::format("{}.{}", module, suffix);
      stored[source] = factor;
      return lora.tensors.emplace_back(
          TensorPlan{.name = fmt::format("{}.{}", changed.name, suffix),
                     .source = source,
                     .rows = factor.shape[0],
                     .columns = factor.shape[1],
                     .role = TensorPlan::Role::kMatrix,
                     .scale = multiplier});
    };
    add("lora_a", factors.a, balance);
    add("lora_b", factors.b, scale / balance).rotary_head = changed.rotary_head;
  }
  return WriteGguf(lora, model::Quantization::kF16, std::bind_front(ReadRows, std::cref(stored)), 1,
                   file, reporter);
}

}  // namespace joust::runtime::convert
