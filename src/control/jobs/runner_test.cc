#include "control/jobs/runner.h"

#include <atomic>
#include <latch>
#include <semaphore>

#include "support/submissions.h"

namespace joust::control {
namespace {

class JobRunnerTest : public SubmissionsTest {
 protected:
  static constexpr JobKind kKind = JobKind::kDeployment;

  void Request(const std::string& subject, JobKind kind = kKind) const {
    Must(store->jobs().Enqueue(kind, subject, "ann", Now()));
  }

  // Its leases and pauses are too long to run out within a test.
  std::unique_ptr<JobRunner> Start(std::vector<JobQueue> queues) {
    return std::make_unique<JobRunner>(
        store->jobs(), std::move(queues), [this] { ended.release(); },
        JobTiming{.lease = Seconds(600), .heartbeat = Seconds(0.01)});
  }

  bool CanClaimAfter(Seconds wait) const {
    const Time then = After(Now(), wait);
    return Must(store->jobs().Claim(kKind, then, then)).has_value();
  }

  static Result<> RunUntilStopped(std::latch& running, const std::stop_token& stop) {
    running.count_down();
    SleepFor(Seconds(600), stop);
    return Fail(Code::kCancelled, "Stopped.");
  }

  std::counting_semaphore<> ended{0};
};

TEST_F(JobRunnerTest, AJobThatAsksToWaitRunsAgainAndEndsWithItsSuccess) {
  Request("one");
  std::atomic<int> runs = 0;
  const auto runner =
      Start({{kKind, 2, [&](const Job&, const std::stop_token&) -> Result<> {
                if (++runs == 3) return {};
                return Fail({.code = Code::kBusy, .retry_after = Seconds(0)}, "Later.");
              }}});
  for (int run = 0; run < 3; ++run) ended.acquire();
  EXPECT_FALSE(CanClaimAfter(Seconds(9999)));
  EXPECT_EQ(runs, 3);
}

TEST_F(JobRunnerTest, AJobThatFailsIsKeptAndNotTriedAgainAtOnce) {
  Request("one");
  const auto runner = Start({{kKind, 1, [](const Job&, const std::stop_token&) -> Result<> {
                                return Fail(Code::kConflict, "No.");
                              }}});
  ended.acquire();
  EXPECT_FALSE(CanClaimAfter(Seconds(60)));
  EXPECT_TRUE(CanClaimAfter(Seconds(601)));
}

TEST_F(JobRunnerTest, ACancelledJobIsToldToStop) {
  Request("one");
  std::latch running(1);
  const auto runner = Start({{kKind, 1, [&](const Job&, const std::stop_token& stop) {
                                return RunUntilStopped(running, stop);
                              }}});
  running.wait();
  Must(store->jobs().Cancel(kKind, "one", Now()));
  EXPECT_TRUE(ended.try_acquire_for(std::chrono::minutes(5)));
}

TEST_F(JobRunnerTest, AServerThatStopsLeavesItsJobForAnotherAtOnce) {
  Request("one");
  std::latch running(1);
  auto runner = Start({{kKind, 1, [&](const Job&, const std::stop_token& stop) {
                          return RunUntilStopped(running, stop);
                        }}});
  running.wait();
  EXPECT_FALSE(CanClaimAfter(Seconds(0)));
  runner.reset();
  EXPECT_TRUE(CanClaimAfter(Seconds(0)));
}

TEST_F(JobRunnerTest, AFullQueueHoldsUpNoOtherKind) {
  Request("slow", JobKind::kEvaluation);
  std::latch running(1);
  std::string deployed;
  const auto runner = Start(
      {{JobKind::kEvaluation, 1,
        [&](const Job&, const std::stop_token& stop) { return RunUntilStopped(running, stop); }},
       {kKind, 1, [&](const Job& job, const std::stop_token&) {
          deployed = job.subject;
          return Result<>();
        }}});
  running.wait();
  Request("quick");
  ended.acquire();
  EXPECT_EQ(deployed, "quick");
}

TEST_F(JobRunnerTest, TheSpareSlotGoesOnlyToAnOwnerWhoHasNoJobRunning) {
  for (const char* subject : {"first", "second"}) Request(subject);
  std::latch running(1);
  std::atomic<int> runs = 0;
  const auto handle = [&](const Job& job, const std::stop_token& stop) -> Result<> {
    ++runs;
    return job.owner == "bob" ? Result<>() : RunUntilStopped(running, stop);
  };
  const JobRunner runner(
      store->jobs(), {{.kind = kKind, .handler = handle, .has_spare_slot = true}},
      [this] { ended.release(); },
      {.lease = Seconds(600), .heartbeat = Seconds(0.01), .long_job = Seconds(0)});
  running.wait();
  Must(store->jobs().Enqueue(kKind, "third", "bob", Now()));
  ended.acquire();
  SleepFor(Seconds(0.05));
  EXPECT_EQ(runs, 2);
}

}  // namespace
}  // namespace joust::control
