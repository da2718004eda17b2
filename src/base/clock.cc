#include "base/clock.h"

#include <fmt/chrono.h>

#include <condition_variable>
#include <ctime>
#include <mutex>

namespace joust {

using std::chrono::floor;

Time Now() { return floor<Time::duration>(std::chrono::system_clock::now()); }

Time After(Time time, Seconds delay) { return time + floor<Time::duration>(delay); }

std::string FormatTime(Time time) {
  return fmt::format("{:%FT%T}+00:00", floor<std::chrono::seconds>(time));
}

std::string PacificDate(Time time) {
  const auto offset = std::chrono::locate_zone("America/Los_Angeles")->get_info(time).offset;
  return fmt::format("{:%F}", time + offset);
}

bool SleepFor(Seconds duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

Seconds ThreadCpuTime() {
  timespec spent{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
  return std::chrono::seconds(spent.tv_sec) + std::chrono::nanoseconds(spent.tv_nsec);
}

}  // namespace joust
