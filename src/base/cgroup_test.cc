#include "base/cgroup.h"

#include <sched.h>

#include <thread>

#include "support/testing.h"

namespace joust {
namespace {

std::optional<size_t> QuotaAmong(const std::map<std::string, std::string>& files) {
  const TempFolder root;
  for (const auto& [name, text] : files) {
    Must(CreateFolders((root / name).parent_path()));
    Must(WriteFile(root / name, text));
  }
  return ProcessorQuota(root.path());
}

constexpr const char* kUnifiedMounts =
    "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
    "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

TEST(ProcessorQuota, InAContainerIsRoundedUp) {
  const auto quota = [](const char* limit) {
    return QuotaAmong({{"proc/self/cgroup", "0::/\n"},
                       {"proc/self/mountinfo", kUnifiedMounts},
                       {"sys/fs/cgroup/cpu.max", limit}});
  };
  EXPECT_EQ(quota("200000 100000\n"), 2);
  EXPECT_EQ(quota("250000 100000\n"), 3);
  EXPECT_EQ(quota("10000 100000\n"), 1);
  for (const char* none : {"max 100000\n", "", "100000 0\n", "100000\n"}) {
    EXPECT_EQ(quota(none), std::nullopt) << none;
  }
}

TEST(ProcessorQuota, IsTheLowestOfNestedGroups) {
  EXPECT_EQ(QuotaAmong({{"proc/self/cgroup", "0::/pods/pod:1/joust\n"},
                        {"proc/self/mountinfo", kUnifiedMounts},
                        {"sys/fs/cgroup/pods/cpu.max", "800000 100000\n"},
                        {"sys/fs/cgroup/pods/pod:1/cpu.max", "150000 50000\n"},
                        {"sys/fs/cgroup/pods/pod:1/joust/cpu.max", "max 100000\n"},
                        {"sys/fs/cgroup/pods/other/cpu.max", "100000 100000\n"}}),
            3);
}

// Without a cgroup namespace, Docker mounts the container's own group as the top.
TEST(ProcessorQuota, InVersion1IsFoundBelowTheMountedGroup) {
  EXPECT_EQ(
      QuotaAmong({{"proc/self/cgroup", "5:cpuset:/elsewhere\n4:cpu,cpuacct:/docker/ab/job\n0::/\n"},
                  {"proc/self/mountinfo",
                   "41 36 0:30 /docker/ab /my\\040groups/cpu ro - cgroup cgroup rw,cpu,cpuacct\n"
                   "42 36 0:30 /docker/cd /neighbour ro - cgroup cgroup rw,cpu,cpuacct\n"
                   "43 36 0:31 / /my\\040groups/unified rw - cgroup2 cgroup2 rw\n"},
                  {"neighbour/cpu.cfs_quota_us", "100000\n"},
                  {"neighbour/cpu.cfs_period_us", "100000\n"},
                  {"my groups/cpu/cpu.cfs_quota_us", "400000\n"},
                  {"my groups/cpu/cpu.cfs_period_us", "100000\n"},
                  {"my groups/cpu/job/cpu.cfs_quota_us", "-1\n"},
                  {"my groups/cpu/job/cpu.cfs_period_us", "100000\n"}}),
      4);
}

TEST(ProcessorQuota, IsAbsentWithoutControlGroups) { EXPECT_EQ(QuotaAmong({}), std::nullopt); }

TEST(UsableProcessors, FollowsTheAffinity) {
  std::jthread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    EXPECT_EQ(UsableProcessors(), 1);
  }).join();
}

}  // namespace
}  // namespace joust
