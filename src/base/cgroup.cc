#include "base/cgroup.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.h"

namespace joust {
namespace {

bool ListsCpu(std::string_view controllers) {
  return std::ranges::contains(Split(controllers, ','), "cpu");
}

// From /proc/self/cgroup, whose lines are ID:CONTROLLERS:PATH. Version 2 names no controllers.
std::optional<Path> OwnGroup(std::string_view memberships, bool version2) {
  for (const std::string_view line : Split(memberships, '\n')) {
    const std::vector<std::string_view> columns = Split(line, ':');
    if (columns.size() < 3 || !(version2 ? columns[1].empty() : ListsCpu(columns[1]))) continue;
    return line.substr(columns[0].size() + columns[1].size() + 2);
  }
  return std::nullopt;
}

Path MountedPath(std::string_view escaped) {
  return ReplaceAll(ReplaceAll(escaped, "\\040", " "), "\\134", "\\");
}

// The folders of our groups and of all above them, as far as they are mounted.
std::vector<Path> GroupFolders(const Path& root) {
  const std::string memberships = ReadFile(root / "proc/self/cgroup").value_or("");
  const std::string mounts = ReadFile(root / "proc/self/mountinfo").value_or("");
  std::vector<Path> folders;
  // ID PARENT DEVICE TOP_GROUP MOUNT_POINT ... - TYPE SOURCE OPTIONS
  for (const std::string_view line : Split(mounts, '\n')) {
    const std::vector<std::string_view> columns = Split(line, ' ');
    if (columns.size() < 10) continue;
    const std::string_view type = columns[columns.size() - 3];
    if (type != "cgroup2" && (type != "cgroup" || !ListsCpu(columns.back()))) continue;
    const std::optional<Path> group = OwnGroup(memberships, type == "cgroup2");
    if (!group) continue;
    const Path below = group->lexically_relative(MountedPath(columns[3]));
    if (below.empty() || *below.begin() == "..") continue;
    folders.push_back(root / MountedPath(columns[4]).relative_path());
    for (const Path& name : below) folders.push_back(folders.back() / name);
  }
  return folders;
}

// A group without a quota has "max" or -1 for it.
std::optional<size_t> QuotaOf(const Path& group) {
  const auto read = [&](const char* name) {
    return std::string(Trim(ReadFile(group / name).value_or("")));
  };
  std::string text = read("cpu.max");
  if (text.empty()) text = read("cpu.cfs_quota_us") + " " + read("cpu.cfs_period_us");
  const std::vector<std::string_view> words = Split(text, ' ');
  if (words.size() != 2) return std::nullopt;
  const size_t quota = ParseNumber<size_t>(words[0]).value_or(0);
  const size_t period = ParseNumber<size_t>(words[1]).value_or(0);
  if (quota == 0 || period == 0) return std::nullopt;
  return (quota + period - 1) / period;
}

}  // namespace

std::optional<size_t> ProcessorQuota(const Path& root) {
  std::optional<size_t> lowest;
  for (const Path& group : GroupFolders(root)) {
    if (const auto quota = QuotaOf(group)) lowest = std::min(*quota, lowest.value_or(*quota));
  }
  return lowest;
}

}  // namespace joust
