#pragma once

#include <string>
#include <string_view>

#include "control/store/store.h"

namespace joust::control {

// A browser trades a key for a secret that stands for it until the key is revoked, the person logs
// out, or this time has passed.
inline constexpr std::chrono::days kLoginLifetime{30};

// Keys, and the browsers' logins that are made with them. It checks nobody's right to manage them.
// Thread-safe.
class Keys {
 public:
  explicit Keys(Store& store) : store_(store.keys()) {}

  // Returns the key, which is never seen again: the store gets only its hash.
  Result<std::string> Create(const Principal& principal);
  Result<Principal> Authenticate(std::string_view key);  // Or kUnauthenticated.
  // Its holder, who may have lost it a moment ago. It is cheaper, and must not decide about access.
  std::optional<Principal> Recognize(std::string_view key);
  Result<std::vector<StoredKey>> List() { return store_.List(); }  // Oldest first.
  Result<> Revoke(std::string_view id);  // By its KeyId(), and with its logins.

  Result<std::string> LogIn(std::string_view key, Time now);  // Returns the login's secret.
  Result<std::optional<Principal>> FindLogin(std::string_view secret, Time now);
  Result<> LogOut(std::string_view secret);

 private:
  KeyStore& store_;
};

// It names a key in public, and gives no way to it.
std::string KeyId(const StoredKey& key);

// An admin has every role. `action` completes "only a ... key may".
Result<> RequireRole(const Principal& caller, Role role, std::string_view action);

// An admin owns everything.
inline bool Owns(const Principal& caller, std::string_view owner) {
  return caller.role == Role::kAdmin || caller.name == owner;
}

}  // namespace joust::control
