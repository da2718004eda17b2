// Searching battles and forgetting their texts, on each kind of database.
#include <random>
#include <ranges>

#include "contract/databases.h"

namespace joust::control {
namespace {

class Search : public StoreTest {
 protected:
  void IndexAll() const {
    for (bool more = true; more;) more = Must(store->battle_search().IndexSome());
  }

  // Of all pages.
  std::vector<std::string> Found(const BattleFilter& filter, size_t limit = 7) const {
    IndexAll();
    std::vector<std::string> ids;
    BattlePaging paging{.limit = limit};
    do {
      const Page<StoredBattle> page = Must(store->battle_search().Find(filter, paging));
      EXPECT_TRUE(page.cursor == 0 || page.items.size() == limit);
      for (const StoredBattle& each : page.items) ids.push_back(each.battle.id);
      paging.before = page.cursor;
    } while (paging.before != 0);
    return ids;
  }

  std::string a = Add();
  std::string b = Add();
  std::string c = Add();
};

TEST_P(Search, FindsWhatALookAtEveryBattleFinds) {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  const auto db = Database();
  std::vector<arena::Battle> battles;
  std::set<std::string> lost_by_a;
  for (int i = 0; i < 300; ++i) {
    // Times are out of order, as with several servers.
    arena::Battle battle{.id = std::to_string(i),
                         .created = At(i + static_cast<int>(random() % 20)),
                         .owner = "app",
                         .a = {a, random() % 2 == 0 ? "Red fox" : "Red hen"},
                         .b = {random() % 2 == 0 ? b : c},
                         .tags = {{"n", std::to_string(random() % 3)}}};
    Must(store->battles().Add(battles.emplace_back(std::move(battle))));
    // PostgreSQL's search goes by blocks of numbers and by groups of blocks, so these must lie in
    // several, with empty ones between.
    if (i % 100 == 50 && db->dialect() == sql::Dialect::kPostgres) {
      Must(db->RunScript(fmt::format(
          "SELECT setval('battles_rowid_seq', nextval('battles_rowid_seq') + {})", 8 * i * i)));
    }
    if (i == 200) IndexAll();
  }
  for (const arena::Battle& each : battles) {
    if (random() % 2 == 0) continue;
    Must(store->votes().CastOwn(each.id, "app", arena::Verdict::kB, ""));
    lost_by_a.insert(each.id);
  }

  const auto expect = [&](const BattleFilter& filter,
                          const std::function<bool(const arena::Battle&)>& fits) {
    std::vector<std::string> expected;
    for (const arena::Battle& each : std::views::reverse(battles)) {
      if (fits(each) && filter.time.Contains(each.created)) expected.push_back(each.id);
    }
    EXPECT_FALSE(expected.empty());
    EXPECT_EQ(Found(filter), expected);
  };
  expect({}, [](const auto&) { return true; });
  expect({.time = {At(100), At(140)}}, [](const auto&) { return true; });
  expect({.model = c, .rival = a, .time = {At(30)}},
         [&](const auto& each) { return each.b.submission_id == c; });
  expect({.outcomes = {BattleOutcome::kUnvoted}},
         [&](const auto& each) { return !lost_by_a.contains(each.id); });
  expect({.model = a,
          .outcomes = {BattleOutcome::kLoss},
          .words = "FOX red",
          .tags = {{"n", "1"}},
          .developer = "ann"},
         [&](const auto& each) {
           return lost_by_a.contains(each.id) && each.a.reply == "Red fox" &&
                  each.tags.at("n") == "1";
         });
  EXPECT_THAT(Found({.model = a, .outcomes = {BattleOutcome::kWin}}), testing::IsEmpty());
}

TEST_P(Search, ChecksABattleFromBeforeThereWereChecksBeforeItsTextsExpire) {
  Must(store->battles().Add({.id = "old",
                             .owner = "app",
                             .conversation = {.bot_name = "Pip", .history = {{"user", "Hi"}}},
                             .a = {a, ""},
                             .b = {b, "Hello"}}));
  Must(Database()->Execute("UPDATE battles SET depth = NULL"));
  EXPECT_EQ(store->privacy().RemoveTextsBefore(At(1)), false);
  IndexAll();
  EXPECT_EQ(store->privacy().RemoveTextsBefore(At(0)), false);
  EXPECT_EQ(store->privacy().RemoveTextsBefore(At(1)), true);
  EXPECT_THAT(Found({.model = a, .flaw = Flaw::kEmpty, .character = "Pip"}),
              testing::ElementsAre("old"));
  EXPECT_THAT(Found({.words = "Hello"}), testing::IsEmpty());
}

TEST_P(Search, AnotherServerLearnsTheNewNameOfAnErasedVoter) {
  const std::string user = std::string(3000, 'x') + "1";
  AddBattle("theirs", a, b, user);
  AddBattle("skipped", a, b, user);
  AddBattle("other", a, b, std::string(3000, 'x') + "2");
  Must(store->votes().CastOwn("theirs", "app", arena::Verdict::kA, ""));
  const std::vector<arena::PairTally> tallies = Tallies(*store);
  const std::unique_ptr<Store> other = Connect();
  const int64_t cursor = Must(other->votes().End()).cast;

  EXPECT_THAT(Must(store->privacy().Erase({"app", user})).battles,
              testing::ElementsAre("theirs", "skipped"));
  const std::vector<DealtVote> renamed = Must(other->votes().CastAfter(cursor)).items;
  ASSERT_EQ(renamed.size(), 2);
  EXPECT_THAT(renamed[0].voter, testing::StartsWith("app/erased-"));
  EXPECT_EQ(renamed[1].voter, renamed[0].voter);
  EXPECT_EQ(Tallies(*store), tallies);
  EXPECT_THAT(Found({.words = "one"}), testing::ElementsAre("other"));
}

TEST_P(Search, ARunningTrialStoresNoReplyToAnErasedConversation) {
  AddTrial("t", "Secret");
  Must(store->privacy().EraseFromTrial("t", 0));
  Must(store->trial_texts().AddMessage("t", {.contender = 1, .key = "late", .text = "Secret"}));
  Must(store->trial_texts().SaveModeration("t", {.text = "Secret", .unsafe = 0.5}));
  const AnsweredConversation read = Must(store->trial_texts().Read("t", 0, {}));
  ASSERT_EQ(read.messages.size(), 1);
  EXPECT_EQ(read.messages.at(0).at(0).text, "");
  EXPECT_EQ(Must(read.messages.at(0).at(0).removed).characters, 6);
  EXPECT_FALSE(read.TextsOf(1, 0));
  EXPECT_FALSE(Must(store->trial_texts().FindMessage("key-t")));
  EXPECT_THAT(Must(store->trial_texts().Battles("t")), testing::IsEmpty());
  EXPECT_EQ(Must(store->trial_texts().Verdicts("t")).size(), 1);
}

TEST_P(Search, AJobDoesNotSaveAnOldAudienceOverANewOne) {
  const auto [submission, lease] = Claim(*store);
  Must(store->SetAudience(submission.id, {true, {"bob"}}));
  Must(store->SaveWork(lease, submission));
  EXPECT_TRUE(Must(store->GetSubmission(submission.id)).settings.audience.is_private);
}

INSTANTIATE_TEST_SUITE_P(Each, Search, testing::ValuesIn(DatabaseKinds()), KindName);

}  // namespace
}  // namespace joust::control
