#include "front/worker_cli/worker_upstream.h"

#include <nlohmann/json.hpp>

#include "base/env.h"
#include "base/log.h"
#include "base/text.h"
#include "runtime/convert/packed_checkpoint.h"
#include "runtime/upstream/connect.h"
#include "wire/field_json.h"

namespace joust::front {
namespace {

std::string DescribeVllm(const model::VllmLaunch& launch) {
  const model::VllmOptions& options = launch.options;
  const std::string place =
      launch.cards.empty()
          ? "the CPU"
          : fmt::format("{:.0f}% of {}", 100 * options.memory_share, Describe(launch.cards));
  return fmt::format("The model runs on vLLM, on {}, in {}, with a context of {} tokens.", place,
                     model::VllmPrecision(options), options.context_length);
}

Result<WorkerUpstream> StartVllm(const WorkerOptions& options, const std::stop_source& stop,
                                 const Reporter& reporter) {
  // A stage waits for less. This only ends a restart that hangs.
  constexpr Seconds kPatience{7200};
  const auto launch =
      wire::FromJson<model::VllmLaunch>(JOUST_TRY(ParseJson(options.vllm, "--vllm")));
  JOUST_TRY(runtime::convert::UnpackCheckpoint(options.model, launch.folder));
  WorkerUpstream upstream{JOUST_TRY(runtime::upstream::VllmProcess::Start(launch, stop)),
                          launch.cards};
  Result<std::unique_ptr<runtime::Generator>> generator =
      runtime::upstream::Connect({.upstream = upstream.vllm->address(),
                                  .model = Path(launch.folder) / model::kUnpackedTokenizer,
                                  .patience = kPatience,
                                  .cancelled = [&] { return stop.stop_requested(); },
                                  .answers_in_tokens = true,
                                  .adapter_folder = options.scratch},
                                 {Log});  // What it waits for is for the operator alone.
  JOUST_TRY(upstream.vllm->Check());
  upstream.generator = JOUST_TRY(std::move(generator));
  upstream.vllm->MarkReady();
  reporter.log(Level::kInfo, DescribeVllm(launch));
  return upstream;
}

}  // namespace

Result<WorkerUpstream> OpenUpstream(const WorkerOptions& options, const std::stop_source& stop,
                                    const Reporter& reporter) {
  if (!options.vllm.empty()) return StartVllm(options, stop, reporter);
  if (options.upstream.empty()) return WorkerUpstream();
  if (options.upstream_tokens && options.model.empty()) {
    return Fail(Code::kInvalid, "--upstream-tokens needs a tokenizer. Give a GGUF file as MODEL.");
  }
  model::Upstream server = JOUST_TRY(model::ParseUpstream("--upstream", options.upstream));
  if (!options.upstream_model.empty()) server.model = options.upstream_model;
  server.key = Trim(GetEnv("JOUST_UPSTREAM_KEY").value_or(""));
  return WorkerUpstream{
      .generator = JOUST_TRY(runtime::upstream::Connect(
          {std::move(server), options.model, Seconds(options.upstream_wait),
           [&] { return stop.stop_requested(); }, options.upstream_tokens, options.scratch},
          reporter))};
}

}  // namespace joust::front
