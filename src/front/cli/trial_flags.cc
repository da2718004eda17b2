#include "front/cli/trial_flags.h"

#include <CLI/CLI.hpp>

#include "base/signals.h"
#include "front/cli/client_commands.h"
#include "front/cli/trial_commands.h"

namespace joust::front {
namespace {

struct TrialFlags {
  TrialOptions options;
  std::map<std::string, std::string> settings;  // Of a server, for a run without one.
};

using TrialCommand = Result<> (TrialCommands::*)() const;

Result<> RunTrialCommand(TrialFlags& flags, const ServerActions& actions, TrialCommand command) {
  const std::stop_token stop = StopOnSignal();
  TrialOptions& options = flags.options;
  const auto run = [&](const TrialClient& client) {
    return (TrialCommands{options, client, stop}.*command)();
  };
  if (options.url.empty() && options.key.empty()) {
    return actions.with_trials(JOUST_TRY(control::LoadConfig(flags.settings, GetEnv)),
                               [&](const LocalTrials& local) { return run(TrialClient(local)); });
  }
  for (const auto& [name, value] : flags.settings) {
    if (value.empty()) continue;
    return Fail(Code::kInvalid,
                "--{} is for a trial without a server. Leave it out, or unset JOUST_URL and "
                "JOUST_KEY.",
                name);
  }
  if (options.url.empty()) options.url = ClientOptions().url;
  return run(TrialClient(wire::ApiClient(options.url, options.key)));
}

void AddSharedTrialFlags(CLI::App& command, TrialFlags& flags) {
  constexpr std::array kSettings{"data", "database-url", "memory-mb", "threads"};
  command.add_option("--url", flags.options.url, "The server, if there is one")
      ->envname("JOUST_URL");
  command.add_option("--key", flags.options.key, "Your key")->envname("JOUST_KEY");
  command.add_option("--config", flags.settings["config"], "A YAML file of a server's settings");
  for (const control::Setting& setting : control::ServerSettings()) {
    if (!std::ranges::contains(kSettings, setting.name)) continue;
    command.add_option("--" + setting.name, flags.settings[setting.name],
                       std::string(setting.help));
  }
}

}  // namespace

void AddTrialCommands(CLI::App& app, const ServerActions& actions,
                      std::function<Result<>()>& chosen) {
  const auto flags = std::make_shared<TrialFlags>();
  TrialOptions& options = flags->options;
  CLI::App* group =
      app.add_subcommand("trial", "Choose among checkpoints and settings on your logs")
          ->require_subcommand(1);
  const auto add = [&](const std::string& name, const std::string& help, TrialCommand run) {
    CLI::App* command =
        group->add_subcommand(name, help)->callback([flags, run, &actions, &chosen] {
          chosen = [flags, run, &actions] { return RunTrialCommand(*flags, actions, run); };
        });
    if (name != "run" && name != "list")
      command->add_option("ID", options.id, "A trial")->required();
    if (name != "export") command->add_flag("--json", options.json, "Print JSON");
    if (name == "run" || name == "show") {
      command->add_option("--report", options.report, "Write the report to this HTML file");
    }
    AddSharedTrialFlags(*command, *flags);
    return command;
  };

  CLI::App* run = add("run", "Run or resume a trial, and report on it", &TrialCommands::Run);
  run->add_option("FILE", options.file, "The trial, in YAML or JSON")->required();
  run->add_flag("--dry-run", options.dry_run, "Check the file, and show what it would cost");
  run->add_flag("-y,--yes", options.yes, "Do not ask before a large run");
  run->add_flag("--detach", options.detach, "Leave it to the server, and print its id")
      ->excludes("--report");
  add("list", "List your trials", &TrialCommands::List);
  add("show", "Report on a trial, with the votes so far", &TrialCommands::Show);
  add("export", "Print a trial's data as JSON Lines", &TrialCommands::Export)
      ->add_option("WHAT", options.what)
      ->check(CLI::IsMember({"replies", "verdicts", "votes"}))
      ->required();
  CLI::App* promote = add("promote", "Enter the winners into the arena", &TrialCommands::Promote);
  promote->add_option("NAME", options.contenders, "Contenders [up to three that may be the best]");
  promote->add_option("--top", options.top, "Enter the first so many")->check(CLI::PositiveNumber);
  add("cancel", "Stop a trial, and keep its replies", &TrialCommands::Cancel);
  add("delete", "Remove a trial with its conversations, replies and votes", &TrialCommands::Delete);
}

}  // namespace joust::front
