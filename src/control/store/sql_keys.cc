#include <unordered_map>

#include "control/store/sql_parts.h"
#include "control/store/sql_values.h"

namespace joust::control::sql {
namespace {

Result<StoredKey> KeyFrom(const Row& row) {
  const Role role = JOUST_TRY(EnumAt(row, 2, kRoleNames));
  return StoredKey{row.Text(0), {row.Text(1), role}, TimeAt(row, 3)};
}

Result<std::optional<Principal>> HolderIn(const std::vector<Row>& keys) {
  if (keys.empty()) return std::nullopt;
  return JOUST_TRY(KeyFrom(keys[0])).principal;
}

class SqlKeyStore final : public KeyStore {
 public:
  SqlKeyStore(Database& db, Revisions& revisions)
      : db_(db), holders_(revisions, "keys", [this] { return ReadHolders(); }) {}

  Result<> Add(const std::string& hash, const Principal& principal) override {
    return db_.Execute("INSERT INTO keys VALUES (?, ?, ?, ?)",
                       {hash, principal.name, kRoleNames[principal.role], Stored(Now())});
  }

  Result<std::optional<Principal>> Find(const std::string& hash) override {
    return HolderAmong(*JOUST_TRY(holders_.Get()), hash);
  }

  std::optional<Principal> FindInMemory(const std::string& hash) override {
    const std::shared_ptr<const Holders> holders = holders_.Last();
    return holders ? HolderAmong(*holders, hash) : std::nullopt;
  }

  Result<std::vector<StoredKey>> List() override {
    return ReadAll(db_.Query("SELECT hash, name, role, created FROM keys ORDER BY created, name"),
                   KeyFrom);
  }

  Result<> Remove(const std::string& hash) override {
    return db_.Execute("DELETE FROM keys WHERE hash = ?", {hash});
  }

  Result<> AddLogin(const std::string& hash, const std::string& key_hash, Time now,
                    Time until) override {
    return db_.Transact(Access::kExclusive, [&]() -> Result<> {
      JOUST_TRY(db_.Execute("DELETE FROM logins WHERE expires <= ?", {Stored(now)}));
      JOUST_TRY(
          db_.Execute("DELETE FROM logins WHERE key_hash = ?1 AND hash NOT IN (SELECT hash FROM "
                      "logins WHERE key_hash = ?1 ORDER BY expires DESC LIMIT 999)",
                      {key_hash}));
      return db_.Execute("INSERT INTO logins VALUES (?, ?, ?)", {hash, key_hash, Stored(until)});
    });
  }

  Result<std::optional<Principal>> FindLogin(const std::string& hash, Time now) override {
    return db_
        .Query(
            "SELECT keys.hash, name, role, created FROM logins JOIN keys ON keys.hash = key_hash "
            "WHERE logins.hash = ? AND expires > ?",
            {hash, Stored(now)})
        .and_then(HolderIn);
  }

  Result<> RemoveLogin(const std::string& hash) override {
    return db_.Execute("DELETE FROM logins WHERE hash = ?", {hash});
  }

 private:
  using Holders = std::unordered_map<std::string, Principal>;  // By their keys' hashes.

  static std::optional<Principal> HolderAmong(const Holders& holders, const std::string& hash) {
    const auto found = holders.find(hash);
    return found == holders.end() ? std::nullopt : std::optional(found->second);
  }

  Result<Holders> ReadHolders() {
    Holders holders;
    for (const StoredKey& key : JOUST_TRY(List())) holders[key.hash] = key.principal;
    return holders;
  }

  Database& db_;
  Replica<Holders> holders_;
};

}  // namespace

std::unique_ptr<KeyStore> MakeKeyStore(Database& db, Revisions& revisions) {
  return std::make_unique<SqlKeyStore>(db, revisions);
}

}  // namespace joust::control::sql
