#include "runtime/judge/judge.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "model/model_ref.h"
#include "runtime/guard/chat_format.h"

namespace joust::runtime {
namespace {

bool HasNoReply(const wire::Answer& answer) {
  return std::ranges::all_of(answer | std::views::stride(2),
                             [](const std::string& reply) { return Trim(reply).empty(); });
}

// 1 if a wins, -1 if b does, 0 for a tie, and nothing if it takes a judge to say.
std::optional<int> PlainOutcome(const wire::Answer& a, const wire::Answer& b) {
  if (a != b && !HasNoReply(a) && !HasNoReply(b)) return std::nullopt;
  return static_cast<int>(HasNoReply(b)) - static_cast<int>(HasNoReply(a));
}

}  // namespace

Result<std::unique_ptr<Judge>> Judge::Load(const Options& options, const Reporter& reporter) {
  // A judge holds one text at a time, and bounds its length itself.
  constexpr size_t kAnyCache = SIZE_MAX;
  const GgufFile file = JOUST_TRY(GgufFile::Open(options.model));
  const LoadedModel loaded =
      JOUST_TRY(LoadedModel::Load(file, std::make_shared<cpu::ThreadPool>(options.threads),
                                  kAnyCache, model::BackendChoice::kAuto, options.gpus));
  reporter.log(Level::kInfo, loaded.Describe("judge"));
  if (const size_t labels = loaded.backend->traits().labels; labels > 0) {
    JOUST_TRY(model::CheckRewardLabels("The judge", labels));
    return MakeRewardJudge(loaded.YieldingTo(options.traffic));
  }
  const GuardChatFormat format(file);
  if (!format.is_known()) {
    reporter.log(Level::kWarning,
                 "The judge has no chat template that matches a preset, so it is asked in plain "
                 "text, and may judge badly. Measure it with `joust judge check`.");
  }
  return MakeChatJudge(loaded.YieldingTo(options.traffic), format.formatter());
}

Result<std::vector<wire::Comparison>> Judge::Compare(wire::ComparisonRequest request,
                                                     const net::Cancelled& cancelled) {
  std::vector<wire::Comparison> comparisons;
  std::vector<size_t> open;  // The places of those that the model decides.
  for (const auto& [a, b] : std::exchange(request.pairs, {})) {
    const std::optional<int> outcome = PlainOutcome(request.answers[a], request.answers[b]);
    if (!outcome) {
      open.push_back(comparisons.size());
      request.pairs.push_back({a, b});
    }
    const double log_odds = kSureLogOdds * outcome.value_or(0);
    comparisons.push_back({log_odds, log_odds});
  }
  if (open.empty()) return comparisons;
  std::vector<wire::Comparison> asked = JOUST_TRY(Ask(request, cancelled));
  for (size_t i = 0; i < open.size(); ++i) comparisons[open[i]] = std::move(asked[i]);
  return comparisons;
}

}  // namespace joust::runtime
