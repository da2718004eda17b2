#pragma once

#include <chrono>
#include <stop_token>
#include <string>

namespace joust {

// Time is the wall clock's, to the millisecond, and is what the store keeps. It can jump, so
// measure a duration with a Stopwatch.
using Seconds = std::chrono::duration<double>;
using Time = std::chrono::sys_time<std::chrono::milliseconds>;

Time Now();
Time After(Time time, Seconds delay);

std::string FormatTime(Time time);   // 2025-11-03T03:26:31+00:00
std::string PacificDate(Time time);  // 2025-11-02

// Returns false if `stop` ended the sleep.
bool SleepFor(Seconds duration, const std::stop_token& stop = {});

// What the calling thread has computed so far.
Seconds ThreadCpuTime();

// Runs from its construction, on a clock that never jumps.
class Stopwatch {
 public:
  Seconds Elapsed() const { return std::chrono::steady_clock::now() - start_; }
  bool StartedAfter(const Stopwatch& other) const { return start_ > other.start_; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace joust
