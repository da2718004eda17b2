#include "base/file.h"

#include <fcntl.h>

#include "support/testing.h"

namespace joust {
namespace {

TEST(AtomicFile, LeavesTheOldFileUntilItIsCommitted) {
  const TempFolder folder;
  Must(WriteFile(folder / "a", "old"));
  {
    AtomicFile abandoned = Must(AtomicFile::Create(folder / "a"));
    Must(abandoned.Write("half"));
  }
  EXPECT_EQ(ReadFile(folder / "a"), "old");
  Must(WriteFile(folder / "a", "new"));
  EXPECT_EQ(ReadFile(folder / "a"), "new");
  EXPECT_THAT(folder.List(), testing::ElementsAre("a"));
}

TEST(File, ErrorsGiveTheCauseAndTheRemedy) {
  const TempFolder folder;
  EXPECT_TRUE(
      Fails(Must(File::Open("/dev/full", O_WRONLY)).Write("x"), Code::kNoSpace, "free some space"));
  EXPECT_TRUE(Fails(ReadFile(folder / "absent"), Code::kNotFound, "Check the path"));
  EXPECT_TRUE(Fails(ReadFile(folder.path()), Code::kInvalid, "path of a file"));
  EXPECT_TRUE(Fails(RequireSpace(folder / "not/yet", UINT64_MAX / 2, "a giant"), Code::kNoSpace,
                    "a giant"));
  EXPECT_TRUE(RequireSpace(folder / "not/yet", 1, "a byte"));
}

TEST(File, ALockLastsUntilTheFileCloses) {
  const TempFolder folder;
  File second = Must(File::Open(folder / "lock", O_CREAT | O_RDWR));
  {
    File first = Must(File::Open(folder / "lock", O_RDWR));
    Must(first.Lock());
    EXPECT_FALSE(second.TryLock());
  }
  EXPECT_TRUE(second.TryLock());
}

}  // namespace
}  // namespace joust
