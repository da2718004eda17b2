#include "control/store/sql_parts.h"
#include "control/store/sql_values.h"

namespace joust::control::sql {
namespace {

Result<wire::Character> CharacterFrom(const Row& row) {
  return JsonAt(row, 0).transform(wire::FromJson<wire::Character>);
}

class SqlCharacterStore final : public CharacterStore {
 public:
  explicit SqlCharacterStore(Database& db) : db_(db) {}

  Result<> Put(const wire::Character& character) override {
    return db_.Execute(
        "INSERT INTO characters VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET content = "
        "excluded.content",
        {character.name, DumpJson(wire::ToJson(character))});
  }

  Result<std::vector<wire::Character>> List() override {
    return ReadAll(db_.Query("SELECT content FROM characters ORDER BY name"), CharacterFrom);
  }

  Result<> Remove(const std::string& name) override {
    if (!JOUST_TRY(db_.Query("DELETE FROM characters WHERE name = ? RETURNING name", {name}))
             .empty())
      return {};
    return Fail(Code::kNotFound,
                "No character '{}' is installed. `joust characters list` has them all.",
                Excerpt(name));
  }

 private:
  Database& db_;
};

}  // namespace

std::unique_ptr<CharacterStore> MakeCharacterStore(Database& db) {
  return std::make_unique<SqlCharacterStore>(db);
}

}  // namespace joust::control::sql
