#include "front/worker_cli/gpu_proof.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/duration.h"
#include "base/hash.h"
#include "base/signals.h"
#include "base/statistics.h"
#include "base/text.h"
#include "control/evaluation/latency_profiler.h"
#include "control/evaluation/long_conversation.h"
#include "control/submission/latency_fields.h"
#include "control/submission/record_formulas.h"
#include "front/cli/profile.h"
#include "front/cli/terminal.h"
#include "runtime/arch/gguf_file.h"
#include "runtime/backends/llama/backend.h"
#include "runtime/backends/llama/devices.h"
#include "runtime/backends/llama/peak_rate.h"
#include "runtime/convert/random_model.h"
#include "runtime/engine/engine.h"
#include "runtime/engine/logit_check.h"
#include "wire/field_json.h"

namespace joust::front {
namespace {

using runtime::convert::kModelShapes;
using runtime::convert::ModelShape;

using runtime::kMostLogitError;

// The weights, the cache for a full load, and a batch's activations.
Result<uint64_t> BytesToServe(const ModelShape& shape, model::Quantization quantization) {
  const auto size = JOUST_TRY(runtime::convert::SizeOfRandomModel(shape, quantization));
  return size.file_bytes + size.file_bytes / 20 +
         model::kGpuCacheTokens * size.cache_bytes_per_token;
}

Result<ModelShape> ChooseShape(const std::string& name, model::Quantization quantization,
                               std::span<const model::Gpu> gpus) {
  for (const ModelShape& shape : kModelShapes | std::views::reverse) {
    if (!name.empty() && shape.name != AsciiLower(name)) continue;
    const uint64_t bytes = JOUST_TRY(BytesToServe(shape, quantization));
    if (bytes <= model::RoomOn(gpus)) return shape;
    if (name.empty() && shape.name != kModelShapes.front().name) continue;
    return Fail(
        Code::kNoSpace,
        "The shape {} needs about {}, and there is room for {} on {}. Choose a smaller --shape "
        "or --profile, or end what uses the GPU.",
        shape.name, FormatBytes(bytes), FormatBytes(model::RoomOn(gpus)), Describe(gpus));
  }
  return Fail(Code::kInvalid, "There is no shape '{}'. Choose {}.", Excerpt(name), ShapeChoices());
}

// Two for each multiply-add, in the layers, in the head and in attention.
double OperationsOfRequest(const ModelShape& shape, uint64_t parameters) {
  const model::GenerationParams request;
  const auto prompt = static_cast<double>(request.max_input_tokens);
  const auto output = static_cast<double>(request.max_output_tokens);
  const double written = static_cast<double>(request.best_of) * output;
  const double head =
      static_cast<double>(shape.vocabulary) * shape.hidden;  // As large as the embedding.
  const double in_layers = static_cast<double>(parameters) - 2 * head;
  const double attended = prompt * prompt / 2 + written * (prompt + output / 2);
  const double for_each_attended = 2.0 * shape.layers * shape.heads * shape.head_size;
  return 2 * (in_layers * (prompt + written) + head * written + for_each_attended * attended);
}

Result<> CheckLogits(const Path& weights, size_t threads, const Reporter& reporter,
                     ProofReport& report) {
  const runtime::GgufFile file = JOUST_TRY(runtime::GgufFile::Open(weights));
  const auto backend =
      JOUST_TRY(runtime::llama::LoadBackend(file, threads, model::kGpuCacheLimit, report.gpus));
  report.logit_error = JOUST_TRY(runtime::LogitErrorOf(*backend, file, threads, reporter));
  if (report.logit_error <= kMostLogitError) return {};
  return Fail(
      Code::kCorrupt,
      "The logits on {} differ from the CPU kernels' by {:.1f}%, and {:.0f}% is allowed. Do not "
      "serve on it. Try another driver, or another backend in GGML_BACKEND_PATH.",
      Describe(report.gpus), 100 * report.logit_error, 100 * kMostLogitError);
}

// The reference request: Chaiverse's default settings, with every candidate run to its full length.
control::Target ReferenceTarget(runtime::Engine& engine) {
  return {[&engine](const net::Cancelled& cancelled) -> Result<Seconds> {
    wire::PredictRequest request;
    request.conversation =
        control::LongConversation(request.generation.max_input_tokens, RandomSeed());
    request.generation.stopping_words.clear();
    request.ignore_eos = true;
    request.cache_prompt = false;
    JOUST_TRY(engine.Predict(request, cancelled));
    return Seconds(0);
  }};
}

Result<> TimeRequests(runtime::Engine& engine, Seconds budget, const std::stop_token& stop,
                      const Reporter& reporter, ProofReport& report) {
  constexpr size_t kRuns = 3;  // The median leaves out the first, which compiles the GPU's kernels.
  const control::Target target = ReferenceTarget(engine);
  std::vector<double> seconds;
  for (const Stopwatch spent;
       seconds.empty() || (seconds.size() < kRuns && spent.Elapsed() < budget / 4);) {
    reporter.progress({"Timing the reference request", seconds.size(), kRuns});
    const Stopwatch stopwatch;
    JOUST_TRY(target.request([&] { return stop.stop_requested(); }));
    seconds.push_back(stopwatch.Elapsed().count());
  }
  report.reference_request = Seconds(Percentile(seconds, 50));
  const control::LatencyProfiler profiler{
      .target = target, .budget = budget, .stop = stop, .before_level = [&](size_t clients) {
        reporter.progress(control::ProgressOf(clients, report.profile.spent, budget));
        return Result<>();
      }};
  const Result<std::optional<std::string>> cut_short = profiler.Run(report.profile);
  // A card that is too slow for the budget has still given the right results.
  if (!cut_short && cut_short.error().code != Code::kTimeout)
    return std::unexpected(cut_short.error());
  if (const auto why = cut_short ? *cut_short : cut_short.error().message) {
    reporter.log(Level::kWarning, "The latency profile ended early. " + *why);
  }
  return {};
}

Result<> Examine(const Path& weights, size_t threads, Seconds budget, const std::stop_token& stop,
                 const Reporter& reporter, ProofReport& report) {
  JOUST_TRY(CheckLogits(weights, threads, reporter, report));
  const std::unique_ptr<runtime::Engine> engine =
      JOUST_TRY(runtime::Engine::Load({.model = weights,
                                       .settings = {threads, model::kGpuCacheLimit},
                                       .gpus = model::ChoiceOf(report.gpus)},
                                      reporter));
  if (engine->gpus().empty()) {
    return Fail(Code::kNoSpace,
                "The model no longer fits on the GPU. End what uses it, and try again.");
  }
  return TimeRequests(*engine, budget, stop, reporter, report);
}

}  // namespace

std::string ShapeChoices() {
  return fmt::format("{}", fmt::join(std::views::transform(kModelShapes, &ModelShape::name), ", "));
}

Result<ProofReport> Prove(const ProofOptions& options, model::Quantization quantization,
                          const std::string& gpu_choice, size_t threads, const Reporter& reporter) {
  const std::stop_token stop = StopOnSignal();  // So that the weights are not left behind.
  const Seconds budget = JOUST_TRY(ParseDuration(options.time));
  const std::vector<model::Gpu> gpus = JOUST_TRY(runtime::llama::FindGpus(gpu_choice));
  if (gpus.empty()) {
    return Fail(
        Code::kNotFound,
        "There is no GPU to prove. Install the card's Vulkan driver, or name a backend of ggml, "
        "such as CUDA, in GGML_BACKEND_PATH.");
  }
  const ModelShape shape = JOUST_TRY(ChooseShape(options.shape, quantization, gpus));
  ProofReport report{
      .gpus = model::ChooseGpus(JOUST_TRY(BytesToServe(shape, quantization)), gpus),
      .shape = shape,
      .quantization = quantization,
      .parameters = JOUST_TRY(runtime::convert::SizeOfRandomModel(shape, quantization)).parameters};
  // libllama runs a model's layers on one GPU after another, so further ones add no rate.
  report.peak_rate = JOUST_TRY(runtime::llama::MeasurePeakRate(report.gpus.front()));
  report.arithmetic_limit = report.peak_rate / OperationsOfRequest(shape, report.parameters);

  const Path weights = options.keep.empty()
                           ? options.scratch / fmt::format("joust-proof-{}.gguf", RandomHex(4))
                           : options.keep;
  JOUST_TRY(runtime::convert::WriteRandomModel(shape, quantization, weights, threads, reporter));
  const Result<> examined = stop.stop_requested()
                                ? Fail(Code::kCancelled, "The proof was cancelled.")
                                : Examine(weights, threads, budget, stop, reporter, report);
  if (options.keep.empty()) JOUST_TRY(RemoveAll(weights));
  JOUST_TRY(examined);
  report.profile.hardware.threads = threads;
  for (const model::Gpu& gpu : report.gpus) ++report.profile.hardware.gpu_counts[gpu.description];
  return report;
}

Json ToJson(const ProofReport& report) {
  Json json = control::ProfileFields(report.profile);
  json.update(wire::ToJson(model::GpuList{report.gpus}));
  json.update({{"shape", report.shape.name},
               {"config", ConfigOfShape(report.shape)},
               {"profile", model::kQuantizationNames[report.quantization]},
               {"parameters", report.parameters},
               {"logit_error", report.logit_error},
               {"reference_seconds", report.reference_request.count()},
               {"peak_flops", report.peak_rate},
               {"arithmetic_limit", report.arithmetic_limit}});
  return json;
}

void PrintReport(const ProofReport& report) {
  const std::optional<double> throughput =
      control::ThroughputAt(report.profile.levels, control::kChaiverseTarget);
  if (!report.profile.levels.empty()) PrintLevels(report.profile);
  const auto print = [](std::string_view label, const std::string& value) {
    PrintLine(fmt::format("{:<19}{}", label, value));
  };
  print("GPU", Describe(report.gpus));
  print("Model", fmt::format("{} ({} random parameters) at {}", report.shape.name,
                             control::ModelSize(report.parameters),
                             model::kQuantizationNames[report.quantization]));
  print("Logits", fmt::format("passed: within {:.2f}% of the CPU kernels' ({:.0f}% is allowed)",
                              100 * report.logit_error, 100 * kMostLogitError));
  print("Reference request", fmt::format("{:.3g} s", report.reference_request.count()));
  print("throughput_3p7s", throughput ? fmt::format("{:.2f} requests a second", *throughput)
                                      : "none: the measured latencies do not enclose 3.7 s");
  print("Arithmetic limit",
        fmt::format("{:.3g} requests a second, at {:.3g} TFLOP/s in 16-bit products",
                    report.arithmetic_limit, report.peak_rate / 1e12));
}

}  // namespace joust::front
