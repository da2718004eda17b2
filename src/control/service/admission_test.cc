#include "control/service/admission.h"

#include "control/service/storage_quota.h"
#include "support/testing.h"

namespace joust::control {
namespace {

model::Caller VisitorNumber(int number) {
  return {model::CallerKind::kVisitor, std::to_string(number)};
}

size_t AdmittedOf(Admission& admission, const model::Caller& caller, uint64_t memory) {
  size_t admitted = 0;
  while (admission.Enter(caller, memory, Seconds(100))) ++admitted;
  return admitted;
}

TEST(Admission, VisitorsCannotTakeTheThreadsOfOthers) {
  Admission admission;
  for (int i = 0; i < 6; ++i) EXPECT_EQ(AdmittedOf(admission, VisitorNumber(i), 0), 64);
  EXPECT_TRUE(
      Fails(admission.Enter(VisitorNumber(0), 0, Seconds(100)), Code::kBusy, "You are asking"));
  EXPECT_TRUE(
      Fails(admission.Enter(VisitorNumber(6), 0, Seconds(100)), Code::kBusy, "All visitors"));
  EXPECT_EQ(AdmittedOf(admission, {model::CallerKind::kDeveloper, "eve"}, 0), 128);
  EXPECT_EQ(AdmittedOf(admission, {}, 0), 896);
}

TEST(Admission, LargeBodiesTakeTurnsAndSmallOnesPass) {
  Admission admission;
  const Admission::Pass large = Must(admission.Enter(VisitorNumber(0), 200 << 20, Seconds(100)));
  EXPECT_EQ(AdmittedOf(admission, VisitorNumber(1), 1 << 20), 0);
  EXPECT_TRUE(admission.Enter(VisitorNumber(1), 10'000, Seconds(100)));
  EXPECT_EQ(AdmittedOf(admission, {}, 64 << 20), 4);
  admission.Leave(large, Seconds(0), Seconds(100));
  EXPECT_EQ(AdmittedOf(admission, VisitorNumber(2), 32 << 20), 2);
}

// The part of a processor that a visitor gets in the long run, who sends one costly request after
// another.
double ShareOfGreedyVisitor(bool has_company) {
  constexpr Seconds kCost{0.05};
  constexpr int kRequests = 10'000;
  Admission admission;
  Seconds clock(100);
  for (int i = 0; i < kRequests; ++i) {
    if (has_company) admission.Leave(Must(admission.Enter({}, 0, clock)), kCost, clock);
    const Admission::Pass pass = Must(admission.Enter(VisitorNumber(0), 0, clock));
    clock += pass.delay + kCost;
    admission.Leave(pass, kCost, clock);
  }
  return kRequests * kCost / (clock - Seconds(100));
}

TEST(Admission, AVisitorGetsATenthOfAProcessorUnlessTheServerIsOtherwiseIdle) {
  EXPECT_NEAR(ShareOfGreedyVisitor(true), 0.1, 0.005);
  EXPECT_NEAR(ShareOfGreedyVisitor(false), 1, 0.02);
}

// The delay of a visitor's request, after one that took 0.1 s while a third is still open.
Seconds DelayOfOverlappingRequest(const model::Caller& company) {
  Admission admission;
  const Seconds clock(100);
  Must(admission.Enter(company, 0, clock));
  Must(admission.Enter(VisitorNumber(0), 0, clock));
  admission.Leave(Must(admission.Enter(VisitorNumber(0), 0, clock)), Seconds(0.1), clock);
  return Must(admission.Enter(VisitorNumber(0), 0, clock)).delay;
}

TEST(Admission, OverlappingRequestsAreSpreadOutFurtherBesideAnApplication) {
  constexpr double kCharged = 0.1 + 0.005;  // The open one counts as a caller's first request does.
  EXPECT_NEAR(DelayOfOverlappingRequest(VisitorNumber(1)).count(), kCharged / 0.2, 1e-6);
  EXPECT_NEAR(DelayOfOverlappingRequest({}).count(), kCharged / 0.05, 1e-6);
}

TEST(Admission, OneVisitorsDebtHoldsNoOtherVisitorUp) {
  Admission admission;
  const Admission::Pass costly = Must(admission.Enter(VisitorNumber(0), 0, Seconds(100)));
  admission.Leave(costly, Seconds(60), Seconds(100));
  EXPECT_TRUE(Fails(admission.Enter(VisitorNumber(0), 0, Seconds(101)), Code::kBusy, "You are"));
  EXPECT_EQ(Must(admission.Enter(VisitorNumber(1), 0, Seconds(101))).delay, Seconds(0));
}

TEST(StorageQuota, AnAllowanceComesBackOverADay) {
  QuotaOptions options;
  options.DailyFor(model::CallerKind::kVisitor) = 1 << 20;
  StorageQuota quota(options);
  const Time now = Now();
  quota.Charge(VisitorNumber(0), 3 << 19, now);
  EXPECT_TRUE(Fails(quota.Check(VisitorNumber(0), now + std::chrono::hours(11)), Code::kBusy,
                    "visitor_storage_mb"));
  EXPECT_TRUE(quota.Check(VisitorNumber(0), now + std::chrono::hours(13)));
  EXPECT_TRUE(quota.Check(VisitorNumber(1), now));
  for (int i = 1; i < 10; ++i) quota.Charge(VisitorNumber(i), 1 << 20, now);
  EXPECT_TRUE(Fails(quota.Check(VisitorNumber(10), now), Code::kBusy, "All visitors"));
  quota.Charge({}, 1 << 30, now);
  EXPECT_TRUE(quota.Check({}, now));
}

}  // namespace
}  // namespace joust::control
