#include "control/service/experiments.h"

#include "control/service/teardown.h"
#include "control/store/sqlite_store.h"
#include "storage/artifacts/folder.h"
#include "support/testing.h"

namespace joust::control {
namespace {

using enum Status;
using std::chrono::days;

class ExperimentsTest : public testing::Test {
 protected:
  // A submission of about 1.2 GB that has passed the pipeline.
  std::string Add(const std::string& stem, Status status) const {
    const std::string id =
        Must(store->AddSubmission(stem, {.developer = "ann", .settings = {"a/b"}}));
    Must(store->AmendFindings(id, [&](Findings& findings) {
      findings = {.model = {.parameters = 1'000'000'000}, .weights = {stem}, .was_deployed = true};
    }));
    Must(WriteFile(folder / stem, ""));
    Must(store->ChangeStatus({id, kPending, status, "Ready."}));
    return id;
  }
  Result<Experiment> Create(const std::string& name, const std::string& a, const std::string& b) {
    return experiments.Create({"ann"}, {name, {{"a", a}, {"b", b}}, days(2)});
  }
  Submission Get(const std::string& id) const { return Must(store->GetSubmission(id)); }

  TempFolder folder;
  std::unique_ptr<Store> store = Must(OpenSqliteStore(folder / "db"));
  std::unique_ptr<storage::Artifacts> artifacts = Must(storage::OpenFolderArtifacts(folder.path()));
  Capacity capacity;
  StorageQuota quota{QuotaOptions()};
  Experiments experiments{*store, *artifacts, capacity, 1, quota, [] {}};
  std::string live = Add("live", kDeployed);
  std::string idle = Add("idle", kInactive);
};

TEST_F(ExperimentsTest, ArmsAreProtectedAndGoBackToWhatTheyWere) {
  EXPECT_EQ(Must(Create("first", live, idle)).state, ExperimentState::kRunning);
  EXPECT_EQ(Get(idle).status, kProtected);
  EXPECT_TRUE(IsInRotation(Get(live)));
  EXPECT_FALSE(IsInRotation(Get(idle)));

  Must(experiments.Advance(After(Now(), days(1))));
  EXPECT_EQ(Get(live).status, kProtected);
  Must(experiments.Advance(After(Now(), days(2))));
  EXPECT_EQ(Get(live).status, kDeployed);
  EXPECT_EQ(Get(idle).status, kInactive);
}

TEST_F(ExperimentsTest, TheNextStartsWhenTheFirstEndsAndKeepsItsArmsMeanwhile) {
  Must(Create("first", live, live));
  EXPECT_THAT(Must(Create("second", live, idle)).waiting, testing::HasSubstr("1 at a time"));
  EXPECT_TRUE(
      Fails(control::TearDown(*store, Get(idle), "No."), Code::kConflict, "queued experiment"));
  Must(TearDownExpired(*store, days(1), After(Now(), days(9))));
  EXPECT_EQ(Get(idle).status, kInactive);

  Must(experiments.Stop({"ann"}, "first"));
  EXPECT_EQ(Must(experiments.Get({"ann"}, "second")).state, ExperimentState::kRunning);
  Must(experiments.Stop({"ann"}, "second"));
  Must(TearDownExpired(*store, days(1), After(Now(), std::chrono::hours(23))));
  EXPECT_EQ(Get(idle).status, kInactive);
  Must(TearDownExpired(*store, days(1), After(Now(), days(1))));
  EXPECT_EQ(Get(idle).status, kTorndown);
  EXPECT_EQ(Get(live).status, kDeployed);
}

TEST_F(ExperimentsTest, ItWaitsForRoomToRedeployAnArm) {
  capacity.memory = 2'000'000'000;
  EXPECT_THAT(Must(Create("first", live, idle)).waiting, testing::HasSubstr("memory budget"));
  EXPECT_EQ(Get(live).status, kDeployed);
  capacity.memory = 3'000'000'000;
  Must(experiments.Advance(Now()));
  EXPECT_EQ(Get(idle).status, kProtected);
}

TEST_F(ExperimentsTest, ItWaitsForAnArmWhoseFileIsGone) {
  Must(artifacts->Remove("idle"));
  EXPECT_THAT(Must(Create("first", live, idle)).waiting, testing::HasSubstr("converted again"));
  EXPECT_EQ(Get(idle).status, kInactive);
}

// Runs `on_look` whenever it is asked about a file, all of which are there.
struct WatchedArtifacts final : storage::Artifacts {
  Result<> Put(const std::string&, const Writer&, const std::stop_token&) override { return {}; }
  Result<uint64_t> SizeOf(const std::string&) override {
    on_look();
    return 1;
  }
  Result<> Verify(const std::string&, const std::stop_token&) override { return {}; }
  std::set<std::string> TakeDamaged() override { return {}; }
  Result<Path> Locate(const std::string& name, const std::stop_token&) override { return name; }
  Result<std::vector<std::string>> List() override { return {}; }
  Result<> Remove(const std::string&) override { return {}; }

  std::function<void()> on_look;
};

TEST_F(ExperimentsTest, ASlowLookAtTheFilesHoldsUpNoOtherWriter) {
  WatchedArtifacts watched;
  int looks = 0;
  watched.on_look = [&] {
    ++looks;
    // A second connection would find the database locked, if a transaction were open.
    EXPECT_TRUE(Must(OpenSqliteStore(folder / "db"))->AppendLog(live, Level::kInfo, "Meanwhile."));
  };
  Experiments slow(*store, watched, capacity, 1, quota, [] {});
  EXPECT_EQ(Must(slow.Create({"ann"}, {"x", {{"a", live}}, days(1)})).state,
            ExperimentState::kRunning);
  EXPECT_EQ(looks, 1);
}

TEST_F(ExperimentsTest, ABadOneChangesNothing) {
  Must(control::TearDown(*store, Get(idle), "Gone."));
  EXPECT_TRUE(Fails(Create("x", live, idle), Code::kConflict, "idle_v1 is torndown"));
  EXPECT_TRUE(Fails(Create("x", live, "none"), Code::kNotFound, "'none'"));
  EXPECT_TRUE(Fails(experiments.Create({"bob"}, {"x", {{"a", live}}}), Code::kForbidden));
  EXPECT_TRUE(Fails(experiments.Create({"ann"}, {"x", {{"a", live}}, days(31)}), Code::kForbidden));
  EXPECT_THAT(Must(experiments.List({"root", Role::kAdmin})), testing::IsEmpty());
  EXPECT_EQ(Get(live).status, kDeployed);

  Must(Create("x", live, live));
  EXPECT_TRUE(Fails(Create("x", live, live), Code::kConflict, "already an experiment x"));
  EXPECT_TRUE(Fails(experiments.Stop({"bob"}, "x"), Code::kForbidden));
}

}  // namespace
}  // namespace joust::control
