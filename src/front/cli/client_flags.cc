#include "front/cli/client_flags.h"

#include <CLI/CLI.hpp>
#include <memory>

#include "control/service/battles.h"
#include "front/cli/client_commands.h"
#include "model/model_ref.h"
#include "model/runtime.h"

namespace joust::front {
namespace {

// The parser fills the members. The commands' callbacks keep it alive.
class ClientFlags : public std::enable_shared_from_this<ClientFlags> {
 public:
  ClientFlags(CLI::App& app, std::function<Result<>()>& chosen) : app_(app), chosen_(chosen) {}

  void AddAll() {
    AddSubmissionCommands();
    AddArenaCommands();
    AddVoterCommands();
    AddChampionCommands();
    AddExperimentCommands();
    AddUserCommands();
    AddCharacterCommands();
    AddWebhookCommands();
  }

 private:
  CLI::App* AddClient(const std::string& name, const std::string& help,
                      const std::function<Result<>(const ClientCommands&)>& run,
                      CLI::App* parent = nullptr) {
    CLI::App* command = (parent ? parent : &app_)->add_subcommand(name, help);
    command->callback([self = shared_from_this(), run] {
      self->chosen_ = [self, run] { return run(ClientCommands(self->options_)); };
    });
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

  CLI::App* WithAudience(CLI::App* command) {
    command->add_flag("--private", options_.is_private,
                      "Hide it from all but you, the admins and its readers");
    command
        ->add_option("--reader", options_.readers,
                     "The name of a key that may see it. It may be repeated")
        ->allow_extra_args(false);
    return command;
  }

  CLI::App* WithOutput(CLI::App* command) {
    command->add_option("-o,--output", options_.file, "The file to write [standard output]");
    command->remove_option(command->get_option("--json"));
    return command;
  }

  CLI::App* WithBattleFilters(CLI::App* command) {
    const auto add = [&](const std::string& flag, const std::string& name,
                         const std::string& help) {
      command->add_option(flag, options_.query[name], help);
    };
    add("--model", "model", "Only battles of this submission");
    add("--rival", "rival", "Only those against this one");
    add("--outcome", "outcome", control::kBattleOutcomeNames.Choices());
    add("--flaw", "flaw", "Only those in which its reply failed this check, such as empty");
    add("--words", "words", "Only those that have all of these words");
    command
        ->add_option("--tag", options_.tags, "Only those with this KEY:VALUE. It may be repeated")
        ->allow_extra_args(false);
    add("--character", "character", "Only those with this character");
    add("--depth", "depth", "Only those after so many of the user's messages, such as 4-7");
    add("--since", "start_date", "Only those from this date or time on");
    add("--before", "end_date", "Only those before this date or time");
    return command;
  }

  CLI::App* AddAction(const std::string& action, const std::string& help) {
    return WithId(
        AddClient(action, help, [action](const ClientCommands& c) { return c.Act(action); }));
  }

  void AddSubmissionCommands() {
    const std::string wait_help = "Show the log until it is deployed or has failed";
    CLI::App* submit = AddClient("submit", "Submit a model", &ClientCommands::Submit);
    submit->add_option(
        "REPO", options_.repo,
        "owner/name on the Hub, a folder, or a hosted URL#MODEL, unless the file has model_repo");
    submit->add_option("--base", options_.base, "An adapter's base, in place of the one it names");
    submit->add_option("--file", options_.file, "Settings, in YAML or JSON");
    submit->add_option("--profile", options_.quantization, model::kQuantizationNames.Choices());
    submit->add_option("--runtime", options_.runtime, model::kRuntimeNames.Choices());
    submit->add_flag("--wait", options_.wait, wait_help);
    CLI::App* resubmit =
        WithId(AddClient("resubmit", "Submit it again with changes", &ClientCommands::Resubmit));
    resubmit->add_option("--file", options_.file, "The settings that change, in YAML or JSON");
    resubmit->add_option("--profile", options_.quantization, model::kQuantizationNames.Choices());
    resubmit->add_option("--runtime", options_.runtime, model::kRuntimeNames.Choices());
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
    AddClient("leaderboard", "Show the ratings", &ClientCommands::Leaderboard)
        ->add_flag("--all", options_.all, "Show the submissions that failed too");
    for (CLI::App* command : {submit, resubmit, blend}) WithAudience(command);
    WithAudience(WithId(AddClient("audience", "Make a submission private or public",
                                  &ClientCommands::SetAudience)))
        ->add_flag("--public", options_.is_public, "Let anyone see it");
    WithId(AddClient("pack", "Write a submission to a folder, to serve it elsewhere",
                     &ClientCommands::Pack))
        ->add_option("FOLDER", options_.file, "A new or empty folder")
        ->required();
    AddAction("deactivate", "Stop serving a submission, and keep its files");
    AddAction("redeploy", "Serve an inactive submission again")
        ->add_flag("--wait", options_.wait, wait_help);
    AddAction("teardown", "Remove an inactive submission's files, and keep its votes");
    AddAction("delete", "Remove a failed submission's record and log");
    CLI::App* evaluate =
        AddAction("evaluate", "Run or resume a submission's latency profile and safety score");
    evaluate->add_flag("--anew", options_.anew,
                       "Measure again; the present results stand until then");
    evaluate->add_flag("--wait", options_.wait, "Show the log until they are done");
    AddAction("cancel", "Stop a submission's evaluation");
  }

  void AddArenaCommands() {
    AddClient("retirement", "Show who would be retired now, and why", &ClientCommands::Retirement);

    CLI::App* battles = WithBattleFilters(
        AddClient("battles", "Read and search the battles", &ClientCommands::Battles));
    battles->add_option("BATTLE", options_.id, "One battle's id, to read it whole");
    battles->add_option("--limit", options_.query["limit"], "How many to show [50]");
    battles->add_option("--cursor", options_.query["cursor"], "Where an earlier page ended");
    AddClient("slices", "Show the ratings by tag, character and depth", &ClientCommands::Slices)
        ->add_option("--by", options_.name, "depth, character or tag:KEY [all]");
    WithBattleFilters(WithOutput(AddClient("export", "Export the arena's votes or battles",
                                           &ClientCommands::Export)))
        ->add_option("WHAT", options_.name,
                     "votes.csv, votes.jsonl, preferences.jsonl or battles.jsonl")
        ->required();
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
                                [this](const ClientCommands& c) { return c.Champion(action_); });
    group->require_subcommand(0, 1);
    // The group's own command runs last, and carries out the action.
    const auto add = [&](const std::string& action, const std::string& help) {
      CLI::App* command = group->add_subcommand(action, help)->fallthrough();
      command->callback([this, action] { action_ = action == "history" ? "" : action; });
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

  void AddUserCommands() {
    CLI::App* group = app_.add_subcommand("users", "Export or erase what is stored of a user")
                          ->require_subcommand(1);
    CLI::App* erase =
        AddClient("erase", "Remove a user's id and texts for good, and keep the ratings",
                  &ClientCommands::EraseUser, group);
    CLI::App* exporter =
        WithOutput(AddClient("export", "Write all that is stored of a user, as JSON Lines",
                             &ClientCommands::ExportUser, group));
    for (CLI::App* command : {erase, exporter})
      command->add_option("USER", options_.name, "KEY_NAME/USER_ID")->required();
  }

  void AddCharacterCommands() {
    CLI::App* group =
        app_.add_subcommand("characters", "Choose the arena's characters")->require_subcommand(1);
    AddClient("add", "Install character cards", &ClientCommands::InstallCharacters, group)
        ->add_option("FILE", options_.parts, "Cards as PNG, JSON or YAML")
        ->required();
    AddClient("list", "List the installed characters", &ClientCommands::ListCharacters, group);
    AddClient("remove", "Remove a character", &ClientCommands::RemoveCharacter, group)
        ->add_option("NAME", options_.name, "Its name")
        ->required();
  }

  void AddWebhookCommands() {
    CLI::App* group =
        app_.add_subcommand("webhooks", "Have the server tell other programs of events")
            ->require_subcommand(1);
    CLI::App* add = AddClient("add", "Allow an address, and print its secret",
                              &ClientCommands::AddWebhook, group);
    add->add_option("ADDRESS", options_.name, "The URL to call")->required();
    add->add_option("--event", options_.parts,
                    "Only this event, such as trial.finished. It may be repeated [all]")
        ->allow_extra_args(false);
    add->add_option("--developer", options_.developer,
                    "Only this developer's trials and submissions");
    AddClient("list", "List the webhooks and their latest deliveries",
              &ClientCommands::ListWebhooks, group);
    const auto add_action = [&](const std::string& action, const std::string& help) {
      AddClient(
          action, help, [action](const ClientCommands& c) { return c.ActOnWebhook(action); }, group)
          ->add_option("WEBHOOK", options_.id, "Its id")
          ->required();
    };
    add_action("test", "Send a test event");
    add_action("remove", "Remove a webhook, with what it has yet to be told");
  }

  CLI::App& app_;
  std::function<Result<>()>& chosen_;
  ClientOptions options_;
  std::string action_;  // On the champion.
};

}  // namespace

void AddClientCommands(CLI::App& app, std::function<Result<>()>& chosen) {
  std::make_shared<ClientFlags>(app, chosen)->AddAll();
}

}  // namespace joust::front
