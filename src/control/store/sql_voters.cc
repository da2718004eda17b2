#include "control/store/sql_parts.h"
#include "control/store/sql_tallies.h"
#include "control/store/sql_values.h"

namespace joust::control::sql {
namespace {

// Selects the votes of a voter, or of a whole key.
struct Selection {
  Selection(const Database& db, std::string_view voter, bool whole_key)
      : name(whole_key ? KeyIn(voter) : std::string(voter)),
        of_votes(kIsVoters),
        of_arena_votes(kIsVoters) {
    if (!whole_key) return;
    // By the index, and '0' follows '/'. A key's name is short, and may have a slash of its own.
    of_votes =
        fmt::format("({0} IN (?1, 'account-' || ?1) OR ({0} >= ?1 || '/' AND {0} < ?1 || '0'))",
                    ByDialect(db, "votes.voter", "substr(votes.voter, 1, 200)"));
    of_arena_votes = fmt::format("{} AND {} = ?1", of_votes, kKeyOfVote);
  }

  std::string name;            // The first parameter of both conditions.
  std::string of_votes;        // For a key it may select more.
  std::string of_arena_votes;  // It needs their battles.
};

Result<Exclusion> ExclusionFrom(const Row& row) {
  return Exclusion{row.Text(0), TimeAt(row, 1), row.Text(2), row.Text(3), row.Integer(4) != 0};
}

Result<arena::PairTally> TallyOfVerdictFrom(const Row& row) {
  arena::PairTally tally{row.Text(0), row.Text(1)};
  tally.Add(JOUST_TRY(EnumAt(row, 2, arena::kVerdictNames)), row.Integer(3));
  return tally;
}

Result<Approval> ApprovalFrom(const Row& row) {
  const arena::VoterStanding standing = JOUST_TRY(EnumAt(row, 1, arena::kVoterStandingNames));
  return Approval{row.Text(0), standing, TimeAt(row, 2), row.Text(3)};
}

class SqlVoterStore final : public VoterStore {
 public:
  explicit SqlVoterStore(Database& db) : db_(db) {}

  Result<Time> FirstSeen(const std::string& voter) override {
    const Selection selection(db_, voter, NamesWholeKey(voter));
    const Row first = JOUST_TRY(
        db_.Query(fmt::format("SELECT min(dealt) FROM votes WHERE {}", selection.of_votes),
                  {selection.name}))[0];
    if (!first.IsNull(0)) return TimeAt(first, 0);
    return Fail(Code::kNotFound,
                "There is no voter '{}'. Name one as the judge column of exported votes does, or "
                "all of a key's users as KEY{}.",
                Excerpt(voter), kEveryUser);
  }

  Result<std::vector<arena::PairTally>> TalliesOf(const std::string& voter) override {
    const Selection selection(db_, voter, NamesWholeKey(voter));
    const std::string select = fmt::format(
        "SELECT a, b, verdict, count(*) FROM votes JOIN battles ON id = battle "
        "WHERE {} AND source = 'person' AND verdict IS NOT NULL GROUP BY a, b, verdict",
        selection.of_arena_votes);
    return ReadAll(db_.Query(select, {selection.name}), TallyOfVerdictFrom);
  }

  // Screening flags one user, whatever they are called.
  Result<int64_t> Exclude(const Exclusion& exclusion) override {
    const std::string& voter = exclusion.voter;
    const bool by_screening = exclusion.by.empty();
    const bool whole_key = NamesWholeKey(voter) && !by_screening;
    JOUST_TRY(FirstSeen(voter));
    int64_t moved = 0;
    JOUST_TRY(db_.Transact(Access::kRecount, [&]() -> Result<> {
      if (by_screening &&
          !JOUST_TRY(db_.Query("SELECT 1 FROM approvals WHERE voter = ?", {voter})).empty()) {
        return {};
      }
      const std::vector<Row> earlier =
          JOUST_TRY(db_.Query("SELECT whole_key FROM exclusions WHERE voter = ?", {voter}));
      if (!earlier.empty() && earlier[0].Integer(0) >= Stored(whole_key)) return {};
      moved = JOUST_TRY(Move(Selection(db_, voter, whole_key), -1));
      JOUST_TRY(db_.Execute("DELETE FROM exclusions WHERE voter = ?", {voter}));
      return db_.Execute(
          "INSERT INTO exclusions VALUES (?, ?, ?, ?, ?)",
          {voter, Stored(exclusion.time), exclusion.by, exclusion.reason, Stored(whole_key)});
    }));
    return moved;
  }

  Result<int64_t> Include(const std::string& voter) override {
    int64_t moved = 0;
    JOUST_TRY(db_.Transact(Access::kRecount, [&]() -> Result<> {
      for (const Row& removed : JOUST_TRY(
               db_.Query("DELETE FROM exclusions WHERE voter = ? RETURNING whole_key", {voter}))) {
        moved = JOUST_TRY(Move(Selection(db_, voter, removed.Integer(0) != 0), 1));
      }
      return {};
    }));
    return moved;
  }

  Result<std::vector<Exclusion>> Exclusions() override {
    return ReadAll(
        db_.Query(
            "SELECT voter, time, admin, reason, whole_key FROM exclusions ORDER BY time, voter"),
        ExclusionFrom);
  }

  // As a recount, so that it cannot pass an exclusion by screening.
  Result<> Approve(const Approval& approval) override {
    const auto& [voter, standing, time, by] = approval;
    return db_.Transact(Access::kRecount, [&]() -> Result<> {
      JOUST_TRY(db_.Execute("DELETE FROM approvals WHERE voter = ?", {voter}));
      if (standing == arena::VoterStanding::kOrdinary) return {};
      return db_.Execute("INSERT INTO approvals VALUES (?, ?, ?, ?)",
                         {voter, arena::kVoterStandingNames[standing], Stored(time), by});
    });
  }

  Result<std::vector<Approval>> Approvals() override {
    return ReadAll(
        db_.Query("SELECT voter, standing, time, admin FROM approvals ORDER BY time, voter"),
        ApprovalFrom);
  }

 private:
  // Adds the selected votes that count at this moment to the tallies, `sign` times. Returns their
  // number, with that of the voter's votes in trials.
  Result<int64_t> Move(const Selection& selection, int sign) {
    const std::string count = fmt::format(
        "SELECT (SELECT count(verdict) FROM votes JOIN battles ON id = battle WHERE {} AND {}) + "
        "(SELECT count(verdict) FROM votes JOIN trial_battles ON id = battle WHERE {})",
        selection.of_arena_votes, VoteCounts(), kIsVoters);
    const int64_t votes = JOUST_TRY(db_.Query(count, {selection.name}))[0].Integer(0);
    JOUST_TRY(Tally(db_, selection.of_arena_votes, std::array{Parameter(selection.name)}, sign));
    return votes;
  }

  Database& db_;
};

}  // namespace

std::unique_ptr<VoterStore> MakeVoterStore(Database& db) {
  return std::make_unique<SqlVoterStore>(db);
}

}  // namespace joust::control::sql
