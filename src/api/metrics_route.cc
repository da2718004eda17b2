#include "api/metrics_route.h"

#include "metrics/reply_meter.h"
#include "metrics/scrape.h"
#include "pipeline/holdings.h"
#include "service/keys.h"

namespace joust {
namespace {

using metrics::Scrape;

// Each name is there from the start, so that a graph shows zero and not a gap.
template <typename Enum, size_t kCount>
Scrape::Series Zeros(std::string label, const Names<Enum, kCount>& names) {
  Scrape::Series series{std::move(label)};
  for (const std::string_view name : names.names) series.values.emplace(name, 0);
  return series;
}

void ScrapeQueue(const GenerationQueue& queue, Scrape& scrape) {
  const auto [length, bound, refused] = queue.state();
  scrape.Gauge("joust_generation_queue_length", "Replies that users are waiting for.",
               static_cast<double>(length));
  scrape.Gauge("joust_generation_queue_bound", "The most that there may be.",
               static_cast<double>(bound));
  scrape.Counter("joust_generation_queue_refusals_total", "Chats and battles that found it full.",
                 static_cast<double>(refused));
}

Result<> ScrapeSubmissions(Store& store, Scrape& scrape) {
  Scrape::Series counts = Zeros("status", kStatusNames);
  for (const Submission& submission : JOUST_TRY(store.ListSubmissions({}))) {
    ++counts.values[std::string(kStatusNames[submission.status])];
  }
  scrape.Gauge("joust_submissions", "Submissions.", counts);
  return {};
}

Result<> ScrapeWorkers(const Workshop& shop, Scrape& scrape) {
  Scrape::Series counts = Zeros("phase", kPhaseNames);
  for (const WorkerState& worker : shop.deployer.Observe()) {
    ++counts.values[std::string(kPhaseNames[worker.phase])];
  }
  scrape.Gauge("joust_workers", "Workers.", counts);

  const Capacity& capacity = shop.options.capacity;
  const auto reserved = static_cast<double>(MemoryOf(JOUST_TRY(AllHoldings(shop.store, capacity))));
  scrape.Gauge("joust_worker_memory_reserved_bytes", "The estimates of all workers.", reserved);
  if (capacity.memory) {
    scrape.Gauge("joust_worker_memory_budget_bytes", "What workers may reserve.",
                 static_cast<double>(*capacity.memory));
  }
  return {};
}

Result<> ScrapeArena(Services& services, Scrape& scrape) {
  scrape.Counter("joust_battles_total", "Battles in which both sides replied.",
                 static_cast<double>(services.arena.battles_held()));
  const std::shared_ptr<const Board> board = JOUST_TRY(services.leaderboard.Current());
  Scrape::Series votes = Zeros("winner", kVerdictNames);
  const auto count = [&](Verdict verdict, int64_t number) {
    votes.values[std::string(kVerdictNames[verdict])] += static_cast<double>(number);
  };
  for (const PairTally& tally : board->tallies) {
    count(Verdict::kA, tally.a_wins);
    count(Verdict::kB, tally.b_wins);
    count(Verdict::kTie, tally.ties);
    count(Verdict::kBothBad, tally.both_bad);
  }
  scrape.Gauge("joust_votes", "Votes that count in the ratings.", votes);
  return {};
}

}  // namespace

http::Route MetricsRoute(Services& services, const Workshop& shop, const metrics::HttpMeter& meter,
                         bool admins_only) {
  return {"GET", "/metrics",
          [&, admins_only](const http::Request& request) -> Result<http::Response> {
            if (admins_only) {
              const Principal caller = JOUST_TRY(Authenticate(services.store, request.Bearer()));
              JOUST_TRY(RequireRole(caller, Role::kAdmin, "read the metrics"));
            }
            Scrape scrape;
            scrape.Add(meter.readings());
            scrape.Add(shop.reply_meter.readings());
            ScrapeQueue(shop.generation_queue, scrape);
            JOUST_TRY(ScrapeSubmissions(services.store, scrape));
            JOUST_TRY(ScrapeWorkers(shop, scrape));
            JOUST_TRY(ScrapeArena(services, scrape));
            return scrape.ToResponse();
          }};
}

}  // namespace joust
