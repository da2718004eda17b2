// The commands that talk to a running server. Results go to standard output, and notes to standard
// error.
#pragma once

#include <string>
#include <vector>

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
  std::string id;
  std::string repo;
  std::string base;
  std::string quantization;
  std::string message;
  std::vector<std::string> parts;  // A blend's members, or an experiment's arms.
  std::string name;
  std::string duration;
  std::string reason;
  Path file;  // Settings for `submit`, a character for `chat`, or the output of `export`.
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

  Result<> Retirement() const;
  Result<> Export() const;  // To `file`, whole or not at all, or else to standard output.
  // Without an action it only shows the champion. The actions are those of the API.
  Result<> Champion(std::string_view action) const;

  Result<> Exclude() const;
  Result<> ChangeVoter(std::string_view action) const;  // include, trust or untrust.
  Result<> ListExcluded() const;
  Result<> ShowVoters() const;

  Result<> CreateExperiment() const;
  Result<> ShowExperiment() const;  // Without a name, the list of the key's experiments.
  Result<> StopExperiment() const;

 private:
  Result<Json> SettingsGiven() const;
  Result<> Announce(const Json& answer) const;
  Result<> AwaitEvaluated() const;
  Result<> AwaitDeployed(const std::string& id) const;

  ClientOptions options_;
  wire::ApiClient client_;
};

}  // namespace joust::front
