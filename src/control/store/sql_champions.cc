#include "control/store/sql_parts.h"
#include "control/store/sql_values.h"

namespace joust::control::sql {
namespace {

constexpr std::string_view kSelectChampions =
    "SELECT number, submission, time, cause, admin, pinned, explanation FROM champions";

Result<ChampionChange> ChampionChangeFrom(const Row& row) {
  const ChampionCause cause = JOUST_TRY(EnumAt(row, 3, kChampionCauseNames));
  return ChampionChange{row.Integer(0), row.Text(1),         TimeAt(row, 2), cause,
                        row.Text(4),    row.Integer(5) != 0, row.Text(6)};
}

class SqlChampionStore final : public ChampionStore {
 public:
  explicit SqlChampionStore(Database& db) : db_(db) {}

  Result<ChampionChange> Latest() override {
    const std::vector<Row> rows =
        JOUST_TRY(db_.Query(fmt::format("{} ORDER BY number DESC LIMIT 1", kSelectChampions)));
    return rows.empty() ? ChampionChange() : ChampionChangeFrom(rows[0]);
  }

  Result<std::vector<ChampionChange>> History() override {
    return ReadAll(db_.Query(fmt::format("{} ORDER BY number", kSelectChampions)),
                   ChampionChangeFrom);
  }

  Result<bool> Append(const ChampionChange& change) override {
    const auto& [number, id, time, cause, by, pinned, explanation] = change;
    const std::vector<Row> added = JOUST_TRY(db_.QueryAlone(
        "INSERT INTO champions VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING "
        "number",
        {number, id, Stored(time), kChampionCauseNames[cause], by, Stored(pinned), explanation}));
    return !added.empty();
  }

 private:
  Database& db_;
};

}  // namespace

std::unique_ptr<ChampionStore> MakeChampionStore(Database& db) {
  return std::make_unique<SqlChampionStore>(db);
}

}  // namespace joust::control::sql
