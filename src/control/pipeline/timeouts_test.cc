#include "control/pipeline/timeouts.h"

#include <gtest/gtest.h>

namespace joust::control {
namespace {

TEST(Timeouts, FollowTheWarmUpUnlessConfigured) {
  EXPECT_EQ(Timeouts().ForRequest({.warm_up = Seconds(0.1)}), Seconds(20));
  EXPECT_EQ(Timeouts().ForRequest({.warm_up = Seconds(90)}), Seconds(900));
  EXPECT_EQ(Timeouts().ForRequest({.warm_up = Seconds(90)}, 3), Seconds(2700));
  EXPECT_EQ(Timeouts{.request = Seconds(5)}.ForRequest({.warm_up = Seconds(90)}), Seconds(5));
}

TEST(Timeouts, ALargerModelHasLongerToStart) {
  EXPECT_EQ(Timeouts().ForStart({.model = {.parameters = 24'000'000'000}}), Seconds(2520));
  EXPECT_EQ(Timeouts{.start = Seconds(5)}.ForStart({}), Seconds(5));
}

TEST(Timeouts, APodWithVllmOutlastsItsImagesPullAndItsStartupProbe) {
  const Findings findings{.weights = {.vllm_context = 2048}};
  EXPECT_EQ(Timeouts().ForStart(findings), Seconds(120 + 1800));
  EXPECT_EQ(Timeouts{.pulls_images = true}.ForStart(findings), Seconds(120 + 600 + 1800));
}

}  // namespace
}  // namespace joust::control
