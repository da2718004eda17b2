#include "control/store/sql_parts.h"
#include "control/store/sql_values.h"
#include "wire/reward.h"

namespace joust::control::sql {
namespace {

constexpr std::string_view kSelectRewards =
    "SELECT name, owner, created, head, report FROM rewards";

Result<model::TrainedReward> RewardFrom(const Row& row) {
  auto head = wire::FromJson<model::RewardHead>(JOUST_TRY(JsonAt(row, 3)));
  return model::TrainedReward{row.Text(0), row.Text(1), TimeAt(row, 2), std::move(head),
                              row.Text(4)};
}

class SqlRewardStore final : public RewardStore {
 public:
  explicit SqlRewardStore(Database& db) : db_(db) {}

  Result<> Add(const model::TrainedReward& reward) override {
    const auto added = JOUST_TRY(
        db_.Query("INSERT INTO rewards (name, owner, created, head, report) VALUES (?, ?, ?, ?, ?) "
                  "ON CONFLICT DO NOTHING RETURNING name",
                  {reward.name, reward.owner, Stored(reward.created),
                   DumpJson(wire::ToJson(reward.head)), reward.report}));
    if (!added.empty()) return {};
    return Fail(Code::kConflict, "There is already a reward model {}{}. Choose another name.",
                model::kTrainedPrefix, reward.name);
  }

  Result<model::TrainedReward> Get(const std::string& name) override {
    const auto rows =
        JOUST_TRY(db_.Query(fmt::format("{} WHERE name = ?", kSelectRewards), {name}));
    if (!rows.empty()) return RewardFrom(rows[0]);
    return Fail(Code::kNotFound, "There is no reward model {}{}. `joust reward list` has them all.",
                model::kTrainedPrefix, Excerpt(name));
  }

  Result<std::vector<model::TrainedReward>> List() override {
    return ReadAll(db_.Query(fmt::format("{} ORDER BY number", kSelectRewards)), RewardFrom);
  }

  Result<size_t> CountOf(const std::string& owner) override {
    return JOUST_TRY(db_.Query("SELECT count(*) FROM rewards WHERE owner = ?", {owner}))[0].Integer(
        0);
  }

  Result<> Remove(const std::string& name) override {
    return db_.Execute("DELETE FROM rewards WHERE name = ?", {name});
  }

 private:
  Database& db_;
};

}  // namespace

std::unique_ptr<RewardStore> MakeRewardStore(Database& db) {
  return std::make_unique<SqlRewardStore>(db);
}

}  // namespace joust::control::sql
