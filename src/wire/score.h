// The call of a worker that has a reward model to itself: `:score`.
#pragma once

#include "wire/predict.h"

namespace joust::wire {

struct ScoreRequest {
  PredictRequest chat;               // The request that the replies answer.
  std::vector<std::string> replies;  // As Prediction::replies_to_score has them.
};

Result<ScoreRequest> ParseScoreRequest(const Json& body);
Json ToJson(const Scores& scores);

// With the errors of Predict(). There is a reward for each reply.
Result<Scores> Score(const Endpoint& worker, const ScoreRequest& request, Seconds timeout,
                     const net::Cancelled& cancelled);

}  // namespace joust::wire
