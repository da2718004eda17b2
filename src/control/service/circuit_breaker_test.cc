#include "control/service/circuit_breaker.h"

#include <gtest/gtest.h>

namespace joust::control {
namespace {

TEST(CircuitBreaker, ThreeFailuresInARowMeanATryAMinuteUntilOneSucceeds) {
  const auto at = [](int seconds) { return Time(std::chrono::seconds(seconds)); };
  CircuitBreaker breaker;
  for (const bool failed : {true, true, false, true, true}) {
    EXPECT_FALSE(breaker.Record("m", failed, at(0)));
  }
  EXPECT_FALSE(breaker.IsOpen("m", at(0)));
  EXPECT_TRUE(breaker.Record("m", true, at(0)));
  EXPECT_TRUE(breaker.IsOpen("m", at(59)));
  EXPECT_FALSE(breaker.IsOpen("m", at(60)));
  EXPECT_FALSE(breaker.IsOpen("other", at(0)));

  EXPECT_FALSE(breaker.Record("m", true, at(60)));
  EXPECT_TRUE(breaker.IsOpen("m", at(119)));
  breaker.Record("m", false, at(61));
  EXPECT_FALSE(breaker.IsOpen("m", at(61)));
}

TEST(CircuitBreaker, RefusalsKeepAModelOnlyFromTheCallerWhoGetsThem) {
  const Time now = Now();
  CircuitBreaker breaker;
  for (int i = 0; i < 3; ++i) breaker.Record("m", true, now, "eve");
  breaker.Record("m", false, now, "shop");
  EXPECT_TRUE(breaker.IsOpen("m", now, "eve"));
  EXPECT_FALSE(breaker.IsOpen("m", now, "shop"));
}

}  // namespace
}  // namespace joust::control
