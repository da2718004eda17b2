#include "front/pack/pack.h"

#include <map>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/env.h"
#include "base/text.h"
#include "control/deploy/supervisor.h"
#include "front/pack/chat_templates.h"
#include "front/pack/model_card.h"
#include "front/pack/serving_files.h"
#include "model/source_kind.h"
#include "model/vllm.h"
#include "net/address.h"
#include "wire/settings.h"

namespace joust::front::pack {
namespace {

using TextFiles = std::map<std::string, std::string>;  // By name.

Result<> RequireEmptyFolder(const Path& folder) {
  std::error_code unknown;
  if (!Exists(folder) || (is_directory(folder, unknown) && is_empty(folder, unknown))) return {};
  return Fail(Code::kConflict, "{} exists, and is not an empty folder. Name a new one.",
              folder.string());
}

Result<> DownloadWeights(const wire::ApiClient& client, const std::string& id, const Path& path,
                         const std::function<void(const Progress&)>& report) {
  constexpr uint64_t kBytesBetweenReports = 16 << 20;
  AtomicFile file = JOUST_TRY(AtomicFile::Create(path));
  uint64_t bytes = 0;
  JOUST_TRY(client.Download(
      fmt::format("models/{}/weights", net::EscapeUrl(id)), [&](std::string_view piece) {
        if ((bytes + piece.size()) / kBytesBetweenReports > bytes / kBytesBetweenReports) {
          report({.activity = "Downloaded " + FormatBytes(bytes)});
        }
        bytes += piece.size();
        return file.Write(piece);
      }));
  return file.Commit();
}

std::string Indented(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

constexpr std::string_view kCheckpointFolder = "checkpoint";

bool RanOnVllm(const Json& record) {
  return StringOr(record, "runtime") == model::kRuntimeNames[model::Runtime::kVllm];
}

using ReportProgress = std::function<void(const Progress&)>;

Result<> RunWorker(std::vector<std::string> arguments, const ReportProgress& report) {
  constexpr Seconds kFrozen{600};
  return control::RunSupervised({SiblingProgram("joust-worker"), std::move(arguments)}, kFrozen, {},
                                [&](const wire::WorkerEvent& event) {
                                  if (const auto* done = std::get_if<Progress>(&event))
                                    report(*done);
                                });
}

std::vector<std::string> ConvertCommand(const std::string& source, const Path& output,
                                        const model::Settings& settings) {
  std::vector<std::string> command{"convert", source, output, "--profile",
                                   std::string(model::kQuantizationNames[settings.quantization])};
  if (settings.fix_mistral_regex) command.emplace_back("--fix-mistral-regex");
  return command;
}

// The file that the model's runtime loads. The server has none for an adapter that shares its base,
// so that is merged here, from its source.
Result<> FetchWeights(const wire::ApiClient& client, const Json& record,
                      const model::Settings& settings, const Path& path,
                      const ReportProgress& report) {
  const std::string id = StringOr(record, "submission_id");
  if (StringOr(record, "model_adapter") != "apart")
    return DownloadWeights(client, id, path, report);
  const Json source = JOUST_TRY(client.Get("models/{}/source", id));
  std::vector<std::string> command = ConvertCommand(StringOr(source, "source"), path, settings);
  command.insert(command.end(), {"--base", StringOr(source, "base")});
  if (RanOnVllm(record)) command.emplace_back("--for-vllm");
  const Result<> merged = RunWorker(std::move(command), report);
  if (merged) return {};
  return Fail(
      merged.error(),
      "The adapter could not be merged on this machine. {} Or submit it again with merge_adapter: "
      "true, and pack that.",
      merged.error().message);
}

// The server has such a model as safetensors, so the GGUF file for the other servers is made here.
Result<> FetchCheckpoint(const wire::ApiClient& client, const Json& record,
                         const model::Settings& settings, const Path& folder,
                         const ReportProgress& report) {
  std::error_code unknown;
  const Path checkpoint = absolute(folder, unknown) / kCheckpointFolder;
  const Path weights = checkpoint / "model.safetensors";
  JOUST_TRY(CreateFolders(checkpoint));
  JOUST_TRY(FetchWeights(client, record, settings, weights, report));
  JOUST_TRY(RunWorker({"unpack", weights, checkpoint}, report));
  JOUST_TRY(RemoveAll(checkpoint / model::kUnpackedTokenizer));
  return RunWorker(ConvertCommand(checkpoint, folder / kWeightsFile, settings), report);
}

// vLLM reads a GGUF file only through a plugin, and then without its rope scaling. So the script
// serves the safetensors wherever they can be had.
std::string VllmScriptFor(const Json& record, const model::Settings& settings) {
  const std::string& repo = settings.model_repo;
  const model::ModelRef source = model::ParseModelRef(repo).value_or(model::ModelRef());
  const bool is_on_hub = !StringOr(record, "model_commit").empty() &&
                         Member(record, "model_file").is_null() &&
                         Member(record, "model_base").is_null() && source.file.empty() &&
                         model::KindOfSource(repo) == model::SourceKind::kHub;
  std::string weights = fmt::format("./{}", RanOnVllm(record) ? kCheckpointFolder : kWeightsFile);
  if (is_on_hub && !RanOnVllm(record)) {
    weights = fmt::format("{} --revision {}", ShellWord(source.repo),
                          ShellWord(StringOr(record, "model_commit")));
  }
  return VllmScript(StringOr(record, "submission_id"), settings.generation, weights);
}

Result<> WriteTextFiles(const TextFiles& files, const Path& folder) {
  using std::filesystem::perms;
  for (const auto& [name, text] : files) {
    JOUST_TRY(WriteFile(folder / name, text));
    std::error_code unsupported;
    if (name.ends_with(".sh"))
      permissions(folder / name, perms::owner_exec, std::filesystem::perm_options::add,
                  unsupported);
  }
  return {};
}

}  // namespace

Result<Json> WritePack(const wire::ApiClient& client, const std::string& id, const Path& folder,
                       const std::function<void(const Progress&)>& report) {
  JOUST_TRY(RequireEmptyFolder(folder));
  const Json record = JOUST_TRY(client.Record(id));
  const Json evidence = JOUST_TRY(client.Get("models/{}/evidence", id));
  model::Settings settings = JOUST_TRY(wire::SettingsFrom(record));
  settings.audience.readers.clear();  // They are keys of this server.
  JOUST_TRY(CreateFolders(folder));
  // The server says here why a blend, a hosted model or one that never served cannot be packed.
  const Result<> downloaded =
      RanOnVllm(record) ? FetchCheckpoint(client, record, settings, folder, report)
                        : FetchWeights(client, record, settings, folder / kWeightsFile, report);
  if (!downloaded) {
    std::ignore = RemoveAll(folder / kCheckpointFolder);
    return std::unexpected(downloaded.error());
  }

  const std::string submitted = Indented(wire::ToJson(settings));
  settings.generation.max_input_tokens =
      JOUST_TRY(model::BudgetInput(settings.generation, CountOr(record, "model_context_length")))
          .tokens;
  const std::vector<std::string> losses = WhatIsLost(settings);
  const TextFiles files{
      {std::string(kTemplateFile), JinjaTemplate(settings.formatter)},
      {"sampling.json", Indented(SamplingFields(settings))},
      {"submission.json", submitted},
      {"Modelfile", Modelfile(settings)},
      {"serve-llama.sh", LlamaScript(StringOr(record, "submission_id"), settings.generation)},
      {"serve-vllm.sh", VllmScriptFor(record, settings)},
      {"README.md", ModelCard(record, evidence, losses)}};
  std::vector<std::string> names{std::string(kWeightsFile)};
  names.append_range(std::views::keys(files));
  if (RanOnVllm(record)) names.emplace_back(kCheckpointFolder);
  if (const Result<> written = WriteTextFiles(files, folder); !written) {
    for (const std::string& name : names) std::ignore = RemoveAll(folder / name);
    return std::unexpected(written.error());
  }
  return Json{{"submission_id", id},
              {"folder", folder.string()},
              {"files", names},
              {"not_carried_over", losses}};
}

}  // namespace joust::front::pack
