#include "control/evaluation/target.h"

#include "base/hash.h"
#include "control/evaluation/long_conversation.h"
#include "wire/settings.h"

namespace joust::control {

Target WorkerTarget(const wire::Endpoint& worker, const model::Settings& settings, bool background,
                    const PredictCall& call) {
  const auto request = [=](const net::Cancelled& cancelled) -> Result<Seconds> {
    wire::PredictRequest predict = wire::RequestFor(
        settings, LongConversation(settings.generation.max_input_tokens, RandomSeed()));
    predict.background = background;
    predict.cache_prompt = false;
    return JOUST_TRY(call ? call(predict, cancelled)
                          : wire::Predict(worker, predict, Seconds(0), cancelled))
        .yielded;
  };
  return {request, [worker] { return wire::AskMachine(worker); }};
}

}  // namespace joust::control
