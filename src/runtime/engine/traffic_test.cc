#include "runtime/engine/traffic.h"

#include "support/testing.h"

namespace joust::runtime {
namespace {

// Two workers of one machine. The second one's sleep takes no time, and runs `during_sleep`.
class TrafficTest : public testing::Test {
 protected:
  Seconds Sleep(Seconds duration) {
    during_sleep();
    return duration;
  }

  TempFolder folder;
  std::function<void()> during_sleep = [] {};
  std::shared_ptr<Traffic> busy = Must(Traffic::Open(folder / "lock"));
  std::shared_ptr<Traffic> scoring =
      Must(Traffic::Open(folder / "lock", [this](Seconds duration) { return Sleep(duration); }));
};

TEST_F(TrafficTest, OthersSeeAWorkerAsLiveUntilItsLastRequestEnds) {
  EXPECT_FALSE(scoring->IsLive());
  Traffic::LiveRequest first = busy->Enter();
  Traffic::LiveRequest second = busy->Enter();
  first.reset();
  EXPECT_TRUE(scoring->IsLive());
  second.reset();
  EXPECT_FALSE(scoring->IsLive());
}

TEST_F(TrafficTest, OneWorkersEndDoesNotHideAnothersRequest) {
  const Traffic::LiveRequest live = busy->Enter();
  scoring->Enter().reset();
  EXPECT_TRUE(scoring->IsLive());
}

TEST_F(TrafficTest, CountsTheOtherWorkersThatServeVisitorsOrDevelopers) {
  const Traffic::LiveRequest own = scoring->Enter(false);
  const Traffic::LiveRequest applications = busy->Enter();
  std::vector<std::shared_ptr<Traffic>> workers;
  std::vector<Traffic::LiveRequest> requests;
  for (size_t count = 0; count < 10; ++count) {
    EXPECT_EQ(scoring->WorkersServingOthers(), count);
    Traffic& worker = *workers.emplace_back(Must(Traffic::Open(folder / "lock")));
    requests.push_back(worker.Enter(false));
    requests.push_back(worker.Enter(false));
  }
  requests.clear();
  EXPECT_EQ(scoring->WorkersServingOthers(), 0);
}

TEST_F(TrafficTest, WithoutAFileOnlyItsOwnRequestsCount) {
  Traffic alone;
  const Traffic::LiveRequest elsewhere = busy->Enter();
  EXPECT_FALSE(alone.IsLive());
  const Traffic::LiveRequest own = alone.Enter();
  EXPECT_TRUE(alone.IsLive());
}

TEST_F(TrafficTest, BackgroundWorkRunsFreelyOnAQuietMachine) {
  scoring->Yield(Seconds(1));
  EXPECT_EQ(scoring->yielded(), Seconds(0));
}

TEST_F(TrafficTest, BackgroundWorkKeepsATwentiethUnderEndlessTraffic) {
  const Traffic::LiveRequest live = busy->Enter();
  for (const double worked : {0.0001, 0.0999, 0.9}) scoring->Yield(Seconds(worked));
  EXPECT_NEAR(scoring->yielded().count(), 19, 1e-6);
}

TEST_F(TrafficTest, APauseEndsWithTheLiveRequest) {
  Traffic::LiveRequest live = busy->Enter();
  int sleeps = 0;
  during_sleep = [&] {
    if (++sleeps == 3) live.reset();
  };
  scoring->Yield(Seconds(1));
  EXPECT_EQ(sleeps, 3);
}

TEST_F(TrafficTest, APauseEndsWhenTheWorkerStops) {
  const Traffic::LiveRequest live = busy->Enter();
  int sleeps = 0;
  during_sleep = [&] {
    ++sleeps;
    scoring->StopYielding();
  };
  scoring->Yield(Seconds(1));
  EXPECT_EQ(sleeps, 1);
}

TEST_F(TrafficTest, NamesAFileThatItCannotOpen) {
  EXPECT_TRUE(Fails(Traffic::Open(folder / "absent/lock"), Code::kNotFound, "absent/lock"));
}

TEST(Traffic, AnotherWorkerTellsAnApplicationFromAVisitor) {
  const TempFolder folder;
  const auto here = Must(Traffic::Open(folder / "lock"));
  const auto there = Must(Traffic::Open(folder / "lock"));
  const Traffic::LiveRequest visitors = there->Enter(false);
  EXPECT_TRUE(here->IsLive());
  EXPECT_FALSE(here->HasApplication());
  Traffic::LiveRequest applications = there->Enter(true);
  EXPECT_TRUE(here->HasApplication());
  applications.reset();
  EXPECT_TRUE(here->IsLive() && !here->HasApplication());
}

}  // namespace
}  // namespace joust::runtime
