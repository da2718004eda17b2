#include "control/service/keys.h"

#include "base/hash.h"
#include "base/text.h"

namespace joust::control {

Result<std::string> Keys::Create(const Principal& principal) {
  const std::string& name = principal.name;
  if (name.empty() || name.size() > 64 || Trim(name) != name || Printable(name) != name) {
    return Fail(
        Code::kInvalid,
        "'{}' cannot name a key. Use 1 to 64 printable characters, with no space at either end.",
        Excerpt(name));
  }
  // 192 random bits need no salt and no slow hash.
  std::string key = "jk_" + RandomHex(24);
  JOUST_TRY(store_.Add(Sha256(key), principal));
  return key;
}

Result<Principal> Keys::Authenticate(std::string_view key) {
  if (const auto principal = JOUST_TRY(store_.Find(Sha256(key)))) return *principal;
  return Fail(
      Code::kUnauthenticated,
      "{} Make one with `joust keys create NAME`, and give it as JOUST_KEY or as a bearer token.",
      key.empty() ? "This needs a key." : "This server does not know that key.");
}

std::optional<Principal> Keys::Recognize(std::string_view key) {
  if (key.empty()) return std::nullopt;
  const std::string hash = Sha256(key);
  return store_.FindInMemory(hash).or_else(
      [&] { return store_.Find(hash).value_or(std::nullopt); });
}

std::string KeyId(const StoredKey& key) { return key.hash.substr(0, 12); }

Result<> Keys::Revoke(std::string_view id) {
  for (const StoredKey& key : JOUST_TRY(store_.List())) {
    if (KeyId(key) == id) return store_.Remove(key.hash);
  }
  return Fail(Code::kNotFound, "No key has the id '{}'. `joust keys list` has them all.",
              Excerpt(id));
}

Result<std::string> Keys::LogIn(std::string_view key, Time now) {
  JOUST_TRY(Authenticate(key));
  std::string secret = RandomHex(24);
  JOUST_TRY(store_.AddLogin(Sha256(secret), Sha256(key), now, now + kLoginLifetime));
  return secret;
}

Result<std::optional<Principal>> Keys::FindLogin(std::string_view secret, Time now) {
  return store_.FindLogin(Sha256(secret), now);
}

Result<> Keys::LogOut(std::string_view secret) { return store_.RemoveLogin(Sha256(secret)); }

Result<> RequireRole(const Principal& caller, Role role, std::string_view action) {
  if (caller.role == role || caller.role == Role::kAdmin) return {};
  return Fail(
      Code::kForbidden,
      "A key with the role {} may not {}. Make one with `joust keys create NAME --role {}`.",
      kRoleNames[caller.role], action, kRoleNames[role]);
}

}  // namespace joust::control
