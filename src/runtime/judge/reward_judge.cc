#include <map>

#include "runtime/engine/reward_prompt.h"
#include "runtime/judge/judge.h"

namespace joust::runtime {
namespace {

class RewardJudge final : public Judge {
 public:
  explicit RewardJudge(LoadedModel model)
      : labels_(model.backend->traits().labels), reranker_(std::move(model)) {}

  size_t labels() const override { return labels_; }

 private:
  Result<std::vector<wire::Comparison>> Ask(const wire::ComparisonRequest& request,
                                            const net::Cancelled& cancelled) override {
    std::vector<wire::Comparison> comparisons;
    std::map<size_t, double> rewards;  // By the answer's place.
    for (const std::array<size_t, 2>& pair : request.pairs) {
      for (const size_t side : pair) {
        if (rewards.contains(side)) continue;
        rewards[side] = JOUST_TRY(MeanReward(request, request.answers[side], cancelled));
      }
      const double lead = rewards[pair[0]] - rewards[pair[1]];
      comparisons.push_back({lead, lead});
    }
    return comparisons;
  }

  // Each reply is scored alone, so that its reward does not depend on what it is compared with.
  Result<double> MeanReward(const wire::ComparisonRequest& request,
                            std::span<const std::string> answer, const net::Cancelled& cancelled) {
    const Reranker::Context reading{.max_tokens = model::GenerationParams().max_input_tokens};
    double sum = 0;
    double replies = 0;
    for (size_t turn = 0; turn < answer.size(); turn += 2, ++replies) {
      const std::array reply{AsContinuation(request.reward_formatter, answer[turn])};
      const model::Conversation before = wire::Continued(request.conversation, answer.first(turn));
      sum += JOUST_TRY(reranker_.Score(request.reward_formatter, before, reading, reply, cancelled))
                 .rewards.front();
    }
    return sum / replies;
  }

  size_t labels_;
  Reranker reranker_;
};

}  // namespace

std::unique_ptr<Judge> MakeRewardJudge(LoadedModel model) {
  return std::make_unique<RewardJudge>(std::move(model));
}

}  // namespace joust::runtime
