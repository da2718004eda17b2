#include "base/clock.h"

#include <gtest/gtest.h>

namespace joust {
namespace {

using namespace std::chrono_literals;

Time At(std::chrono::year_month_day day, std::chrono::milliseconds time) {
  return std::chrono::sys_days(day) + time;
}

TEST(Clock, FormatsAsChaiversesRecordsDo) {
  EXPECT_EQ(FormatTime(At(2025y / 11 / 3, 3h + 26min + 31s + 900ms)), "2025-11-03T03:26:31+00:00");
}

// Four of the five public records. The timestamp of the fifth is ten days from its date.
TEST(Clock, PacificDatesMatchChaiversesRecords) {
  EXPECT_EQ(PacificDate(At(2025y / 11 / 3, 3h + 26min + 31s)), "2025-11-02");
  EXPECT_EQ(PacificDate(At(2025y / 5 / 10, 5h + 50min + 8s)), "2025-05-09");
  EXPECT_EQ(PacificDate(At(2025y / 7 / 17, 22h + 25min + 25s)), "2025-07-17");
  EXPECT_EQ(PacificDate(At(2025y / 7 / 8, 15h + 10min + 30s)), "2025-07-08");
}

TEST(Clock, PacificDatesFollowDaylightSaving) {
  EXPECT_EQ(PacificDate(At(2026y / 7 / 2, 7h + 30min)), "2026-07-02");
  EXPECT_EQ(PacificDate(At(2026y / 1 / 2, 7h + 30min)), "2026-01-01");
}

}  // namespace
}  // namespace joust
