// What every Store must do.
#include <atomic>
#include <random>
#include <thread>

#include "contract/databases.h"
#include "control/store/sqlite_schema.h"
#include "control/store/sqlite_store.h"

namespace joust::control {
namespace {

using enum Status;
using testing::ElementsAre;

using StoreContract = StoreTest;

TEST_P(StoreContract, ALoginLastsUntilItsTimeOrItsKeysEnd) {
  KeyStore& keys = store->keys();
  Must(keys.Add("k", {"ann", Role::kAdmin}));
  EXPECT_EQ(Must(Must(keys.Find("k"))).role, Role::kAdmin);
  EXPECT_EQ(Must(keys.List()).at(0).principal.name, "ann");
  for (const char* login : {"one", "two"}) Must(keys.AddLogin(login, "k", At(0), At(10)));
  Must(keys.RemoveLogin("two"));
  EXPECT_FALSE(Must(keys.FindLogin("two", At(9))));
  EXPECT_FALSE(Must(keys.FindLogin("one", At(10))));
  EXPECT_EQ(Must(Must(keys.FindLogin("one", At(9)))).name, "ann");
  Must(keys.Remove("k"));
  EXPECT_FALSE(Must(keys.Find("k")));
  EXPECT_FALSE(Must(keys.FindLogin("one", At(9))));
}

TEST_P(StoreContract, KeepsExperimentsByNameAndState) {
  ExperimentStore& experiments = store->experiments();
  const Experiment first{"z", {{"old", "m_v1", 0.25}}, Seconds(0.1 + 0.2), "ann", At(5)};
  Experiment second = first;
  second.name = "a";
  Must(experiments.Add(first));
  Must(experiments.Add(second));
  EXPECT_TRUE(Fails(experiments.Add(first), Code::kConflict, "already"));
  second.state = ExperimentState::kRunning;
  second.started = At(0);
  Must(experiments.Update(second));
  EXPECT_EQ(experiments.Get("a"), second);
  EXPECT_THAT(Must(experiments.List({})), ElementsAre(first, second));
  EXPECT_THAT(Must(experiments.List({ExperimentState::kQueued})), ElementsAre(first));
}

TEST_P(StoreContract, KnowsBlendsAndTheLongInactive) {
  const std::string a = Add();
  const std::string b = Add();
  const std::string blend = Must(store->AddSubmission("blend", {.settings = {.members = {a, b}}}));
  EXPECT_THAT(Must(store->BlendsOf(b)), ElementsAre(blend));
  Must(store->ChangeStatus({blend, kPending, kInactive, "Cancelled."}));
  EXPECT_EQ(Must(store->InactiveSince(Now())).at(0).id, blend);
  EXPECT_THAT(Must(store->InactiveSince(At(9))), testing::IsEmpty());
  Must(store->ChangeStatus({blend, kInactive, kTorndown, "Gone."}));
  EXPECT_THAT(Must(store->BlendsOf(b)), testing::IsEmpty());
}

TEST_P(StoreContract, AmendsFindingsAndClearsFlaggedReplies) {
  const std::string id = Add();
  auto [submission, lease] = Claim(*store);
  submission.findings.guard_artifact = "g";
  const Findings kept = submission.findings;
  submission.findings.safety.guard = submission.findings.guard.repo = "g/h";
  submission.findings.waiting = std::string("For\0room", 8);
  Must(store->SaveWork(lease, submission));
  Must(store->AddFlagged(id, {{}, "mild", 0.5}));
  Must(store->AddFlagged(id, {{}, "worst", 0.9}));
  EXPECT_EQ(Must(store->ReadFlagged(id)).at(0).reply, "worst");

  Must(store->ClearFlagged(id));
  Must(store->AmendFindings(id, [](Findings& findings) {
    findings.safety = {};
    findings.guard = {};
  }));
  Must(store->SetStage(id, Stage::kDone));
  EXPECT_EQ(Must(store->GetSubmission(id)).findings, kept);
  EXPECT_THAT(Must(store->ReadFlagged(id)), testing::IsEmpty());
}

TEST_P(StoreContract, KeepsARewardModelAsItWasFirstStored) {
  const model::TrainedReward first{
      "z", "ann", At(5), {"a/b", std::string(40, 'c'), {}, 64, {0.1F}}, "{}"};
  model::TrainedReward second = first;
  second.head.weights = {2};
  Must(store->rewards().Add(first));
  EXPECT_TRUE(Fails(store->rewards().Add(second), Code::kConflict, "trained:z"));
  second.name = "a";
  Must(store->rewards().Add(second));
  EXPECT_EQ(Must(Connect()->rewards().Get("z")), first);
  EXPECT_THAT(Must(store->rewards().List()), ElementsAre(first, second));
  EXPECT_TRUE(Fails(store->rewards().Get("b"), Code::kNotFound, "trained:b"));
}

TEST_P(StoreContract, ReadsBackWhatARequestCouldNoLongerGive) {
  const model::Settings settings{.model_repo = "not a repo",
                                 .model_name = std::string(200, 'n'),
                                 .generation = {{.temperature = 11}, {""}, 0, 10'000, 500},
                                 .formatter = {.bot_template = "{mesage}"}};
  const std::string id = Must(store->AddSubmission("old", {.settings = settings}));
  EXPECT_EQ(Must(store->GetSubmission(id)).settings, settings);

  const model::TrainedReward reward{"old", "ann", At(5), {"a/b", "short", {"{"}, 8, {1e6F}}, "{}"};
  Must(store->rewards().Add(reward));
  EXPECT_EQ(Must(store->rewards().Get("old")), reward);

  const model::Conversation chat{.bot_name = std::string(300, 'b')};
  Must(store->AddFlagged(id, {chat, "reply", 0.9}));
  EXPECT_EQ(Must(store->ReadFlagged(id)).at(0).conversation.bot_name, chat.bot_name);
}

TEST_P(StoreContract, CountsVersionsPerStem) {
  EXPECT_EQ(Add("x"), "x_v1");
  EXPECT_EQ(Add("y"), "y_v1");
  EXPECT_EQ(Add("x"), "x_v2");
  EXPECT_TRUE(Fails(store->GetSubmission("x_v3"), Code::kNotFound, "x_v3"));
}

TEST_P(StoreContract, KeepsASubmissionAndItsWorkAsGiven) {
  const std::string text("'); DROP TABLE log; --\0é", 25);
  Submission given{.developer = text,
                   .created = At(5),
                   .settings = {.model_repo = "a/b", .model_name = text},
                   .stage = Stage::kDeploy,
                   .progress = Progress{"Loading", 1, 2},
                   .findings = {{"a/b", "c", "Arch", 1, 2, 0},
                                {"d/e", "f", "Bert", 3, 4, 1},
                                {"m", "r"},
                                model::QuantizationCost{0.25, 0.5, 512},
                                Seconds(1.5),
                                {{Stage::kConvert, Seconds(2)}},
                                true}};
  given.findings.latency = {Seconds(2),
                            {{1, Seconds(1), Seconds(2), Seconds(3), 0.5, 7}},
                            {"Abacus", 2, {{"Card", 1}}},
                            false,
                            Seconds(9),
                            true};
  given.findings.safety = {"g/h", "digest", 9, 8, 7, 6, Seconds(5), true};
  given.findings.guard = {"g/h", "i", "Bert", 5, 6, 7, 8};
  given.findings.guard_artifact = "g";
  given.reserved = SpecFor({"m", "r", "g"}, 12);
  given.id = Must(store->AddSubmission("m", given));
  Must(store->SaveWork(Claim(*store).lease, given));
  Must(store->AppendLog(given.id, Level::kWarning, text));

  const Submission read = Must(Connect()->GetSubmission(given.id));
  EXPECT_EQ(read.developer, text);
  EXPECT_EQ(read.created, given.created);
  EXPECT_EQ(read.settings, given.settings);
  EXPECT_EQ(read.stage, given.stage);
  EXPECT_EQ(Must(read.progress).activity, "Loading");
  EXPECT_EQ(read.findings, given.findings);
  EXPECT_EQ(read.reserved, given.reserved);
  EXPECT_THAT(Must(store->ArtifactsInUse()), ElementsAre("g", "m", "r"));
  EXPECT_EQ(Must(store->ReadLog(given.id)).back().text, text);
}

TEST_P(StoreContract, AStatusChangesOnceAndIsLoggedWithItsCause) {
  const std::string id = Add();
  Add();
  EXPECT_TRUE(Fails(store->ChangeStatus({id, kPending, kTorndown, "No."}), Code::kConflict));
  Must(store->ChangeStatus({id, kPending, kFailed, "It broke."}));
  EXPECT_TRUE(Fails(store->ChangeStatus({id, kPending, kDeployed, "Late."}), Code::kConflict));
  const std::vector<LogEntry> log = Must(store->ReadLog(id));
  ASSERT_EQ(log.size(), 2);
  EXPECT_EQ(log[1].text, "It broke. The status is now failed.");
  EXPECT_EQ(log[1].level, Level::kError);
  EXPECT_EQ(Must(store->GetSubmission(id)).hub_token, "");
  EXPECT_EQ(Must(store->ListSubmissions({kFailed, kInactive})).size(), 1);
  EXPECT_EQ(Must(store->ListSubmissions({})).size(), 2);
}

TEST_P(StoreContract, AHubTokenGoesOnceTheModelIsConverted) {
  const std::string id = Add();
  auto [submission, lease] = Claim(*store);
  Must(store->SaveWork(lease, submission));
  EXPECT_EQ(Must(store->GetSubmission(id)).hub_token, "hf_secret");
  submission.stage = Stage::kTemplate;
  Must(store->SaveWork(lease, submission));
  EXPECT_EQ(Must(store->GetSubmission(id)).hub_token, "");
}

TEST_P(StoreContract, AnUpstreamKeyStaysUntilTeardownAndIsNoHubToken) {
  using enum Status;
  const std::string id = Must(
      store->AddSubmission("h", {.settings = {"https://a.example#m"}, .upstream_key = "sk-1"}));
  auto [submission, lease] = Claim(*store);
  EXPECT_EQ(submission.hub_token, "");
  submission.stage = Stage::kTemplate;
  Must(store->SaveWork(lease, submission));
  Must(store->ChangeStatus({id, kPending, kDeployed}));
  Must(store->ChangeStatus({id, kDeployed, kInactive}));
  EXPECT_EQ(Must(store->GetSubmission(id)).upstream_key, "sk-1");
  Must(store->ChangeStatus({id, kInactive, kTorndown}));
  EXPECT_EQ(Must(store->GetSubmission(id)).upstream_key, "");
}

TEST_P(StoreContract, ALeaseKeepsOthersOutUntilItRunsOutAndIsThenVoid) {
  const std::string id = Add();
  const Claimed first = Claim(*store);
  Must(store->jobs().Renew(first.lease, At(20)));
  EXPECT_FALSE(Must(store->jobs().Claim(JobKind::kDeployment, At(19), At(30))));
  const Job second = Must(Must(store->jobs().Claim(JobKind::kDeployment, At(20), At(30))));
  EXPECT_TRUE(Fails(store->jobs().Renew(first.lease, At(40)), Code::kConflict));
  EXPECT_TRUE(Fails(store->SaveWork(first.lease, first.submission), Code::kConflict));
  Must(store->LogWork(second.lease, id, Level::kInfo, "Mine."));
  EXPECT_TRUE(Fails(store->LogWork(first.lease, id, Level::kInfo, "Late."), Code::kConflict));
  EXPECT_EQ(Must(store->ReadLog(id)).back().text, "Mine.");
  EXPECT_TRUE(
      Fails(store->ChangeStatus({id, kPending, kDeployed, "", first.lease}), Code::kConflict));

  Must(store->ChangeStatus({id, kPending, kInactive, "Cancelled."}));
  EXPECT_TRUE(Fails(store->jobs().Renew(second.lease, At(40)), Code::kConflict));
  EXPECT_FALSE(Must(store->jobs().Claim(JobKind::kDeployment, At(99), At(100))));
}

TEST_P(StoreContract, AnEvaluationHasItsOwnQueueAndEndsWithItsStage) {
  const std::string id = Add();
  EXPECT_FALSE(Must(store->jobs().Claim(JobKind::kEvaluation, At(0), At(9))));
  Must(store->ChangeStatus({id, kPending, kDeployed, "Up.", {}, Stage::kSafetyScore}));
  EXPECT_FALSE(Must(store->jobs().Claim(JobKind::kDeployment, At(0), At(9))));

  Claimed claim = Claim(*store, JobKind::kEvaluation);
  claim.submission.reserved = SpecFor({.guard = "g"});
  Must(store->SaveWork(claim.lease, claim.submission));
  Must(store->SetStage(id, Stage::kDone));
  EXPECT_FALSE(Must(store->GetSubmission(id)).reserved);
  EXPECT_TRUE(Fails(store->SaveWork(claim.lease, claim.submission), Code::kConflict));
  EXPECT_FALSE(Must(store->jobs().Claim(JobKind::kEvaluation, At(99), At(100))));
}

TEST_P(StoreContract, AFailedTransactionUndoesItsOwnCallsAlone) {
  const auto add_and_fail = [&](const std::string& stem) {
    return store->Atomically([&]() -> Result<> {
      Add(stem);
      return Fail(Code::kInvalid, "No.");
    });
  };
  EXPECT_FALSE(add_and_fail("alone"));
  Must(store->Atomically([&] {
    EXPECT_FALSE(add_and_fail("inner"));
    Add("outer");
    return Result<>();
  }));
  EXPECT_THAT(Must(Connect()->ListSubmissions({})),
              ElementsAre(testing::Field(&Submission::id, "outer_v1")));
}

TEST_P(StoreContract, ATransactionThatThrowsIsUndone) {
  const auto add_and_throw = [&](const std::string& stem) {
    return store->Atomically([&]() -> Result<> {
      Add(stem);
      throw std::runtime_error("No.");
    });
  };
  EXPECT_THROW(std::ignore = add_and_throw("alone"), std::runtime_error);
  Must(store->Atomically([&] {
    EXPECT_THROW(std::ignore = add_and_throw("inner"), std::runtime_error);
    Add("outer");
    return Result<>();
  }));
  EXPECT_THAT(Must(Connect()->ListSubmissions({})),
              ElementsAre(testing::Field(&Submission::id, "outer_v1")));
}

TEST_P(StoreContract, FeedbackAddsUpByUserAndBySubmission) {
  constexpr int kDay = 86'400;
  const std::string model = Add();
  int count = 0;
  const auto reply = [&](const std::string& user, const std::string& chat, int time) {
    const std::string id = std::to_string(++count);
    Must(store->replies().Add({id, At(time), "app", user, chat, model, "test", "arm " + user}));
    return id;
  };
  const auto give = [&](const std::string& id, const Feedback& feedback) {
    return store->replies().AddFeedback(id, "app", feedback);
  };
  Must(give(reply("u", "c1", 10), {.thumbs_up = true}));
  Must(give(reply("u", "c1", 20), {.retried = true}));
  Must(give(reply("u", "c2", 10 + kDay), {.thumbs_up = true, .text = "Good"}));
  EXPECT_EQ(give("3", {.thumbs_up = false}), (Feedback{.thumbs_up = false, .text = "Good"}));
  for (const int time : {0, kDay - 1, 2 * kDay}) reply("v", "c1", time);
  EXPECT_TRUE(Fails(store->replies().AddFeedback("1", "other", {true}), Code::kNotFound));

  EXPECT_THAT(Must(store->replies().ActivityIn("test")),
              ElementsAre(UserActivity{"arm u", At(10), 2, 3, 1, 1, 1, true},
                          UserActivity{"arm v", At(0), 1, 3, 0, 0, 0, false}));
  const Thumbs thumbs = Must(store->replies().ThumbsBySubmission()).at(model);
  EXPECT_EQ(std::pair(thumbs.up, thumbs.down), std::pair(1L, 1L));
  EXPECT_THAT(Must(store->replies().Reviewed(model, 9)),
              ElementsAre(testing::Field(&Reply::id, "3"), testing::Field(&Reply::id, "1")));
}

INSTANTIATE_TEST_SUITE_P(Each, StoreContract, testing::ValuesIn(DatabaseKinds()), KindName);

// Rows that grow and shrink make SQLite move their neighbours from page to page.
TEST(SqliteStore, AnErasedTokenIsInNoFile) {
  const TempFolder folder;
  const std::unique_ptr<Store> store = Must(OpenSqliteStore(folder / "db"));
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): it has to repeat.
  std::vector<Claimed> pending;
  const auto fail_one = [&] {
    std::swap(pending[random() % pending.size()], pending.back());
    Must(store->ChangeStatus({pending.back().submission.id, kPending, kFailed, "It broke."}));
    pending.pop_back();
  };
  Must(store->Atomically([&] {
    for (int i = 0; i < 400; ++i) {
      Must(store->AddSubmission("m", {.settings = {"a/b"}, .hub_token = "hf_secret"}));
      pending.push_back(Claim(*store));
      for (int saves = 0; saves < 4; ++saves) {
        auto& [submission, lease] = pending[random() % pending.size()];
        submission.findings.waiting.assign(random() % 900, '.');
        Must(store->SaveWork(lease, submission));
      }
      if (pending.size() > 12) fail_one();
    }
    while (!pending.empty()) fail_one();
    return Result<>();
  }));
  for (const std::string& name : folder.List()) {
    EXPECT_FALSE(Must(ReadFile(folder / name)).contains("hf_secret")) << name;
  }
}

TEST(SqliteStore, OpensTheFirstSchemaWhole) {
  const TempFolder folder;
  {
    const auto db = Must(sqlite::Connect(folder / "db"));
    Must(db->RunScript(sqlite::kMigrations[0]));
    Must(db->RunScript(R"sql(
      PRAGMA user_version = 1;
      INSERT INTO submissions (id, stem, developer, created, settings, hub_token, status, findings)
      VALUES ('a', 'a', 'ann', 1, '{"model_repo": "a/b"}', '', 'deployed', '{"model_artifact": "m"}'),
             ('b', 'b', 'ann', 1, '{"model_repo": "a/b"}', '', 'inactive', '{}');
      INSERT INTO battles VALUES ('1', 1, 'app', 'u', '{}', 'a', 'Hi', 'b', 'Hello!', 'b', 2);
      INSERT INTO tallies VALUES ('a', 'b', 'b', 1);)sql"));
  }
  const std::unique_ptr<Store> store = Must(OpenSqliteStore(folder / "db"));
  const Claimed claim = Claim(*store, JobKind::kEvaluation);
  EXPECT_EQ(claim.submission.findings.weights.model, "m");
  EXPECT_EQ(Must(store->GetSubmission("b")).stage, Stage::kDone);
  EXPECT_THAT(Must(store->InactiveSince(After(Now(), -Seconds(600)))), testing::IsEmpty());
  EXPECT_THAT(Tallies(*store), ElementsAre(arena::PairTally{"a", "b", 0, 1}));
  EXPECT_EQ(Must(store->votes().TalliesAfter(kPerson, 0)).items.at(0).length_bucket,
            arena::LengthBucket(2, 6));
  EXPECT_EQ(store->voters().Exclude({"app/u"}), 1);
}

TEST(SqliteStore, LeavesANewerOrForeignFileUntouched) {
  const TempFolder folder;
  Must(Must(sqlite::Connect(folder / "newer"))->Execute("PRAGMA user_version = 99"));
  const std::string before = Must(ReadFile(folder / "newer"));
  EXPECT_TRUE(Fails(OpenSqliteStore(folder / "newer"), Code::kUnsupported, "newer Joust"));
  EXPECT_EQ(ReadFile(folder / "newer"), before);
  Must(WriteFile(folder / "text", std::string(5000, 'x')));
  EXPECT_TRUE(Fails(OpenSqliteStore(folder / "text"), Code::kCorrupt, "backup"));
}

}  // namespace
}  // namespace joust::control
