// The commands that talk to a running server. Results go to standard output, and notes to standard
// error.
#pragma once

#include <string>
#include <vector>

#include <map>
#include "base/file.h"
#include "wire/api_client.h"

namespace joust::front {

struct ClientOptions {
  std::string url = "http://127.0.0.1:8700";
  std::string key;
  bool json = false;
  bool wait = false;
  bool anew = false;
  bool pin = false;
  bool undo_retirements = false;
  bool all = false;
  bool is_private = false;
  bool is_public = false;
  std::string id;
  std::string repo;
  std::string base;
  std::string quantization;
  std::string runtime;
  std::string message;
  std::vector<std::string> parts;  // A blend's members, an experiment's arms, cards or events.
  std::string name;
  std::string duration;
  std::string reason;
  std::string developer;
  std::vector<std::string> readers;
  std::map<std::string, std::string> query;  // The filters of battles, but for their tags.
  std::vector<std::string> tags;
  Path file;  // Settings for `submit`, a character for `chat`, or an output.
};

class ClientCommands {
 public:
  explicit ClientCommands(ClientOptions options)
      : options_(std::move(options)), client_(options_.url, options_.key) {}

  Result<> Submit() const;
  Result<> Resubmit() const;
  Result<> Blend() const;
  Result<> Status() const;  // Without an id, that of all the key's submissions.
  Result<> Logs() const;
  Result<> Flagged() const;
  Result<> Feedback() const;
  Result<> Chat() const;  // Without a message, one for each line of standard input.
  Result<> Leaderboard() const;
  Result<> Act(std::string_view action) const;
  Result<> SetAudience() const;
  Result<> Pack() const;

  Result<> Retirement() const;
  Result<> Export() const;  // To `file`, whole or not at all, or else to standard output.
  // Without an action it only shows the champion. The actions are those of the API.
  Result<> Champion(std::string_view action) const;

  Result<> Exclude() const;
  Result<> ChangeVoter(std::string_view action) const;  // include, trust or untrust.
  Result<> ListExcluded() const;
  Result<> ShowVoters() const;

  Result<> Battles() const;  // With an id, the whole of that battle.
  Result<> Slices() const;

  Result<> EraseUser() const;
  Result<> ExportUser() const;  // Where Export() would write.

  Result<> InstallCharacters() const;
  Result<> ListCharacters() const;
  Result<> RemoveCharacter() const;

  Result<> AddWebhook() const;
  Result<> ListWebhooks() const;
  Result<> ActOnWebhook(std::string_view action) const;  // remove or test.

  Result<> CreateExperiment() const;
  Result<> ShowExperiment() const;  // Without a name, the list of the key's experiments.
  Result<> StopExperiment() const;

 private:
  Result<Json> SettingsGiven() const;
  void AddAudience(Json& request) const;
  std::string BattleQuery() const;  // With its question mark, unless it is empty.
  Result<> SaveLines(const std::string& path,
                     const std::optional<std::string>& body = std::nullopt) const;
  // Prints the answer as JSON if that was asked for, and otherwise has `print` do it.
  Result<> Report(const Result<Json>& answer, const std::function<void(const Json&)>& print) const;
  Result<> Announce(const Json& answer) const;
  Result<> AwaitEvaluated() const;
  Result<> AwaitDeployed(const std::string& id) const;

  ClientOptions options_;
  wire::ApiClient client_;
};

}  // namespace joust::front
