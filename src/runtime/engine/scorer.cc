#include "runtime/engine/scorer.h"

namespace joust::runtime {

Result<wire::Scores> Scorer::Score(const wire::ScoreRequest& request,
                                   const net::Cancelled& cancelled) {
  const wire::PredictRequest& chat = request.chat;
  model::Conversation answered = chat.conversation;
  answered.TakeUnfinishedText();  // The replies begin with it.
  const auto score = [&](Reranker& reranker) {
    return reranker.Score(
        chat.reward_formatter, answered,
        {chat.generation.max_input_tokens, chat.generation.truncation_step, chat.cache_prompt},
        request.replies, cancelled);
  };
  if (!chat.background) {
    const Traffic::LiveRequest live = traffic_->Enter(chat.caller.is_application());
    auto [context, rewards] = JOUST_TRY(score(live_));
    return wire::Scores{std::move(context), std::move(rewards)};
  }
  const Seconds yielded_before = traffic_->yielded();
  auto [context, rewards] = JOUST_TRY(score(background_));
  return wire::Scores{std::move(context), std::move(rewards), traffic_->yielded() - yielded_before};
}

}  // namespace joust::runtime
