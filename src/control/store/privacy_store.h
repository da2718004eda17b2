#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "control/experiment/metric_event.h"

namespace joust::control {

// One user of an application.
struct User {
  std::string key;  // Its name. It is empty for a voter in the console.
  std::string id;   // Never empty.
};

// What a user has in the arena and in chats, oldest first.
struct UserRows {
  std::vector<std::string> battles;  // Both by their ids.
  std::vector<std::string> replies;
  std::vector<MetricEvent> events;  // Without their event ids.
};

// The part of the Store that forgets. Nothing here changes a rating or an experiment's result.
class PrivacyStore {
 public:
  virtual ~PrivacyStore() = default;

  virtual Result<UserRows> RowsOf(const User& user) = 0;

  // Removes the texts, tags and conversation ids of those rows, and puts a random name in place of
  // the user's everywhere. Returns the rows as they were. Their conversations then share no cluster
  // with other users', which can move an interval a little.
  virtual Result<UserRows> Erase(const User& user) = 0;
  // The same for a conversation of a trial, with its replies and the notes of its votes.
  virtual Result<> EraseFromTrial(const std::string& trial_id, size_t conversation) = 0;

  // Removes the texts of some of the battles, replies and ended trials from before `time`. Returns
  // whether there may be more.
  virtual Result<bool> RemoveTextsBefore(Time time) = 0;
  // Likewise deletes battles that have no vote. Those stay that came from an earlier release or
  // from a backup, and so does the newest of all.
  virtual Result<bool> RemoveUnvotedBefore(Time time) = 0;

  // What is removed can stay in the unused parts of SQLite's files, until Compact() rewrites them.
  // That holds up every other call meanwhile, and must not be within a transaction. With PostgreSQL
  // there is never anything to do, as its files are out of reach.
  virtual bool can_compact() const = 0;
  virtual Result<bool> NeedsCompacting() = 0;
  virtual Result<> Compact() = 0;
};

}  // namespace joust::control
