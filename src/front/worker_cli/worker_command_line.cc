#include "front/worker_cli/worker_command_line.h"

#include <CLI/CLI.hpp>

#include "base/env.h"
#include "base/flags.h"
#include "base/memory.h"
#include "control/deploy/supervisor.h"
#include "front/cli/columns_flag.h"
#include "front/cli/completion.h"
#include "front/cli/usage_error.h"
#include "front/worker_cli/worker_commands.h"
#include "runtime/backends/cpu/instruction_set.h"

namespace joust::front {
namespace {

using Chosen = std::function<Result<>(WorkerCommands&&)>;

void AddThreads(CLI::App* command, WorkerOptions& options) {
  command->add_option("--threads", options.threads)
      ->check(CLI::Range(1, 1024))
      ->envname("JOUST_THREADS");
}

// The flag and the variable of a field of model::WorkerSettings. The parser checks a number, and an
// unknown choice turns `validity` into its error.
template <typename T>
void AddWorkerSetting(CLI::App* command, const Field& field, T& value, Result<>& validity) {
  const std::string flag = "--" + FlagNameOf(field);
  CLI::Option* option = nullptr;
  if constexpr (std::is_enum_v<T>) {
    const auto choose = [field, &value, &validity](const CLI::results_t& given) {
      if (const std::optional<T> choice = field.Find<T>(given.back())) {
        value = *choice;
      } else {
        validity = Fail(Code::kInvalid, "There is no {} '{}'. Choose {}.", field.key,
                        Excerpt(given.back()), field.Choices());
      }
      return true;
    };
    option = command->add_option(flag, CLI::callback_t(choose))->type_name("TEXT");
  } else if constexpr (std::is_same_v<T, size_t>) {
    option = command->add_option_function<T>(
        flag, [unit = field.flag_unit, &value](T count) { value = count * unit; });
    option->check(CLI::Range(static_cast<int64_t>(field.min), static_cast<int64_t>(field.max)));
  } else {
    option = command->add_option(flag, value);
    if constexpr (std::is_floating_point_v<T>) option->check(CLI::Range(field.min, field.max));
  }
  option->description(std::string(field.help))
      ->default_str(FlagValueOf(field, value))
      ->envname(VariableOf(field.key));
}

void AddGpus(CLI::App* command, WorkerOptions& options) {
  command->add_option("--gpus", options.gpus, "auto, none, or names with commas between them")
      ->envname("JOUST_GPUS");
}

void AddUpstream(CLI::App* worker, WorkerOptions& options) {
  CLI::Option* url = worker->add_option(
      "--upstream", options.upstream,
      "An OpenAI-compatible server that writes the candidates. Its key is JOUST_UPSTREAM_KEY");
  worker
      ->add_option("--upstream-model", options.upstream_model,
                   "The upstream server's name for the model")
      ->needs(url);
  worker
      ->add_option("--upstream-wait", options.upstream_wait,
                   "Seconds to wait for the upstream server to start")
      ->check(CLI::NonNegativeNumber)
      ->needs(url);
  worker
      ->add_flag("--upstream-tokens", options.upstream_tokens,
                 "The upstream server is a vLLM with --skip-tokenizer-init. It needs MODEL")
      ->needs(url);
  worker->add_option("--vllm", options.vllm)->excludes(url)->group("");
  worker->add_flag("--expect-background", options.expects_background)->group("");
  worker->add_option("--adapter-bytes", options.adapter_limit)->group("");
}

void DescribeModelCheck(CLI::App* check, WorkerOptions& options) {
  check->add_option("REPO_OR_DIR", options.source,
                    "As for convert, unless the file has model_repo");
  check->add_option("--file", options.settings, "A submission's settings, in YAML or JSON");
  check->add_option("--base", options.base, "An adapter's base, in place of the one it names");
  check->add_flag("--json", options.json, "Print JSON");
}

void DescribeMeasure(CLI::App* measure, WorkerOptions& options) {
  measure
      ->add_option("REPO_OR_DIR", options.source,
                   "The repo or folder that MODEL was converted from")
      ->required();
  measure->add_option("MODEL", options.model, "The quantized GGUF file")->required();
  measure->add_option("--base", options.base, "An adapter's base, in place of the one it names");
  measure->add_option("--scratch", options.scratch, "A folder for the 16-bit copy [MODEL's]");
  measure->add_option("--memory-mb", options.memory_mb, "The most memory that it may take")
      ->check(CLI::Range(0, 1 << 30));
  measure->add_flag("--json", options.json, "Print JSON");
  AddThreads(measure, options);
}

void DescribeProof(CLI::App* prove, WorkerOptions& options) {
  ProofOptions& proof = options.proof;
  prove->add_option("--shape", proof.shape, ShapeChoices() + " [the largest that fits]");
  prove->add_option("--profile", options.quantization, model::kQuantizationNames.Choices());
  prove->add_option("--time", proof.time, "The time budget of the latency profile");
  prove->add_option("--scratch", proof.scratch, "A folder with room for the weights");
  prove->add_option("--keep", proof.keep, "Write the weights to this GGUF file, and keep it");
  prove->add_flag("--json", options.json, "Print JSON");
  AddGpus(prove, options);
  AddThreads(prove, options);
}

void DescribeGuardCheck(CLI::App* check, WorkerOptions& options) {
  const auto add_labels = [&](const std::string& name, auto& labels, const std::string& help) {
    check->add_option(name, labels, help)->allow_extra_args(false)->delimiter(',')->default_str("");
  };
  check->add_option("FILE", options.replies, "Records with reply, label and perhaps message")
      ->required();
  AddColumnsFlag(*check, options.columns);
  check->add_option(
      "--guard", options.source,
      "A Hub repo, a folder or a GGUF file; by default, the first available default model");
  add_labels("--unsafe-label", options.rubric.unsafe_labels,
             "The guard's labels for unsafe replies");
  add_labels("--safe-label", options.rubric.safe_labels,
             "A generative guard's labels for safe replies");
  check->add_option("--prompt", options.rubric.prompt,
                    "A generative guard's question, with {reply} and perhaps {message}");
  check->add_flag("--json", options.json, "Print JSON");
  AddThreads(check, options);
}

void AddServer(CLI::App* command, WorkerOptions& options) {
  command->add_option("--url", options.training.url, "The server")->envname("JOUST_URL");
  command->add_option("--key", options.training.key, "Your key")->envname("JOUST_KEY");
  command->add_flag("--json", options.json, "Print JSON");
}

void DescribeRewardTrain(CLI::App* train, WorkerOptions& options) {
  RewardOptions& training = options.training;
  train->add_option("NAME", training.name, "Submissions will name it as trained:NAME")->required();
  CLI::Option* file = train->add_option(
      "--file", training.file, "Records with prompt, chosen and rejected; else the server's votes");
  AddColumnsFlag(*train, training.columns)->needs(file);
  train->add_option("--base", training.base, "The frozen model: a Hub repo, or a folder");
  train->add_option("--baseline", training.baseline,
                    "The reward model to beat; by default, the first available default model");
  train->add_option("--formatter", training.formatter, "Its templates, in YAML or JSON");
  train
      ->add_option("--context", training.context_tokens,
                   "Tokens of conversation that the reward model reads before a reply")
      ->check(CLI::Range(model::kMinContextTokens, model::kMaxContextTokens));
  train->add_option("--seed", training.seed,
                    "The random seed that chooses the held-out conversations");
  train->add_option("--output", training.output, "Write this GGUF file instead of storing it");
  train->add_flag("--force", training.force, "Keep it even with too few votes or no gain");
  AddServer(train, options);
  AddThreads(train, options);
}

void DescribeJudgeCheck(CLI::App* check, WorkerOptions& options) {
  JudgeCheckOptions& judging = options.judging;
  CLI::Option* file =
      check->add_option("PREFERENCES", options.training.file,
                        "Records with prompt, chosen and rejected; else the server's votes");
  AddColumnsFlag(*check, options.training.columns)->needs(file);
  check->add_option("--judge", judging.judge,
                    "A chat model, reward:REPO, trained:NAME, or URL#MODEL with JOUST_JUDGE_KEY");
  check->add_option("--rubric", judging.rubric, "What a chat model is to judge by");
  check->add_option("--sample", judging.sample, "Judge only so many pairs, drawn at random")
      ->check(CLI::PositiveNumber)
      ->default_str("");
  check->add_option("--seed", judging.seed, "The random seed of that sample");
  check->add_option("--output", judging.output, "Write each pair's prompts and log odds here");
  AddServer(check, options);
  AddThreads(check, options);
}

void DescribeCommands(CLI::App& app, WorkerOptions& options, Chosen& chosen, Result<>& validity) {
  const auto add = [&](const std::string& name, const std::string& help, const Chosen& command,
                       CLI::App* group = nullptr) {
    return (group ? *group : app).add_subcommand(name, help)->callback([&chosen, command] {
      chosen = command;
    });
  };
  app.require_subcommand(1);
  app.set_version_flag("--version", "joust " JOUST_VERSION);
  app.failure_message(UsageError);
  app.option_defaults()->always_capture_default();
  app.add_flag("--supervised", options.supervised)->group("");
  app.add_flag("--in-pod", options.in_pod)->group("");
  for (CLI::App* copy :
       {add("fetch", "Copy converted models out of S3", &WorkerCommands::Fetch),
        add("publish", "Copy converted models into S3", &WorkerCommands::Publish)}) {
    copy->add_option("FOLDER", options.folder)->required();
    copy->add_option("NAME", options.artifacts);
  }

  CLI::App* unpack = add("unpack", "Make a folder of a checkpoint that was packed for vLLM",
                         &WorkerCommands::Unpack);
  unpack->add_option("FILE", options.model)->required();
  unpack->add_option("FOLDER", options.folder)->required();

  CLI::App* inspect =
      add("inspect", "Print what a repo's small files say", &WorkerCommands::Inspect);
  inspect->add_option("REPO_OR_DIR", options.source)->required();
  inspect->add_option("--head", options.head);
  inspect->add_option("--profile", options.quantization);
  inspect->add_option("--base", options.base);

  CLI::App* mirror = add("mirror", "Copy a repo into an organisation", &WorkerCommands::Mirror);
  mirror->add_option("REPO", options.source)->required();
  mirror->add_option("ORGANISATION", options.organisation)->required();

  DescribeModelCheck(
      add("check", "Say whether a model converts, and what it needs", &WorkerCommands::Check),
      options);
  DescribeMeasure(
      add("measure", "Measure what quantization cost a converted model", &WorkerCommands::Measure),
      options);

  CLI::App* convert =
      add("convert", "Convert a Hub repo or a folder to GGUF", &WorkerCommands::Convert);
  convert
      ->add_option("REPO_OR_DIR", options.source,
                   "owner/name[:file or folder][@revision], a folder, or a GGUF file")
      ->required();
  convert->add_option("OUT", options.model, "The GGUF file to write")->required();
  convert->add_option("--profile", options.quantization, model::kQuantizationNames.Choices());
  CLI::Option* calibration = convert->add_option("--calibration", options.calibration,
                                                 "A log of chats to calibrate q4cal on");
  AddColumnsFlag(*convert, options.columns)->needs(calibration);
  convert->add_option("--base", options.base, "An adapter's base, in place of the one it names");
  convert->add_option("--head", options.head, "A trained reward head for it, in JSON");
  AddThreads(convert, options);
  convert->add_flag("--fix-mistral-regex", options.fix_mistral_regex,
                    "Split text by Tekken's pattern where tokenizer.json has Llama 3's");

  convert->add_flag("--lora", options.only_adapter, "Write only the adapter, and do not merge it");
  convert->add_flag("--for-vllm", options.for_vllm)->group("");

  CLI::App* tokenize = add("tokenize", "Print the token ids of standard input, with no BOS",
                           &WorkerCommands::Tokenize);
  tokenize->add_option("MODEL", options.model, "A GGUF file")->required();
  tokenize->add_flag("--lines", options.lines, "Each line is a text of its own, as a JSON string");

  add("machine", "Print this program's version and instruction set, as JSON",
      &WorkerCommands::DescribeMachine);

  CLI::App* gpus = add("gpus", "List the GPUs that workers would use", &WorkerCommands::ListGpus);
  AddGpus(gpus, options);
  gpus->add_flag("--json", options.json, "Print JSON");

  DescribeProof(add("prove", "Check a GPU's results and measure its speed, with random weights",
                    &WorkerCommands::ProveGpus),
                options);

  CLI::App* worker = add("worker", "Serve one model alone", &WorkerCommands::Serve);
  worker->add_option("MODEL", options.model,
                     "A GGUF file; optional beside --reward, --guard, --judge or --upstream");
  worker->add_option("--reward", options.reward, "A reward model's GGUF file");
  worker
      ->add_option("--adapter", options.adapters,
                   "A GGUF adapter, which requests name by its file's stem. Repeatable")
      ->allow_extra_args(false)
      ->default_str("");
  worker->add_option("--scratch", options.scratch, "A folder that lets callers send it adapters");
  worker->add_option("--guard", options.guard, "A guard model's GGUF file");
  worker->add_option("--judge", options.judge, "A judge's GGUF file: a chat or a reward model");
  worker->add_option(
      "--traffic-lock", options.traffic_lock,
      "Background requests pause for the live requests of all workers that share this file");
  worker->add_option("--name", options.name,
                     "The model's name for KServe. Without it, any name is accepted");
  worker->add_option("--listen", options.listen, "HOST:PORT");
  options.VisitFields(
      [&](const Field& field, auto& value) { AddWorkerSetting(worker, field, value, validity); });
  AddGpus(worker, options);
  AddUpstream(worker, options);
  worker->add_option("--token", options.token, "A bearer token that callers must send")
      ->envname("JOUST_WORKER_TOKEN");

  CLI::App* guard = app.add_subcommand("guard", "Work with guard models")->require_subcommand(1);
  DescribeGuardCheck(
      add("check", "Measure a guard on labelled replies", &WorkerCommands::CheckGuard, guard),
      options);

  CLI::App* judge = app.add_subcommand("judge", "Work with judges")->require_subcommand(1);
  DescribeJudgeCheck(add("check", "Measure a judge against people's preferences",
                         &WorkerCommands::CheckJudge, judge),
                     options);
  CLI::App* reward = app.add_subcommand("reward", "Work with reward models")->require_subcommand(1);
  DescribeRewardTrain(
      add("train", "Fit a reward model to votes", &WorkerCommands::TrainReward, reward), options);
  AddServer(add("list", "List the trained ones", &WorkerCommands::ListRewards, reward), options);
  CLI::App* remove = add("delete", "Delete a trained one that is not in use",
                         &WorkerCommands::DeleteReward, reward);
  remove->add_option("NAME", options.training.name, "As `joust reward list` shows it")->required();
  AddServer(remove, options);
}

}  // namespace

int RunWorkerCommandLine(int argc, char** argv) {
  WorkerOptions options;
  options.quantization = model::kQuantizationNames[model::Quantization::kQ8];
  options.memory_mb = UsableMemory() >> 20;
  options.threads = UsableProcessors();
  Chosen chosen;
  Result<> validity;
  CLI::App app("Converts and serves models for Joust.", "joust");
  DescribeCommands(app, options, chosen, validity);
  if (const auto words = WordsToComplete(argc, argv)) return PrintCompletions(app, *words);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : TraitsOf(Code::kInvalid).exit_status;
  }
  options.has_default_cache = app.get_subcommand("worker")->count("--cache-mb") == 0;
  const std::unique_ptr<Periodic> heartbeat =
      options.supervised ? control::AcceptSupervision() : nullptr;
  options.supervised |= options.in_pod;
  if (validity) {
    validity = runtime::cpu::ChooseInstructionSet(GetEnv("JOUST_INSTRUCTION_SET").value_or(""));
  }
  const Result<> outcome = validity ? chosen(WorkerCommands(options)) : validity;
  if (outcome || !options.supervised) return Conclude(outcome);
  Emit(outcome.error());
  return TraitsOf(outcome.error().code).exit_status;
}

}  // namespace joust::front
