#include "front/api/metrics_route.h"

#include <nlohmann/json.hpp>

#include "net/metrics/scrape.h"

namespace joust::front {
namespace {

using net::Scrape;

// Each name is there from the start, so that a graph shows zero and not a gap.
template <typename Enum, size_t kCount>
net::Scrape::Series Zeros(std::string label, const Names<Enum, kCount>& names) {
  net::Scrape::Series series{std::move(label)};
  for (const std::string_view name : names.names) series.values.emplace(name, 0);
  return series;
}

void ScrapeQueue(const control::Monitor& monitor, net::Scrape& scrape) {
  const auto [length, bound, refused] = monitor.generation_queue();
  scrape.Gauge("joust_generation_queue_length", "Replies that users are waiting for.",
               static_cast<double>(length));
  scrape.Gauge("joust_generation_queue_bound", "The limit of the generation queue.",
               static_cast<double>(bound));
  scrape.Counter("joust_generation_queue_refusals_total",
                 "Chats and battles rejected by a full generation queue.",
                 static_cast<double>(refused));
}

void ScrapeHealth(const control::Health& health, net::Scrape& scrape) {
  net::Scrape::Series present = Zeros("problem", control::kProblemNames);
  for (const auto& [problem, message] : health.Problems())
    present.values[std::string(control::kProblemNames[problem])] = 1;
  scrape.Gauge("joust_problems", "1 for each problem that /api/health names.", present);
}

Result<> ScrapeSubmissions(control::Submissions& submissions, net::Scrape& scrape) {
  net::Scrape::Series counts = Zeros("status", control::kStatusNames);
  for (const control::Submission& submission : JOUST_TRY(submissions.ListAll())) {
    ++counts.values[std::string(control::kStatusNames[submission.status])];
  }
  scrape.Gauge("joust_submissions", "Submissions.", counts);
  return {};
}

Result<> ScrapeWorkers(control::Monitor& monitor, net::Scrape& scrape) {
  net::Scrape::Series counts = Zeros("phase", control::kPhaseNames);
  for (const control::WorkerState& worker : monitor.Workers()) {
    ++counts.values[std::string(control::kPhaseNames[worker.phase])];
  }
  scrape.Gauge("joust_workers", "Workers.", counts);

  const auto reserved = static_cast<double>(control::MemoryOf(JOUST_TRY(monitor.Allocations())));
  scrape.Gauge("joust_worker_memory_reserved_bytes", "The estimated memory of all workers.",
               reserved);
  if (const std::optional<uint64_t> budget = monitor.memory_budget()) {
    scrape.Gauge("joust_worker_memory_budget_bytes", "The memory budget of all workers.",
                 static_cast<double>(*budget));
  }
  return {};
}

Result<> ScrapeArena(Services& services, net::Scrape& scrape) {
  scrape.Counter("joust_battles_total", "Battles in which both sides replied.",
                 static_cast<double>(services.arena.battles_held()));
  const std::shared_ptr<const control::Board> board = JOUST_TRY(services.leaderboard.Current());
  net::Scrape::Series votes = Zeros("winner", arena::kVerdictNames);
  const auto count = [&](arena::Verdict verdict, int64_t number) {
    votes.values[std::string(arena::kVerdictNames[verdict])] += static_cast<double>(number);
  };
  for (const arena::PairTally& tally : board->tallies) {
    count(arena::Verdict::kA, tally.a_wins);
    count(arena::Verdict::kB, tally.b_wins);
    count(arena::Verdict::kTie, tally.ties);
    count(arena::Verdict::kBothBad, tally.both_bad);
  }
  scrape.Gauge("joust_votes", "Votes that count in the ratings.", votes);
  const Json voters = JOUST_TRY(services.voter_rules.Overview());
  auto flagged = static_cast<double>(voters["spared"].size());
  for (const Json& each : voters["excluded"]) flagged += BoolOr(each, "flagged") ? 1 : 0;
  scrape.Gauge("joust_flagged_voters", "Voters that screening has flagged, and no admin put back.",
               flagged);
  scrape.Gauge("joust_newcomer_alarms", "Models on which new and regular voters disagree.",
               static_cast<double>(voters["alarms"].size()));
  return {};
}

}  // namespace

net::Route MetricsRoute(Services& services, const net::HttpMeter& meter, bool admins_only) {
  return {
      "GET", "/metrics", [&, admins_only](const net::Request& request) -> Result<net::Response> {
        if (admins_only) {
          const control::Principal caller = JOUST_TRY(services.keys.Authenticate(request.Bearer()));
          JOUST_TRY(control::RequireRole(caller, control::Role::kAdmin, "read the metrics"));
        }
        net::Scrape scrape;
        scrape.Add(meter.readings());
        scrape.Add(services.monitor.reply_meter().readings());
        ScrapeQueue(services.monitor, scrape);
        ScrapeHealth(services.health, scrape);
        // While the database is away, the rest still has to tell of that.
        const Result<> stored =
            ScrapeSubmissions(services.submissions, scrape)
                .and_then([&] { return ScrapeWorkers(services.monitor, scrape); })
                .and_then([&] { return ScrapeArena(services, scrape); });
        if (!stored && stored.error().origin != Origin::kDatabase)
          return std::unexpected(stored.error());
        return scrape.ToResponse();
      }};
}

}  // namespace joust::front
