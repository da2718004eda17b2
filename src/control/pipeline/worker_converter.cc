#include "control/pipeline/worker_converter.h"

#include "control/deploy/supervisor.h"
#include "model/source_kind.h"

namespace joust::control {
namespace {

// It works on a few rows at a time, whatever the model's size.
constexpr uint64_t kConverterMemory = uint64_t{2} << 30;

// Calibration also holds the embedding, the head and one layer with its statistics.
uint64_t MemoryToConvert(const model::ModelFacts& model, model::Quantization quantization) {
  const bool calibrates = quantization == model::Quantization::kQ4Calibrated;
  return kConverterMemory + (calibrates ? model.parameters / 8 : 0);
}

// For the download, the converted file and a 16-bit copy.
uint64_t DiskFor(const model::ModelFacts& model) { return 6 * model.parameters; }

std::vector<std::string> CommandFor(std::vector<std::string> start,
                                    model::Quantization quantization, const std::string& base) {
  start.insert(start.end(), {"--profile", std::string(model::kQuantizationNames[quantization])});
  if (!base.empty()) start.insert(start.end(), {"--base", base});
  return start;
}

using EventSink = std::function<void(const wire::WorkerEvent&)>;

// Passes on the log and the progress of a run, and returns its last event of the type Answer.
template <typename Answer>
Result<Answer> Follow(const Reporter& reporter,
                      const std::function<Result<>(const EventSink&)>& run) {
  constexpr int kAttempts = 3;
  Answer answer;
  const auto on_event = [&](const wire::WorkerEvent& event) {
    if (const auto* entry = std::get_if<LogEntry>(&event)) reporter.log(entry->level, entry->text);
    if (const auto* progress = std::get_if<Progress>(&event)) reporter.progress(*progress);
    if (const auto* found = std::get_if<Answer>(&event)) answer = *found;
  };
  for (int attempt = 1;; ++attempt) {
    const Result<> outcome = run(on_event);
    if (outcome) return answer;
    if (outcome.error().code != Code::kCrashed || attempt == kAttempts) {
      return std::unexpected(outcome.error());
    }
    reporter.log(Level::kWarning, "The converter died, and is started again.");
  }
}

class WorkerConverter final : public Converter {
 public:
  WorkerConverter(Path program, Seconds freeze_timeout, storage::Artifacts& artifacts,
                  RemoteRunner* remote)
      : program_(std::move(program)),
        freeze_timeout_(freeze_timeout),
        artifacts_(artifacts),
        remote_(remote) {}

  Result<model::ModelFacts> Inspect(const ConverterContext& context, const std::string& source,
                                    model::Quantization quantization,
                                    const std::string& base) override {
    return RunHere(context, CommandFor({"inspect", source}, quantization, base));
  }

  Result<> Convert(const ConverterContext& context, const model::ModelFacts& model,
                   model::Quantization quantization, const std::string& artifact) override {
    const auto arguments = [&](const Path& output) {
      std::vector<std::string> start{"convert", model::PinnedSource(model), output};
      if (context.fix_mistral_regex) start.emplace_back("--fix-mistral-regex");
      if (model::IsCheckpointName(artifact)) start.emplace_back("--for-vllm");
      if (model::IsAdapterName(artifact)) start.emplace_back("--lora");
      return CommandFor(std::move(start), quantization, model.base);
    };
    if (IsRemote(model)) {
      JOUST_TRY(
          RunRemotely(context, {.arguments = arguments(Path(RemoteCommand::kWorkFolder) / artifact),
                                .outputs = {artifact},
                                .memory = MemoryToConvert(model, quantization),
                                .disk = DiskFor(model)}));
      JOUST_TRY(artifacts_.SizeOf(artifact));
      return {};
    }
    const auto write = [&](const Path& output) -> Result<> {
      JOUST_TRY(RunHere(context, arguments(output)));
      return {};
    };
    return artifacts_.Put(artifact, write, context.stop);
  }

  Result<> Mirror(const ConverterContext& context, const model::ModelFacts& model,
                  const std::string& organisation) override {
    JOUST_TRY(RunHere(context, {"mirror", model::PinnedSource(model), organisation}));
    return {};
  }

  Result<model::QuantizationCost> Measure(const ConverterContext& context,
                                          const model::ModelFacts& model,
                                          const std::string& artifact, uint64_t memory) override {
    std::vector<std::string> arguments{"measure", model::PinnedSource(model)};
    if (!model.base.empty()) arguments.insert(arguments.end(), {"--base", model.base});
    if (IsRemote(model)) {
      arguments.push_back(Path(RemoteCommand::kWorkFolder) / artifact);
      // A model that needs libllama is loaded whole, at 16 bits.
      return RunRemotely<model::QuantizationCost>(
          context, {.arguments = std::move(arguments),
                    .inputs = {artifact},
                    .memory = kConverterMemory + 3 * model.parameters,
                    .disk = DiskFor(model)});
    }
    const Path converted = JOUST_TRY(artifacts_.Locate(artifact, context.stop));
    JOUST_TRY(CreateFolders(context.scratch));
    arguments.insert(arguments.end(), {converted, "--scratch", context.scratch, "--memory-mb",
                                       std::to_string(memory >> 20)});
    return RunHere<model::QuantizationCost>(context, std::move(arguments));
  }

 private:
  // No other machine has this one's folders.
  bool IsRemote(const model::ModelFacts& model) const {
    return remote_ != nullptr && model::KindOfSource(model.repo) == model::SourceKind::kHub &&
           model::KindOfSource(model.base) == model::SourceKind::kHub;
  }

  template <typename Answer = model::ModelFacts>
  Result<Answer> RunHere(const ConverterContext& context,
                         std::vector<std::string> arguments) const {
    if (!context.head.empty()) arguments.insert(arguments.end(), {"--head", context.head});
    Command command{.program = program_, .arguments = std::move(arguments), .is_background = true};
    if (!context.token.empty()) {
      command.variables = {{"HF_TOKEN", context.token}, {"HF_HUB_CACHE", context.scratch / "hub"}};
    }
    return Follow<Answer>(context.reporter,
                          std::bind_front(RunSupervised, command, freeze_timeout_, context.stop));
  }

  template <typename Answer = model::ModelFacts>
  Result<Answer> RunRemotely(const ConverterContext& context, RemoteCommand command) const {
    if (!context.head.empty()) {
      command.files["head.json"] = JOUST_TRY(ReadFile(context.head));
      command.arguments.insert(command.arguments.end(),
                               {"--head", Path(RemoteCommand::kFilesFolder) / "head.json"});
    }
    if (!context.token.empty()) {
      command.variables = {{"HF_TOKEN", context.token},
                           {"HF_HUB_CACHE", Path(RemoteCommand::kWorkFolder) / "private"}};
    }
    return Follow<Answer>(context.reporter,
                          std::bind_front(&RemoteRunner::Run, remote_, command, context.stop));
  }

  Path program_;
  Seconds freeze_timeout_;
  storage::Artifacts& artifacts_;
  RemoteRunner* remote_;
};

}  // namespace

std::unique_ptr<Converter> MakeWorkerConverter(Path program, Seconds freeze_timeout,
                                               storage::Artifacts& artifacts,
                                               RemoteRunner* remote) {
  return std::make_unique<WorkerConverter>(std::move(program), freeze_timeout, artifacts, remote);
}

}  // namespace joust::control
