#include "base/env.h"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "base/cgroup.h"

namespace joust {

std::optional<std::string> GetEnv(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::filesystem::path UserFolder(const Environment& env, const std::string& variable,
                                 const std::filesystem::path& fallback) {
  if (const auto folder = env(variable)) return *folder;
  return env("HOME").value_or(".") / fallback;
}

std::filesystem::path SiblingProgram(const std::string& name) {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path() / name;
}

size_t UsableProcessors() {
  cpu_set_t usable;
  const size_t allowed = sched_getaffinity(0, sizeof(usable), &usable) == 0
                             ? CPU_COUNT(&usable)
                             : std::max(1U, std::thread::hardware_concurrency());
  return std::min(allowed, ProcessorQuota().value_or(allowed));
}

}  // namespace joust
