#include "control/evaluation/latency_profiler.h"

#include <set>

#include "base/duration.h"
#include "control/evaluation/closed_loop.h"

namespace joust::control {
namespace {

// Chaiverse's 200 requests, unless that takes over a tenth of the budget. Each client's first
// request starts on an idle server, so there are always at least two each.
Load LoadOf(size_t clients, Seconds budget) {
  return {clients, std::max<size_t>(3, 2 * clients), 200, budget / 10};
}

bool OthersWorked(const wire::Machine& before, const wire::Machine& after) {
  constexpr double kTolerated = 0.1;
  const Seconds own = after.own_time - before.own_time;
  return (after.total_time - before.total_time) - own > kTolerated * own;
}

Result<> AddLevel(const Target& target, const Load& load, const net::Cancelled& cancelled,
                  LatencyProfile& profile) {
  const auto read_machine = [&]() -> std::optional<wire::Machine> {
    if (!target.machine) return std::nullopt;
    const Result<wire::Machine> machine = target.machine();
    return machine && !machine->has_upstream ? std::optional(*machine) : std::nullopt;
  };
  const std::optional<wire::Machine> before = read_machine();
  const LoadResult result = JOUST_TRY(RunClosedLoop(target, load, cancelled));
  const std::optional<wire::Machine> after = read_machine();
  profile.Add(result.level);
  if (before && after) {
    profile.hardware = after->hardware;
    if (after->runs_vllm) return {};  // Its work cannot be told from that of others.
    profile.shared_machine =
        profile.shared_machine.value_or(false) || result.yielded || OthersWorked(*before, *after);
  }
  return {};
}

}  // namespace

Result<std::optional<std::string>> LatencyProfiler::Run(LatencyProfile& profile) const {
  const Stopwatch stopwatch;
  const auto spent = [&, earlier = profile.spent] { return earlier + stopwatch.Elapsed(); };
  const auto cancelled = [&] { return stop.stop_requested() || spent() >= budget; };

  // The first request warms the target up, and is not counted.
  Result<> outcome = target.request(cancelled).transform([](Seconds) {});
  for (auto clients = NextLevel(profile); outcome && clients; clients = NextLevel(profile)) {
    profile.spent = spent();
    JOUST_TRY(before_level(*clients));
    outcome = AddLevel(target, LoadOf(*clients, budget), cancelled, profile);
  }
  profile.spent = spent();
  if (stop.stop_requested()) return Fail(Code::kCancelled, "The profile was cancelled.");

  if (!outcome && profile.spent >= budget) {
    outcome = Fail(Code::kTimeout, "The time budget of {} ran out. A larger one measures more.",
                   FormatDuration(budget));
  }
  if (profile.levels.empty()) return std::unexpected(outcome.error());
  profile.finished = true;
  return outcome ? std::nullopt : std::optional(outcome.error().message);
}

Progress ProgressOf(size_t clients, Seconds spent, Seconds budget) {
  return {fmt::format("Measuring latency with {} at once", clients),
          static_cast<uint64_t>(1000 * spent / budget), 1000};
}

std::vector<std::string> Conclusions(const LatencyProfile& profile) {
  std::vector<std::string> sentences;
  for (const Seconds target : std::set{kChaiverseTarget, profile.target}) {
    if (const auto throughput = ThroughputAt(profile.levels, target)) {
      sentences.push_back(fmt::format("At a mean latency of {} s it gives {:.2f} replies a second.",
                                      target.count(), *throughput));
      continue;
    }
    const LatencyLevel& first = profile.levels.front();
    const LatencyLevel& nearest = first.mean > target ? first : profile.levels.back();
    sentences.push_back(fmt::format(
        "There is no throughput at {} s, as the mean latency is {:.2f} s with {} at once.",
        target.count(), nearest.mean.count(), nearest.clients));
  }
  if (profile.shared_machine == true) {
    sentences.emplace_back("Other work shared the machine, so an idle one may do better.");
  }
  return sentences;
}

}  // namespace joust::control
