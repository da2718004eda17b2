#include "front/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <ranges>

#include "front/cli/client_commands.h"
#include "front/cli/completion.h"
#include "front/cli/database_commands.h"
#include "front/cli/doctor.h"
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
    AddClientCommands();
    AddArenaCommands();
    AddVoterCommands();
    AddChampionCommands();
    AddExperimentCommands();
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
                           [this] { return RunDoctor(flags_, options_.json); });
    doctor->add_flag("--json", options_.json, "Print JSON");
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

  CLI::App* AddClient(const std::string& name, const std::string& help,
                      const std::function<Result<>(const ClientCommands&)>& run,
                      CLI::App* parent = nullptr) {
    CLI::App* command = Add(parent ? *parent : app_, name, help,
                            [this, run] { return run(ClientCommands(options_)); });
    command->add_option("--url", options_.url, "The server")
        ->envname("JOUST_URL")
        ->capture_default_str();
    command->add_option("--key", options_.key, "Your key")->envname("JOUST_KEY");
    command->add_flag("--json", options_.json, "Print JSON");
    return command;
  }

  CLI::App* WithId(CLI::App* command) {
    command->add_option("ID", options_.id, "A submission")->required();
    return command;
  }

  CLI::App* AddAction(const std::string& action, const std::string& help) {
    return WithId(
        AddClient(action, help, [action](const ClientCommands& c) { return c.Act(action); }));
  }

  void AddClientCommands() {
    const std::string wait_help = "Show the log until it is deployed or has failed";
    CLI::App* submit = AddClient("submit", "Submit a model", &ClientCommands::Submit);
    submit->add_option(
        "REPO", options_.repo,
        "owner/name on the Hub, a folder, or a hosted URL#MODEL, unless the file has model_repo");
    submit->add_option("--base", options_.base, "An adapter's base, in place of the one it names");
    submit->add_option("--file", options_.file, "Settings, in YAML or JSON");
    submit->add_option("--profile", options_.quantization, model::kQuantizationNames.Choices());
    submit->add_flag("--wait", options_.wait, wait_help);
    CLI::App* resubmit =
        WithId(AddClient("resubmit", "Submit it again with changes", &ClientCommands::Resubmit));
    resubmit->add_option("--file", options_.file, "The settings that change, in YAML or JSON");
    resubmit->add_option("--profile", options_.quantization, model::kQuantizationNames.Choices());
    resubmit->add_flag("--wait", options_.wait, wait_help);

    CLI::App* blend = AddClient("blend", "Submit a blend, which picks a member each turn",
                                &ClientCommands::Blend);
    blend->add_option("ID", options_.parts, "Two or more deployed submissions")->required();
    blend->add_option("--name", options_.name, "Its name on the leaderboard");
    blend->add_flag("--wait", options_.wait, wait_help);

    AddClient("status", "Show a submission, or list yours", &ClientCommands::Status)
        ->add_option("ID", options_.id, "A submission");
    WithId(AddClient("logs", "Show a submission's log", &ClientCommands::Logs));
    WithId(
        AddClient("flagged", "Show the replies that the guard flagged", &ClientCommands::Flagged));
    WithId(AddClient("feedback", "Show what users have said", &ClientCommands::Feedback));
    CLI::App* chat = WithId(AddClient("chat", "Chat with a submission", &ClientCommands::Chat));
    chat->add_option("MESSAGE", options_.message,
                     "The message. Without it, each line of standard input is a message");
    chat->add_option("--character", options_.file,
                     "A character card as PNG or JSON, or Chaiverse's character file");
    chat->add_option("--user-name", options_.name, "Your name in the chat [You]");
    AddClient("leaderboard", "Show the ratings", &ClientCommands::Leaderboard);
    AddAction("deactivate", "Stop serving a submission, and keep its files");
    AddAction("redeploy", "Serve an inactive submission again")
        ->add_flag("--wait", options_.wait, wait_help);
    AddAction("teardown", "Remove an inactive submission's files, and keep its votes");
    CLI::App* evaluate =
        AddAction("evaluate", "Run or resume a submission's latency profile and safety score");
    evaluate->add_flag("--anew", options_.anew, "Drop what has been measured, and start again");
    evaluate->add_flag("--wait", options_.wait, "Show the log until they are done");
    AddAction("cancel", "Stop a submission's evaluation");
  }

  void AddArenaCommands() {
    AddClient("retirement", "Show who would be retired now, and why", &ClientCommands::Retirement);

    CLI::App* exporter = AddClient("export", "Export the arena's votes", &ClientCommands::Export);
    exporter->add_option("WHAT", options_.name, "votes.csv, votes.jsonl or preferences.jsonl")
        ->required();
    exporter->add_option("-o,--output", options_.file, "The file to write [standard output]");
    exporter->remove_option(exporter->get_option("--json"));
  }

  void AddVoterCommands() {
    CLI::App* group = app_.add_subcommand("voters", "Decide whose votes count");
    group->require_subcommand(1);
    AddClient("status", "Show who is flagged, excluded or trusted, and any alarm",
              &ClientCommands::ShowVoters, group);
    const auto with_voter = [this](CLI::App* command) {
      command
          ->add_option("VOTER", options_.name,
                       "A voter id, as in the judge column of the exported votes, or 'KEY/*'")
          ->required();
      return command;
    };
    CLI::App* exclude = with_voter(AddClient("exclude", "Take a voter's votes out of the ratings",
                                             &ClientCommands::Exclude, group));
    exclude->add_option("--reason", options_.reason, "A note for other admins");
    exclude->add_flag("--undo-retirements", options_.undo_retirements,
                      "Redeploy the models that the remaining votes would not have retired");
    const auto add = [&](const std::string& action, const std::string& help) {
      with_voter(AddClient(
          action, help, [action](const ClientCommands& c) { return c.ChangeVoter(action); },
          group));
    };
    add("include", "Put a voter's votes back, and screen them no more");
    add("trust", "Let a voter decide alone: each of their votes counts as another voter's");
    add("untrust", "Make a voter an ordinary one again");
    AddClient("excluded", "List the excluded", &ClientCommands::ListExcluded, group);
  }

  void AddChampionCommands() {
    CLI::App* group = AddClient("champion", "Show or change the model behind the name champion",
                                [this](const ClientCommands& c) { return c.Champion(name_); });
    group->require_subcommand(0, 1);
    // The group's own command runs last, and carries out the action.
    const auto add = [&](const std::string& action, const std::string& help) {
      CLI::App* command = group->add_subcommand(action, help)->fallthrough();
      command->callback([this, action] { name_ = action == "history" ? "" : action; });
      if (action != "history")
        command->add_option("--reason", options_.reason, "For the history, which is public");
      return command;
    };
    add("history", "Show the champion, its strongest challenger and its history");
    WithId(add("set", "Make a submission the champion"))
        ->add_flag("--pin", options_.pin, "Keep it, whatever the votes say");
    add("rollback", "Go back to the champion before this one");
    add("pin", "Keep the champion, whatever the votes say");
    add("unpin", "Let the votes change it again");
  }

  void AddExperimentCommands() {
    CLI::App* group = app_.add_subcommand("experiment", "Run A/B tests")->require_subcommand(1);
    const auto named = [&](const std::string& name, const std::string& help, auto run) {
      CLI::App* command = AddClient(name, help, run, group);
      command->add_option("NAME", options_.name, "The experiment")->required();
      return command;
    };
    CLI::App* create = named("create", "Queue an experiment", &ClientCommands::CreateExperiment);
    create->add_option("ARM", options_.parts, "[NAME=]ID[:WEIGHT], with the control first")
        ->required();
    create->add_option("--duration", options_.duration, "How long it runs [7d]");
    AddClient("list", "List yours", &ClientCommands::ShowExperiment, group);
    named("show", "Show its results", &ClientCommands::ShowExperiment);
    named("stop", "End an experiment, and return its submissions to their earlier status",
          &ClientCommands::StopExperiment);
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
  ClientOptions options_;
  ProfileOptions profile_;
  std::string name_;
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
