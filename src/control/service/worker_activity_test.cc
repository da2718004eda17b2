#include "control/service/worker_activity.h"

#include "support/testing.h"

namespace joust::control {
namespace {

// Whether `own`, from second 10 to 20, had to wait for `other`, which ends at second 15.
bool HadToWait(WorkerActivity::Request own, const WorkerActivity::Request& other,
               bool other_is_answered) {
  const auto at = [](int seconds) { return Time(std::chrono::seconds(seconds)); };
  WorkerActivity activity;
  own.began = at(10);
  activity.Begin(other);
  activity.Begin(own);
  activity.End(other, other_is_answered, at(15));
  return activity.End(own, false, at(20));
}

TEST(WorkerActivity, ATimeoutIsTheModelsUnlessOthersTookItsTime) {
  EXPECT_FALSE(HadToWait({"w"}, {"w"}, false));
  EXPECT_FALSE(HadToWait({"w"}, {"elsewhere"}, true));
  EXPECT_FALSE(HadToWait({.worker = "w", .is_long = true}, {"elsewhere"}, true));
  EXPECT_TRUE(HadToWait({"w"}, {"w"}, true));
  EXPECT_TRUE(HadToWait({"w"}, {.worker = "w", .is_long = true}, false));
  EXPECT_TRUE(HadToWait({.worker = "w", .is_applications = false}, {"elsewhere"}, true));
}

}  // namespace
}  // namespace joust::control
