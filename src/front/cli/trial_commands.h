// `joust trial ...`. Results go to standard output, and notes to standard error.
#pragma once

#include <stop_token>

#include "base/file.h"
#include "front/cli/trial_client.h"

namespace joust::front {

struct TrialOptions {
  std::string url;  // Without both of these, the command runs by itself on the data folder.
  std::string key;
  bool json = false;
  Path file;
  Path report;
  bool dry_run = false;
  bool yes = false;  // It does not ask before a large run.
  bool detach = false;
  std::string id;
  std::string what;                     // To export.
  std::vector<std::string> contenders;  // To promote,
  size_t top = 0;                       // or else so many.
};

struct TrialCommands {
  const TrialOptions& options;
  const TrialClient& client;
  std::stop_token stop;

  Result<> Run() const;  // Fails with kInternal if the trial does not pass.
  Result<> List() const;
  Result<> Show() const;
  Result<> Export() const;
  Result<> Promote() const;
  Result<> Cancel() const;
  Result<> Delete() const;
};

}  // namespace joust::front
