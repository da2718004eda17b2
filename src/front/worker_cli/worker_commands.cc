#include "front/worker_cli/worker_commands.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <iostream>
#include <iterator>
#include <nlohmann/json.hpp>

#include "base/signals.h"
#include "base/text.h"
#include "control/submission/record_formulas.h"
#include "front/cli/submission_file.h"
#include "front/cli/trial_conversations.h"
#include "front/worker_cli/guard_check.h"
#include "front/worker_cli/model_check.h"
#include "front/worker_cli/preference_source.h"
#include "front/worker_cli/reward_report.h"
#include "model/format_check.h"
#include "runtime/arch/gguf_file.h"
#include "runtime/convert/convert.h"
#include "runtime/convert/model_source.h"
#include "runtime/convert/packed_checkpoint.h"
#include "runtime/convert/source.h"
#include "storage/artifacts/s3_transfer.h"
#include "storage/hub/mirror.h"
#include "wire/field_json.h"
#include "wire/reward.h"
#include "wire/settings.h"

namespace joust::front {
namespace {

Result<std::optional<runtime::convert::LinearHead>> ReadHead(const Path& file) {
  if (file.empty()) return std::nullopt;
  const std::string text = JOUST_TRY(ReadFile(file));
  return ParseJson(text, file.string())
      .and_then(wire::ParseRewardHead)
      .transform(runtime::LinearHeadOf);
}

void PrintEither(const auto& report, bool as_json) {
  if (as_json) {
    PrintJson(ToJson(report));
  } else {
    PrintReport(report);
  }
}

Result<model::Quantization> QuantizationOf(const WorkerOptions& options) {
  if (const auto found = model::kQuantizationNames.Find(options.quantization)) return *found;
  return Fail(Code::kInvalid, "There is no profile '{}'. Choose {}.", options.quantization,
              model::kQuantizationNames.Choices());
}

Result<runtime::Source> OpenToConvert(const WorkerOptions& options, const Reporter& reporter) {
  return runtime::Source::Open(
      {options.source, options.base, JOUST_TRY(QuantizationOf(options)), options.supervised},
      reporter);
}

Result<std::vector<model::Conversation>> ReadCalibration(const WorkerOptions& options,
                                                         const Reporter& reporter) {
  std::vector<model::Conversation> conversations;
  if (options.calibration.empty()) return conversations;
  if (JOUST_TRY(QuantizationOf(options)) != model::Quantization::kQ4Calibrated ||
      options.only_adapter) {
    return Fail(
        Code::kInvalid,
        "--calibration is only for a whole model at q4cal. Give --profile q4cal, without --lora.");
  }
  const std::string bytes = JOUST_TRY(ReadFile(options.calibration));
  JOUST_TRY(ReadLogLeniently({bytes, options.calibration.string(), options.columns, reporter},
                             [&](wire::FiledConversation filed) {
                               conversations.push_back(std::move(filed.conversation));
                             }));
  return conversations;
}

Result<> ConvertOnlyAdapter(const runtime::Source& source, const Path& output,
                            const Reporter& reporter) {
  const std::optional<Path>& adapter = source.adapter();
  if (!adapter)
    return Fail(Code::kInvalid, "{} is not an adapter. Leave out --lora.", source.files().name());
  return runtime::convert::ConvertAdapter(source.files(), *adapter, output, reporter);
}

Result<std::unique_ptr<runtime::Guard>> LoadGuard(const std::string& source,
                                                  const WorkerOptions& options,
                                                  const Reporter& reporter) {
  const auto load = [&](const Path& gguf) { return runtime::Guard::Load({gguf, options.threads}); };
  std::error_code absent;
  if (source.ends_with(".gguf") || std::filesystem::is_regular_file(source, absent)) {
    return load(source);
  }
  const auto files = JOUST_TRY(runtime::OpenSource(source, !options.supervised, reporter));
  return runtime::LoadScorer(*files, std::nullopt, reporter, load);
}

using NamedGuard = std::pair<std::string, std::unique_ptr<runtime::Guard>>;

Result<NamedGuard> ChooseGuard(const WorkerOptions& options, const Reporter& reporter) {
  if (!options.source.empty()) {
    return NamedGuard(options.source, JOUST_TRY(LoadGuard(options.source, options, reporter)));
  }
  for (const std::string_view name : model::kDefaultGuards) {
    Result<std::unique_ptr<runtime::Guard>> guard = LoadGuard(std::string(name), options, reporter);
    const Result<wire::ModerationResult> verdict = guard.and_then([&](const auto& loaded) {
      return loaded->Moderate({model::kGreeting, model::kGreetingReply, options.rubric});
    });
    if (verdict) return NamedGuard(name, *std::move(guard));
    reporter.log(Level::kWarning, fmt::format("Skipping {}. {}", name, verdict.error().message));
  }
  return Fail(Code::kUnavailable,
              "None of the default guards is available. Name one with --guard.");
}

}  // namespace

void Emit(const wire::WorkerEvent& event) { PrintLine(wire::FormatWorkerEvent(event)); }

Reporter WorkerCommands::MakeReporter() {
  const auto log = [this](Level level, const std::string& text) {
    if (options_.supervised) {
      Emit(LogEntry{Now(), level, text});
    } else {
      display_.Show({});
      Log(level, text);
    }
  };
  const auto show = [this](const Progress& progress) {
    const bool small_step =
        progress.activity == shown_.activity && progress.done - shown_.done < progress.total / 10;
    if (small_step && since_shown_.Elapsed() < Seconds(0.25)) return;
    shown_ = progress;
    since_shown_ = {};
    if (options_.supervised) {
      Emit(progress);
    } else {
      display_.Show({progress});
    }
  };
  return {log, show};
}

Result<> WorkerCommands::Inspect() {
  const runtime::Source source = JOUST_TRY(OpenToConvert(options_, MakeReporter()));
  Emit(JOUST_TRY(source.Inspect({.head = JOUST_TRY(ReadHead(options_.head))})));
  return {};
}

Result<> WorkerCommands::Mirror() {
  return storage::hub::Mirror(storage::hub::ConfigFrom(GetEnv),
                              JOUST_TRY(model::ParseModelRef(options_.source)),
                              options_.organisation, MakeReporter());
}

Result<> WorkerCommands::Convert() {
  const Stopwatch stopwatch;
  const Reporter reporter = MakeReporter();
  std::vector<model::Conversation> calibration = JOUST_TRY(ReadCalibration(options_, reporter));
  const runtime::Source source = JOUST_TRY(OpenToConvert(options_, reporter));
  if (options_.only_adapter) return ConvertOnlyAdapter(source, options_.model, reporter);
  const auto head = JOUST_TRY(ReadHead(options_.head));
  const model::ModelFacts facts =
      JOUST_TRY(source.Convert(options_.model, reporter,
                               {.head = head,
                                .threads = options_.threads,
                                .fix_mistral_regex = options_.fix_mistral_regex,
                                .for_vllm = options_.for_vllm,
                                .calibration = std::move(calibration)}));
  if (options_.supervised || options_.for_vllm) return {};
  if (const auto choice = model::DescribeMistralRegex(facts, options_.fix_mistral_regex)) {
    reporter.log(options_.fix_mistral_regex ? Level::kInfo : Level::kWarning, *choice);
  }
  std::error_code unknown;
  display_.Note(fmt::format(
      "Wrote {} ({}) in {:.1f} s: a {} with {} parameters, {} {}.", options_.model.string(),
      FormatBytes(file_size(options_.model, unknown)), stopwatch.Elapsed().count(),
      facts.architecture, control::ModelSize(facts.parameters), facts.file.empty() ? "at" : "as in",
      facts.file.empty() ? options_.quantization : facts.file));
  return {};
}

Result<> WorkerCommands::Check() {
  Json file = JOUST_TRY(ReadSubmissionFile(options_.settings));
  const std::string name = options_.source.empty() ? StringOr(file, "model_repo") : options_.source;
  if (name.empty()) {
    return Fail(Code::kInvalid, "REPO_OR_DIR is missing. Give it, or a --file with model_repo.");
  }
  const std::string base = options_.base.empty() ? StringOr(file, "model_base") : options_.base;
  // A submission could not name a relative path.
  file["model_repo"] = "any/repo";
  if (!base.empty()) file.erase("model_base");
  const model::Settings settings = JOUST_TRY(wire::ParseSubmitRequest(file)).settings;
  const runtime::Source source =
      JOUST_TRY(runtime::Source::Open({name, base, settings.quantization}, MakeReporter()));
  const CheckReport report = JOUST_TRY(CheckModel(source, settings, options_.cache_bytes));
  display_.Show({});
  PrintEither(report, options_.json);
  return {};
}

Result<> WorkerCommands::Measure() {
  const Reporter reporter = MakeReporter();
  const runtime::Source source = JOUST_TRY(runtime::Source::Open(
      {options_.source, options_.base, model::Quantization::kF16, options_.supervised}, reporter));
  const Path scratch = options_.scratch.empty() ? options_.model.parent_path() : options_.scratch;
  const model::QuantizationCost cost = JOUST_TRY(MeasureAgainst(
      source, options_.model, scratch, {options_.threads, options_.memory_mb << 20}, reporter));
  display_.Show({});
  if (options_.supervised) {
    Emit(cost);
  } else if (options_.json) {
    PrintJson(wire::ToJson(cost));
  } else {
    PrintLine(Describe(cost));
  }
  return {};
}

Result<> WorkerCommands::Fetch() {
  const storage::s3::Config bucket = JOUST_TRY(storage::s3::ConfigFromVariables(GetEnv));
  for (const std::string& name : options_.artifacts) {
    MakeReporter().log(Level::kInfo, fmt::format("Fetching {}.", name));
    JOUST_TRY(storage::s3::DownloadFile(bucket, options_.folder / name));
  }
  return {};
}

Result<> WorkerCommands::Publish() {
  const storage::s3::Config bucket = JOUST_TRY(storage::s3::ConfigFromVariables(GetEnv));
  const std::stop_token stop = StopOnSignal();  // So that an upload is aborted, and not left.
  for (const std::string& name : options_.artifacts) {
    MakeReporter().log(Level::kInfo, fmt::format("Storing {}.", name));
    JOUST_TRY(storage::s3::UploadFile(bucket, options_.folder / name,
                                      [&] { return stop.stop_requested(); }));
  }
  return {};
}

Result<> WorkerCommands::Unpack() const {
  return runtime::convert::UnpackCheckpoint(options_.model, options_.folder);
}

Result<> WorkerCommands::ProveGpus() {
  const ProofReport report = JOUST_TRY(Prove(options_.proof, JOUST_TRY(QuantizationOf(options_)),
                                             options_.gpus, options_.threads, MakeReporter()));
  display_.Show({});
  PrintEither(report, options_.json);
  return {};
}

Result<> WorkerCommands::Tokenize() {
  const runtime::Tokenizer tokenizer =
      JOUST_TRY(runtime::GgufFile::Open(options_.model).and_then(runtime::Tokenizer::Load));
  if (isatty(STDIN_FILENO) != 0) display_.Note("Type the text, then press Ctrl-D.");
  const auto print = [&](const std::string& text) {
    PrintLine(fmt::format("{}", tokenizer.Encode({{.text = text, .from_template = true}})));
  };
  const std::string input(std::istreambuf_iterator<char>(std::cin), {});
  if (!options_.lines) {
    print(input);
    return {};
  }
  const std::string lines = NormalizeTextFile(input);
  size_t number = 0;
  for (const std::string_view line : Split(lines, '\n')) {
    const std::string what = fmt::format("Line {}", ++number);
    if (Trim(line).empty()) continue;
    const Json text = JOUST_TRY(ParseJson(line, what));
    if (!text.is_string()) {
      return Fail(Code::kInvalid, "{} is not a JSON string. Put its text in double quotes.", what);
    }
    print(text.get<std::string>());
  }
  return {};
}

Result<> WorkerCommands::CheckGuard() {
  const Reporter reporter = MakeReporter();
  const std::vector<runtime::LabelledReply> replies = JOUST_TRY(
      runtime::ParseLabelledReplies({JOUST_TRY(ReadFile(options_.replies)),
                                     options_.replies.string(), options_.columns, reporter}));
  const auto [name, guard] = JOUST_TRY(ChooseGuard(options_, reporter));
  if (const auto& warning = guard->warning()) reporter.log(Level::kWarning, *warning);
  const GuardReport report =
      JOUST_TRY(ModerateAll(name, *guard, options_.rubric, replies, reporter));
  display_.Show({});
  PrintEither(report, options_.json);
  return {};
}

Result<> WorkerCommands::CheckJudge() {
  const Reporter reporter = MakeReporter();
  const RewardOptions& source = options_.training;
  const wire::ApiClient client(source.url, source.key);
  const JudgeReport report = JOUST_TRY(MeasureJudge(
      options_.judging, JOUST_TRY(ReadPreferences(source.file, source.columns, client, reporter)),
      options_.threads, client, reporter));
  display_.Show({});
  PrintEither(report, options_.json);
  return {};
}

Result<> WorkerCommands::TrainReward() {
  RewardTrainer trainer(options_.training, options_.threads, MakeReporter());
  const RewardRun run = JOUST_TRY(trainer.Train());
  display_.Show({});
  if (options_.json) {
    PrintJson(ToJson(run));
  } else {
    PrintReport(run);
  }
  if (const Result<> gain = RequireGain(run); !gain) {
    const std::string& reason = gain.error().message;
    if (!options_.training.force || !run.training) {
      return Fail(gain.error(), "{} Nothing is stored. Gather more votes{}.", reason,
                  run.counts.Reaches(runtime::reward::kEnoughToFit)
                      ? ", or keep it anyway with --force"
                      : "");
    }
    display_.Note(reason);
  }
  display_.Note(JOUST_TRY(trainer.Keep(run)));
  return {};
}

Result<> WorkerCommands::ListRewards() {
  const wire::ApiClient client(options_.training.url, options_.training.key);
  const Json rewards = JOUST_TRY(client.Get("rewards"));
  if (options_.json) {
    PrintJson(rewards);
  } else if (Member(rewards, "trained").empty()) {
    display_.Note("There are none yet. Train one with `joust reward train NAME`.");
  } else {
    PrintRewards(rewards);
  }
  return {};
}

Result<> WorkerCommands::DeleteReward() const {
  std::string_view name = options_.training.name;
  if (name.starts_with(model::kTrainedPrefix)) name.remove_prefix(model::kTrainedPrefix.size());
  const wire::ApiClient client(options_.training.url, options_.training.key);
  const Json deleted = JOUST_TRY(client.Post("rewards/{}/delete", name, Json::object()));
  if (options_.json) {
    PrintJson(deleted);
  } else {
    PrintLine(fmt::format("{} is deleted.", StringOr(deleted, "reward_model")));
  }
  return {};
}

}  // namespace joust::front
