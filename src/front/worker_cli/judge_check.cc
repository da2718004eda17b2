#include "front/worker_cli/judge_check.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "arena/random.h"
#include "base/env.h"
#include "base/text.h"
#include "front/cli/terminal.h"
#include "model/judge_ref.h"
#include "model/source_kind.h"
#include "runtime/convert/model_source.h"
#include "runtime/judge/judge.h"
#include "runtime/upstream/connect.h"
#include "wire/field_json.h"
#include "wire/nullable.h"

namespace joust::front {
namespace {

struct OpenJudge {
  std::string name;
  std::unique_ptr<runtime::Judge> judge;
  model::Formatter reward_formatter;
};

Result<OpenJudge> OpenLocalJudge(const model::JudgeRef& ref,
                                 const std::optional<runtime::convert::LinearHead>& head,
                                 size_t threads, const Reporter& reporter) {
  const auto load = [&](const Path& gguf) {
    return runtime::Judge::Load({gguf, threads}, reporter);
  };
  OpenJudge open{ref.source};
  std::error_code absent;
  if (std::filesystem::is_regular_file(ref.source, absent)) {
    open.judge = JOUST_TRY(load(ref.source));
  } else {
    const auto files = JOUST_TRY(runtime::OpenSource(ref.source, true, reporter));
    open.judge = JOUST_TRY(runtime::LoadScorer(*files, head, reporter, load));
  }
  JOUST_TRY(model::CheckJudgeLabels(ref.kind, ref.source, open.judge->labels()));
  return open;
}

Result<OpenJudge> OpenDefaultJudge(size_t threads, const Reporter& reporter) {
  for (const std::string_view name : model::kDefaultJudges) {
    Result<OpenJudge> open = OpenLocalJudge(model::JudgeRefOf(name), {}, threads, reporter);
    if (open) return open;
    reporter.log(Level::kWarning, fmt::format("Skipping {}. {}", name, open.error().message));
  }
  return Fail(Code::kUnavailable,
              "None of the default judges is available. Name one with --judge.");
}

Result<OpenJudge> OpenTrainedJudge(const std::string& name, size_t threads,
                                   const wire::ApiClient& client, const Reporter& reporter) {
  const Json stored = JOUST_TRY(client.Get("rewards/{}", name));
  const auto head = wire::FromJson<model::RewardHead>(Member(stored, "head"));
  OpenJudge open = JOUST_TRY(OpenLocalJudge({model::JudgeKind::kTrained, head.base()},
                                            runtime::LinearHeadOf(head), threads, reporter));
  return OpenJudge{std::string(model::kTrainedPrefix) + name, std::move(open.judge),
                   head.formatter};
}

Result<OpenJudge> OpenHostedJudge(const std::string& address, const Reporter& reporter) {
  model::Upstream host = JOUST_TRY(model::ParseUpstream("--judge", address));
  host.key = Trim(GetEnv("JOUST_JUDGE_KEY").value_or(GetEnv("JOUST_UPSTREAM_KEY").value_or("")));
  std::shared_ptr<runtime::Generator> upstream =
      JOUST_TRY(runtime::upstream::Connect({.upstream = host, .patience = Seconds(3)}, reporter));
  return OpenJudge{model::PublicName(address), runtime::MakeHostedJudge(std::move(upstream))};
}

Result<OpenJudge> OpenAnyJudge(const model::JudgeRef& ref, size_t threads,
                               const wire::ApiClient& client, const Reporter& reporter) {
  using enum model::JudgeKind;
  if (ref.kind == kChat && ref.source.empty()) return OpenDefaultJudge(threads, reporter);
  if (ref.source.empty()) {
    return Fail(Code::kInvalid,
                "--judge names no model. Give a chat model's repo, reward:REPO, trained:NAME or "
                "URL#MODEL.");
  }
  if (ref.kind == kTrained) return OpenTrainedJudge(ref.source, threads, client, reporter);
  if (ref.kind == kHosted) return OpenHostedJudge(ref.source, reporter);
  return OpenLocalJudge(ref, {}, threads, reporter);
}

// A host's rate limit, or its brief absence, is waited out.
Result<wire::Comparison> CompareOnePair(runtime::Judge& judge,
                                        const wire::ComparisonRequest& request) {
  constexpr int kTries = 6;
  for (int tries = 1;; ++tries) {
    Result<std::vector<wire::Comparison>> result = judge.Compare(request);
    if (result) return std::move(result->front());
    if (tries == kTries || !result.error().transient()) return std::unexpected(result.error());
    SleepFor(result.error().retry_after.value_or(Seconds(tries)));
  }
}

Result<> CheckRubric(const model::JudgeRef& ref, const std::string& rubric) {
  if (rubric.size() > model::kMaxRubricBytes) {
    return Fail(Code::kUnsupported, "--rubric has more than {} bytes. Shorten it.",
                model::kMaxRubricBytes);
  }
  if (rubric.empty() || ref.reads_rubric()) return {};
  return Fail(Code::kInvalid, "Only a chat model reads a rubric. Leave --rubric out.");
}

}  // namespace

Result<JudgeReport> MeasureJudge(const JudgeCheckOptions& options,
                                 std::vector<runtime::reward::Preference> preferences,
                                 size_t threads, const wire::ApiClient& client,
                                 const Reporter& reporter) {
  const model::JudgeRef ref = model::JudgeRefOf(options.judge);
  JOUST_TRY(CheckRubric(ref, options.rubric));
  if (preferences.empty()) {
    return Fail(Code::kInvalid,
                "There are no preferences to check the judge against. Give records with prompt, "
                "chosen and rejected, or gather some votes.");
  }
  if (options.sample > 0 && options.sample < preferences.size()) {
    std::ranges::shuffle(preferences, arena::Random(options.seed));
    preferences.resize(options.sample);
  }
  std::optional<AtomicFile> output;
  if (!options.output.empty()) output.emplace(JOUST_TRY(AtomicFile::Create(options.output)));

  const OpenJudge open = JOUST_TRY(OpenAnyJudge(ref, threads, client, reporter));
  JudgeReport report{open.name, options.rubric};
  std::vector<runtime::JudgedPreference> judged;
  for (const auto& [line, thread, conversation, chosen, rejected] : preferences) {
    reporter.progress({"Judging", judged.size(), preferences.size()});
    wire::Comparison comparison = JOUST_TRY(CompareOnePair(
        *open.judge,
        {conversation, {{chosen}, {rejected}}, {{0, 1}}, options.rubric, open.reward_formatter}));
    if (output) {
      Json record = wire::ToJson(comparison);
      record["line"] = line;
      JOUST_TRY(output->Write(DumpJson(record) + "\n"));
    }
    report.shortened += comparison.shortened ? 1 : 0;
    report.unreadable += comparison.unreadable ? 1 : 0;
    comparison.prompts = {};
    judged.push_back(
        {thread, DecodeUtf8(chosen).size(), DecodeUtf8(rejected).size(), std::move(comparison)});
  }
  if (output) JOUST_TRY(output->Commit());
  report.agreement = runtime::MeasureAgreement(judged);
  return report;
}

Json ToJson(const JudgeReport& report) {
  const runtime::Agreement& result = report.agreement;
  return {{"judge", report.judge},
          {"rubric", wire::OrNull(report.rubric)},
          {"pairs", result.pairs},
          {"accuracy", result.accuracy},
          {"interval", {result.interval.low, result.interval.high}},
          {"one_order_accuracy", result.one_order_accuracy},
          {"position_bias", result.position_bias},
          {"longer_wins", result.longer_wins},
          {"chooses_longer", result.chooses_longer},
          {"shortened", report.shortened},
          {"unreadable", report.unreadable}};
}

void PrintReport(const JudgeReport& report) {
  const runtime::Agreement& result = report.agreement;
  PrintLine(fmt::format("Judge           {}", report.judge));
  PrintLine(fmt::format("Pairs           {}", result.pairs));
  PrintLine(fmt::format("Accuracy        {:.3f} (95% interval {:.3f} to {:.3f})", result.accuracy,
                        result.interval.low, result.interval.high));
  PrintLine(fmt::format("In one order    {:.3f}", result.one_order_accuracy));
  PrintLine(fmt::format("Longer wins     {:.3f}, the accuracy of always choosing the longer reply",
                        result.longer_wins));
  PrintLine(fmt::format("Chooses longer  {:.3f}", result.chooses_longer));
  PrintLine(fmt::format("Position bias   {:+.3f}, from -1 (always the second) to 1 (the first)",
                        result.position_bias));
  if (report.shortened > 0) {
    PrintLine(
        fmt::format("Shortened       {}, of which the judge read only a part", report.shortened));
  }
  if (report.unreadable > 0) {
    PrintLine(
        fmt::format("Unreadable      {}, where the judge named neither reply", report.unreadable));
  }
  if (result.interval.low <= 0.5) {
    PrintLine("These pairs do not show that the judge does better than chance.");
  } else if (result.interval.low <= result.longer_wins) {
    PrintLine("The judge beats chance. It is not clear that it beats choosing the longer reply.");
  }
}

}  // namespace joust::front
