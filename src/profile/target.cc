#include "profile/target.h"

#include "base/hash.h"
#include "profile/long_conversation.h"
#include "protocol/settings.h"

namespace joust {

Target WorkerTarget(const Endpoint& worker, const Settings& settings, bool background) {
  const auto request = [=](const http::Cancelled& cancelled) -> Result<Seconds> {
    PredictRequest predict =
        RequestFor(settings, LongConversation(settings.generation.max_input_tokens, RandomSeed()));
    predict.background = background;
    predict.cache_prompt = false;
    return JOUST_TRY(Predict(worker, predict, Seconds(0), cancelled)).yielded;
  };
  return {request, [worker] { return AskMachine(worker); }};
}

}  // namespace joust
