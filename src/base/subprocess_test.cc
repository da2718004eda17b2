#include "base/subprocess.h"

#include <csignal>

#include "support/testing.h"

namespace joust {
namespace {

constexpr Seconds kPatience{30};

TEST(Subprocess, PassesArgumentsAndVariablesAsTheyAre) {
  const auto child = Must(
      Subprocess::Start({"/bin/sh",
                         {"-c", R"(echo "$1"; printf %s "$WORD" >&2; exit 3)", "sh", "a b; $(c)"},
                         {{"WORD", "it's"}}}));
  EXPECT_EQ(child->ReadLine(kPatience), "a b; $(c)");
  EXPECT_EQ(child->ReadLine(kPatience), "it's");
  EXPECT_EQ(child->ReadLine(kPatience), std::nullopt);
  for (const Stopwatch waited; !child->Ending() && waited.Elapsed() < kPatience;)
    SleepFor(Seconds(0.01));
  EXPECT_EQ(Must(child->Ending()).description, "exited with status 3");
}

TEST(Subprocess, EndsWithItsOwner) {
  auto child = Must(Subprocess::Start({"/bin/sleep", {"60"}}));
  const pid_t pid = child->pid();
  EXPECT_EQ(child->ReadLine(Seconds(0.01)), std::nullopt);
  EXPECT_FALSE(child->Ending());
  child.reset();
  EXPECT_EQ(kill(pid, 0), -1);
}

TEST(Subprocess, WhatItLeavesBehindEndsWithIt) {
  const auto child = Must(Subprocess::Start({"sh", {"-c", "sleep 600 & exit 0"}}));
  for (const Stopwatch waited; !child->Ending() && waited.Elapsed() < kPatience;) {
    child->ReadLine(Seconds(0.01));
  }
  EXPECT_TRUE(Must(child->Ending()).succeeded);  // So nothing holds its output open.
}

TEST(Subprocess, AMissingProgramIsAnError) {
  EXPECT_TRUE(Fails(Subprocess::Start({"/no/such/program"}), Code::kNotFound, "/no/such/program"));
}

}  // namespace
}  // namespace joust
