// Who may use a data folder: one server with SQLite, or any number with one PostgreSQL database.
#pragma once

#include <memory>

#include "control/server/config.h"
#include "control/store/store.h"

namespace joust::control {

// For this user alone, if it is not there.
Result<> CreateDataFolder(const Path& data);

// Fails while a server is using the folder. None can start while the result is kept.
Result<File> LockOutServers(const Path& data);

// Fails if it holds the models of another database than the one with this salt. It only reads.
Result<> CheckFolderIsFor(const ServerConfig& config, const std::string& salt,
                          bool has_submissions);

// Whether DataFolderLock::Acquire() failed only because another process has the folder.
bool IsFolderInUse(const Error& error);

// A server's place in the folder, with a scratch folder of its own. Both rest on locks that the
// kernel drops when the server dies.
class DataFolderLock {
 public:
  // Fails if a server of another database is using the folder, or has left its models there.
  static Result<std::unique_ptr<DataFolderLock>> Acquire(const ServerConfig& config, Store& store);
  DataFolderLock(const DataFolderLock&) = delete;
  ~DataFolderLock();

  // Removes the scratch folders of servers that have died, which may hold private models, and the
  // parts of models that dead converters were writing.
  Result<> Sweep() const;
  Result<> Announce(const std::string& url) const;  // For ServersUsingFolder().

 private:
  DataFolderLock(Descriptor presence, File owner)
      : presence_(std::move(presence)), owner_(std::move(owner)) {}

  Path scratch() const { return owner_.path().parent_path(); }

  Descriptor presence_;
  File owner_;  // The lock of its scratch folder.
};

// The addresses of those that are running. It changes nothing.
std::vector<std::string> ServersUsingFolder(const ServerConfig& config);

}  // namespace joust::control
