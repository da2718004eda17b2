#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "control/submission/principal.h"

namespace joust::control {

struct StoredKey {
  std::string hash;
  Principal principal;
  Time created;
};

// The part of the Store that holds keys, and the browser logins made with them. It sees only the
// hashes of both.
class KeyStore {
 public:
  virtual ~KeyStore() = default;

  virtual Result<> Add(const std::string& hash, const Principal& principal) = 0;
  virtual Result<std::optional<Principal>> Find(const std::string& hash) = 0;
  virtual std::optional<Principal> FindInMemory(
      const std::string& hash) = 0;                      // As of the last Find().
  virtual Result<std::vector<StoredKey>> List() = 0;     // Oldest first.
  virtual Result<> Remove(const std::string& hash) = 0;  // With its logins.

  // It also forgets the logins that have run out by `now`, and all but the key's latest 1,000.
  virtual Result<> AddLogin(const std::string& hash, const std::string& key_hash, Time now,
                            Time until) = 0;
  virtual Result<std::optional<Principal>> FindLogin(const std::string& hash, Time now) = 0;
  virtual Result<> RemoveLogin(const std::string& hash) = 0;
};

}  // namespace joust::control
