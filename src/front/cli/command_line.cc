#include "front/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <ranges>

#include "front/cli/client_flags.h"
#include "front/cli/completion.h"
#include "front/cli/database_commands.h"
#include "front/cli/doctor.h"
#include "front/cli/gc.h"
#include "front/cli/key_commands.h"
#include "front/cli/profile.h"
#include "front/cli/rating_flags.h"
#include "front/cli/terminal.h"
#include "front/cli/trial_flags.h"
#include "front/cli/usage_error.h"

namespace joust::front {
namespace {

constexpr auto kWorkerCommands = std::to_array<std::pair<const char*, const char*>>({
    {"check", "Say whether a model converts, and what it needs"},
    {"convert", "Convert a Hub repo or a folder to GGUF"},
    {"gpus", "List the GPUs that workers would use"},
    {"guard", "Check a guard model against labelled replies"},
    {"judge", "Check a judge against people's preferences"},
    {"measure", "Measure what quantization cost a converted model"},
    {"prove", "Check a GPU's results and measure its speed, with random weights"},
    {"reward", "Train reward models on votes, and list them"},
    {"tokenize", "Print the token ids of standard input"},
    {"worker", "Serve one model alone"},
});

// The command that is to run, or whose arguments are to be completed.
std::string_view CommandIn(int argc, char** argv) {
  if (const auto words = WordsToComplete(argc, argv)) {
    return words->size() > 1 ? words->front() : "";
  }
  return argc > 1 ? argv[1] : "";
}

// The parser fills the members, and then runs the chosen command.
class CommandLine {
 public:
  explicit CommandLine(ServerActions actions) : actions_(std::move(actions)) {
    app_.require_subcommand(0, 1);
    app_.set_version_flag("--version", "joust " JOUST_VERSION);
    app_.failure_message(UsageError);
    AddTrialCommands(app_, actions_, chosen_);
    AddServerCommands();
    AddDatabaseCommands();
    AddClientCommands(app_, chosen_);
    AddProfileCommand();
    for (const auto& [name, help] : kWorkerCommands) app_.add_subcommand(name, help);
    AddRatingCommands(app_, chosen_);
    Add(app_, "completion", "Print a shell's completion script",
        [this] { return PrintCompletionScript(name_); })
        ->add_option("SHELL", name_, kShellNames.Choices())
        ->required();
  }

  int Run(int argc, char** argv) {
    if (const auto words = WordsToComplete(argc, argv)) return PrintCompletions(app_, *words);
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : TraitsOf(Code::kInvalid).exit_status;
    }
    if (!chosen_) return app_.exit(CLI::CallForHelp());
    return Conclude(chosen_());
  }

 private:
  CLI::App* Add(CLI::App& parent, const std::string& name, const std::string& help,
                const std::function<Result<>()>& command) {
    return parent.add_subcommand(name, help)->callback([this, command] { chosen_ = command; });
  }

  Result<> Serve(bool demo) const {
    return actions_.serve(JOUST_TRY(control::LoadConfig(flags_, GetEnv)), demo);
  }

  void AddSettings(CLI::App* command, bool store_only) {
    command->add_option("--config", flags_["config"], "A YAML file of settings");
    for (const auto& [name, fallback, help, apply] : control::ServerSettings()) {
      if (store_only && !name.starts_with("data")) continue;
      command->add_option(fmt::format("--{}", name), flags_[name], std::string(help))
          ->default_str(fallback);
    }
  }

