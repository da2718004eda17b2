#include "cli/profile.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/submission_file.h"
#include "cli/terminal.h"
#include "domain/duration.h"
#include "profile/openai_target.h"
#include "profile/profiler.h"
#include "protocol/profile.h"
#include "protocol/settings.h"

namespace joust {
namespace {

// People give a server's address with or without its scheme and its /v1.
std::string BaseUrl(std::string_view url) {
  url = TrimEnd(Trim(url), "/");
  if (url.ends_with("/v1")) url.remove_suffix(3);
  return fmt::format("{}{}", url.contains("://") ? "" : "http://", url);
}

Result<Target> OpenTarget(const ProfileOptions& options) {
  const std::optional<ProfiledApi> api = kProfiledApiNames.Find(options.api);
  if (!api) {
    return Fail(Code::kInvalid, "There is no API '{}'. Choose {}.", Excerpt(options.api),
                kProfiledApiNames.Choices());
  }
  const Json file = JOUST_TRY(ReadSubmissionFile(options.file));
  // The server has its model already, so the file need not name one.
  const Settings settings = JOUST_TRY(Amend({.model_repo = "any"}, file)).settings;
  const Endpoint server{BaseUrl(options.url), options.token};
  const bool guess = api == ProfiledApi::kAuto;
  if (api == ProfiledApi::kPredict ||
      (guess && AskMachine(server).value_or(Machine()).hardware.threads > 0)) {
    return WorkerTarget(server, settings, false);
  }

  const auto open = [&](OpenAiRoute route) {
    return OpenAiTarget(server, route, options.model, settings.generation);
  };
  if (api == ProfiledApi::kChat) return open(OpenAiRoute::kChat);
  Result<Target> completions = open(OpenAiRoute::kCompletions);
  if (completions || !guess) return completions;
  const Result<Target> chat = open(OpenAiRoute::kChat);
  return chat || completions.error().code == Code::kNotFound ? chat : completions;
}

void Print(const LatencyProfile& profile) {
  std::vector<std::vector<std::string>> rows{
      {"Clients", "Requests", "Replies/s", "Mean (s)", "p50 (s)", "p90 (s)"}};
  const auto fixed = [](double value) { return fmt::format("{:.3f}", value); };
  for (const auto& [clients, mean, p50, p90, throughput, requests] : profile.levels) {
    rows.push_back({std::to_string(clients), std::to_string(requests), fixed(throughput),
                    fixed(mean.count()), fixed(p50.count()), fixed(p90.count())});
  }
  PrintTable(rows);
  for (const std::string& sentence : Conclusions(profile)) PrintLine(sentence);
  if (const Hardware& hardware = profile.hardware; hardware.threads > 0) {
    PrintLine(fmt::format("It ran with {} threads on: {}", hardware.threads, hardware.processor));
    for (const auto& [gpu, count] : hardware.gpu_counts) {
      PrintLine(fmt::format("It used {} of: {}", count, gpu));
    }
  }
}

}  // namespace

Result<> ProfileUrl(const ProfileOptions& options) {
  LatencyProfile profile{.target = JOUST_TRY(ParseDuration(options.target))};
  const Seconds budget = JOUST_TRY(ParseDuration(options.time));
  Target target = JOUST_TRY(OpenTarget(options));
  {
    ProgressDisplay display;
    const Profiler profiler{
        .target = std::move(target), .budget = budget, .before_level = [&](size_t clients) {
          display.Show({ProgressOf(clients, profile.spent, budget)});
          return Result<>();
        }};
    if (const auto cut_short = JOUST_TRY(profiler.Run(profile))) {
      display.Note("The profile ended early. " + *cut_short);
    }
  }
  if (options.json) {
    PrintJson(ProfileFields(profile));
  } else {
    Print(profile);
  }
  return {};
}

}  // namespace joust
