#include "service/keys.h"

#include "base/hash.h"
#include "base/text.h"

namespace joust {

Result<std::string> CreateKey(Store& store, const Principal& principal) {
  const std::string& name = principal.name;
  if (name.empty() || name.size() > 64 || Trim(name) != name || Printable(name) != name) {
    return Fail(
        Code::kInvalid,
        "'{}' cannot name a key. Use 1 to 64 printable characters, with no space at either end.",
        Excerpt(name));
  }
  // 192 random bits need no salt and no slow hash.
  std::string key = "jk_" + RandomHex(24);
  JOUST_TRY(store.AddKey(Sha256(key), principal));
  return key;
}

Result<Principal> Authenticate(Store& store, std::string_view key) {
  if (const auto principal = JOUST_TRY(store.FindKey(Sha256(key)))) return *principal;
  return Fail(
      Code::kUnauthenticated,
      "{} Make one with `joust keys create NAME`, and give it as JOUST_KEY or as a bearer token.",
      key.empty() ? "This needs a key." : "This server does not know that key.");
}

Result<> RequireRole(const Principal& caller, Role role, std::string_view action) {
  if (caller.role == role || caller.role == Role::kAdmin) return {};
  return Fail(
      Code::kForbidden,
      "A key with the role {} may not {}. Make one with `joust keys create NAME --role {}`.",
      kRoleNames[caller.role], action, kRoleNames[role]);
}

}  // namespace joust