  void AddServerCommands() {
    AddSettings(Add(app_, "demo", "Deploy two small models, and print where to vote on them",
                    [this] { return Serve(true); }),
                false);
    AddSettings(Add(app_, "serve", "Run the server", [this] { return Serve(false); }), false);
    CLI::App* doctor = Add(app_, "doctor", "Check that a server with these settings would work",
                           [this] { return RunDoctor(flags_, json_); });
    doctor->add_flag("--json", json_, "Print JSON");
    AddSettings(doctor, false);
    CLI::App* group = app_.add_subcommand("keys", "Manage keys")->require_subcommand(1);
    CLI::App* create =
        AddKeyCommand(*group, "create", "Print a new key",
                      [this](control::Keys& keys) { return PrintNewKey(keys, name_, role_); });
    create->add_option("NAME", name_, "Whom it is for")->required();
    create->add_option("--role", role_, control::kRoleNames.Choices())->capture_default_str();
    AddKeyCommand(*group, "list", "List the keys' names, roles and ids", PrintKeys);
    AddKeyCommand(*group, "revoke", "Revoke a key, and end its console logins",
                  [this](control::Keys& keys) { return keys.Revoke(name_); })
        ->add_option("KEY_ID", name_, "As `joust keys list` shows it")
        ->required();
  }

  void AddDatabaseCommands() {
    AddOnDatabase(app_, "backup", "Save the database in a file, even while servers run",
                  [this](const control::ServerConfig& config) { return RunBackup(config, name_); })
        ->add_option("FILE", name_, "The file to write")
        ->required();
    AddOnDatabase(app_, "restore", "Fill an empty database from a backup",
                  [this](const control::ServerConfig& config) { return RunRestore(config, name_); })
        ->add_option("FILE", name_, "A backup of SQLite or of PostgreSQL")
        ->required();
    AddOnDatabase(app_, "move", "Copy the SQLite database to an empty PostgreSQL one", RunMove);
    AddOnDatabase(
        app_, "gc", "Show and remove the files that no submission needs",
        [this](const control::ServerConfig& config) { return RunGc(config, only_shows_); })
        ->add_flag("--dry-run", only_shows_, "Remove nothing");
  }

  CLI::App* AddOnDatabase(CLI::App& parent, const std::string& name, const std::string& help,
                          const std::function<Result<>(const control::ServerConfig&)>& run) {
    CLI::App* command = Add(parent, name, help, [this, run] {
      return control::LoadConfig(flags_, GetEnv).and_then(run);
    });
    AddSettings(command, true);
    return command;
  }

  CLI::App* AddKeyCommand(CLI::App& parent, const std::string& name, const std::string& help,
                          const std::function<Result<>(control::Keys&)>& run) {
    return AddOnDatabase(parent, name, help, [this, run](const control::ServerConfig& config) {
      return actions_.with_keys(config, run);
    });
  }

  void AddProfileCommand() {
    CLI::App* profile = Add(app_, "profile", "Measure a server's latency against its load",
                            [this] { return ProfileUrl(profile_); });
    profile->option_defaults()->always_capture_default();
    profile->add_option("URL", profile_.url, "A worker, or an OpenAI-compatible server")
        ->required();
    profile->add_option("--token", profile_.token, "Its bearer token")
        ->envname("JOUST_PROFILE_TOKEN");
    profile->add_option("--api", profile_.api, kProfiledApiNames.Choices());
    profile->add_option("--model", profile_.model, "The model to name [the first that it lists]");
    profile->add_option("--file", profile_.file, "A submission's settings, in YAML or JSON");
    profile->add_option("--target", profile_.target, "A mean latency, beside 3.7 s");
    profile->add_option("--time", profile_.time, "The time budget");
    profile->add_flag("--json", profile_.json, "Print JSON");
  }

  ServerActions actions_;
  CLI::App app_{"Joust tells you which of your chat models people prefer.", "joust"};
  std::function<Result<>()> chosen_;
  std::map<std::string, std::string> flags_;
  bool json_ = false;
  ProfileOptions profile_;
  std::string name_;
  bool only_shows_ = false;
  std::string role_{control::kRoleNames[control::Role::kDeveloper]};
};

}  // namespace

bool IsWorkerCommand(int argc, char** argv) {
  return std::ranges::contains(std::views::keys(kWorkerCommands), CommandIn(argc, argv));
}

int RunCommandLine(int argc, char** argv, ServerActions actions) {
  return CommandLine(std::move(actions)).Run(argc, argv);
}

}  // namespace joust::front
