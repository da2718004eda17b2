// What every JobStore must do.

#include <nlohmann/json.hpp>

#include "contract/databases.h"

namespace joust::control {
namespace {

class JobContract : public StoreTest {
 protected:
  static constexpr JobKind kKind = JobKind::kDeployment;

  // A subject's first letter is its owner.
  void Request(const std::string& subject, int time) const {
    Must(store->jobs().Enqueue(kKind, subject, subject.substr(0, 1), At(time)));
  }

  Job Next(int time) const {
    return Must(Must(store->jobs().Claim(kKind, At(time), At(time + 15))));
  }

  // Runs the next job for a second, and returns its subject.
  std::string RunNext(int time) const {
    const Job job = Next(time);
    Must(store->jobs().Finish(job.lease, At(time + 1)));
    return job.subject;
  }
};

TEST_P(JobContract, OwnersTakeTurnsAndEachGoesByTimeOfRequest) {
  Request("a2", 2);
  Request("a1", 1);
  Request("a3", 3);
  Request("b1", 4);
  Request("b2", 5);
  Request("c1", 6);
  std::vector<std::string> order;
  for (int time = 10; time < 22; time += 2) order.push_back(RunNext(time));
  EXPECT_THAT(order, testing::ElementsAre("a1", "b1", "c1", "a2", "b2", "a3"));
  EXPECT_FALSE(Must(store->jobs().Claim(kKind, At(99), At(100))));
}

TEST_P(JobContract, AFullBacklogOfAWebhookLosesTheEventsOfWhoeverHasTheMost) {
  WebhookStore& webhooks = store->webhooks();
  Must(webhooks.Add({.id = "hook", .events = {WebhookEvent::kFailed}}));
  Must(webhooks.Announce(WebhookEvent::kFailed, "ann", "of ann"));
  Must(store->Atomically([&]() -> Result<> {
    for (int i = 0; i < 1002; ++i) JOUST_TRY(webhooks.Announce(WebhookEvent::kFailed, "eve", i));
    return {};
  }));
  const std::vector<Delivery> waiting = Must(webhooks.Deliveries("hook", 2000));
  EXPECT_EQ(waiting.size(), 1000);
  EXPECT_THAT(waiting,
              testing::Contains(testing::Field(&Delivery::body, testing::HasSubstr("of ann"))));
}

TEST_P(JobContract, AFreeSlotGoesToTheOwnerWithTheFewestRunning) {
  for (const char* subject : {"a1", "a2", "a3"}) Request(subject, 1);
  EXPECT_EQ(Next(2).subject, "a1");
  Request("b1", 3);
  EXPECT_EQ(Next(4).subject, "b1");
  EXPECT_EQ(Next(4).subject, "a2");
}

TEST_P(JobContract, OwnersWhoAskForOneAtATimeDoNotStarveABacklog) {
  Request("a1", 1);
  Request("a2", 1);
  Request("b1", 2);
  EXPECT_EQ(RunNext(10), "a1");
  EXPECT_EQ(RunNext(12), "b1");
  Request("b2", 13);
  EXPECT_EQ(RunNext(14), "a2");
}

TEST_P(JobContract, CancellingARunningJobCostsTheTurnToo) {
  Request("a1", 1);
  Request("a2", 1);
  Request("b1", 2);
  const Job cancelled = Next(10);
  Must(store->jobs().Cancel(kKind, cancelled.subject, At(11)));
  EXPECT_EQ(Next(12).subject, "b1");
  Request("a1", 13);
  EXPECT_TRUE(Fails(store->jobs().Renew(cancelled.lease, At(99)), Code::kConflict));
}

TEST_P(JobContract, AReleasedJobKeepsItsPlaceAndItsProgress) {
  Request("a1", 1);
  Request("a1", 5);
  Request("b1", 2);
  Request("c1", 3);
  const Job first = Next(10);
  Must(store->jobs().SaveProgress(first.lease, Progress{"Half", 1, 2}));
  Must(store->jobs().Release(first.lease, At(12)));
  EXPECT_TRUE(Fails(store->jobs().Finish(first.lease, At(11)), Code::kConflict));
  EXPECT_EQ(RunNext(11), "b1");

  const Job again = Next(12);
  EXPECT_EQ(again.subject, "a1");
  EXPECT_EQ(again.requested, At(1));
  EXPECT_EQ(Must(again.progress).activity, "Half");
}

TEST_P(JobContract, EachKindIsAQueueOfItsOwn) {
  Request("a1", 1);
  EXPECT_FALSE(Must(store->jobs().Claim(JobKind::kEvaluation, At(2), At(3))));
  Must(store->jobs().Cancel(JobKind::kEvaluation, "a1", At(2)));
  EXPECT_EQ(Next(3).subject, "a1");
}

TEST_P(JobContract, ALoneServerNeedNotWaitForItsPredecessorsLeases) {
  Request("a1", 1);
  const Job before = Next(10);
  Must(store->jobs().ExpireLeases());
  EXPECT_EQ(Next(11).subject, "a1");
  EXPECT_TRUE(Fails(store->jobs().CheckHeld(before.lease), Code::kConflict));
}

INSTANTIATE_TEST_SUITE_P(Each, JobContract, testing::ValuesIn(DatabaseKinds()), KindName);

}  // namespace
}  // namespace joust::control
