#include "front/cli/profile.h"

#include <nlohmann/json.hpp>

#include "base/duration.h"
#include "base/text.h"
#include "control/evaluation/latency_profiler.h"
#include "control/evaluation/openai_target.h"
#include "control/submission/latency_fields.h"
#include "front/cli/submission_file.h"
#include "front/cli/terminal.h"
#include "wire/settings.h"

namespace joust::front {
namespace {

// People give a server's address with or without its scheme and its /v1.
std::string BaseUrl(std::string_view url) {
  url = TrimEnd(Trim(url), "/");
  if (url.ends_with("/v1")) url.remove_suffix(3);
  return fmt::format("{}{}", url.contains("://") ? "" : "http://", url);
}

Result<control::Target> OpenTarget(const ProfileOptions& options) {
  const std::optional<ProfiledApi> api = kProfiledApiNames.Find(options.api);
  if (!api) {
    return Fail(Code::kInvalid, "There is no API '{}'. Choose {}.", Excerpt(options.api),
                kProfiledApiNames.Choices());
  }
  const Json file = JOUST_TRY(ReadSubmissionFile(options.file));
  // The server has its model already, so the file need not name one.
  const model::Settings settings = JOUST_TRY(wire::Amend({.model_repo = "any"}, file)).settings;
  const wire::Endpoint server{BaseUrl(options.url), options.token};
  const bool guess = api == ProfiledApi::kAuto;
  if (api == ProfiledApi::kPredict ||
      (guess && wire::AskMachine(server).value_or(wire::Machine()).hardware.threads > 0)) {
    return control::WorkerTarget(server, settings, false);
  }

  const auto open = [&](control::OpenAiRoute route) {
    return control::OpenAiTarget(server, route, options.model, settings.generation);
  };
  if (api == ProfiledApi::kChat) return open(control::OpenAiRoute::kChat);
  Result<control::Target> completions = open(control::OpenAiRoute::kCompletions);
  if (completions || !guess) return completions;
  const Result<control::Target> chat = open(control::OpenAiRoute::kChat);
  return chat || completions.error().code == Code::kNotFound ? chat : completions;
}

void Print(const control::LatencyProfile& profile) {
  PrintLevels(profile);
  if (const model::Hardware& hardware = profile.hardware; hardware.threads > 0) {
    PrintLine(fmt::format("It ran with {} threads on: {}", hardware.threads, hardware.processor));
    for (const auto& [gpu, count] : hardware.gpu_counts) {
      PrintLine(fmt::format("It used {} of: {}", count, gpu));
    }
  }
}

}  // namespace

void PrintLevels(const control::LatencyProfile& profile) {
  std::vector<std::vector<std::string>> rows{
      {"Clients", "Requests", "Replies/s", "Mean (s)", "p50 (s)", "p90 (s)"}};
  const auto fixed = [](double value) { return fmt::format("{:.3f}", value); };
  for (const auto& [clients, mean, p50, p90, throughput, requests] : profile.levels) {
    rows.push_back({std::to_string(clients), std::to_string(requests), fixed(throughput),
                    fixed(mean.count()), fixed(p50.count()), fixed(p90.count())});
  }
  PrintTable(rows);
  for (const std::string& sentence : control::Conclusions(profile)) PrintLine(sentence);
}

Result<> ProfileUrl(const ProfileOptions& options) {
  control::LatencyProfile profile{.target = JOUST_TRY(ParseDuration(options.target))};
  const Seconds budget = JOUST_TRY(ParseDuration(options.time));
  control::Target target = JOUST_TRY(OpenTarget(options));
  {
    ProgressDisplay display;
    const control::LatencyProfiler profiler{
        .target = std::move(target), .budget = budget, .before_level = [&](size_t clients) {
          display.Show({control::ProgressOf(clients, profile.spent, budget)});
          return Result<>();
        }};
    if (const auto cut_short = JOUST_TRY(profiler.Run(profile))) {
      display.Note("The profile ended early. " + *cut_short);
    }
  }
  if (options.json) {
    PrintJson(control::ProfileFields(profile));
  } else {
    Print(profile);
  }
  return {};
}

}  // namespace joust::front
