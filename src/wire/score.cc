#include "wire/score.h"

#include <nlohmann/json.hpp>

#include "wire/field_json.h"
#include "wire/fields.h"
#include "wire/worker_call.h"

namespace joust::wire {

Result<ScoreRequest> ParseScoreRequest(const Json& body) {
  Fields fields(body);
  ScoreRequest request;
  fields.Read("replies", request.replies);
  if (request.replies.empty() || request.replies.size() > model::kMaxCandidates) {
    fields.Expected("replies", fmt::format("a list of 1 to {} texts", model::kMaxCandidates));
  }
  JOUST_TRY(fields.Check());
  Json chat = body;
  chat.erase("replies");
  request.chat = JOUST_TRY(ParsePredictRequest(chat));
  return request;
}

Json ToJson(const Scores& scores) { return ToJson<Scores>(scores); }

Result<Scores> Score(const Endpoint& worker, const ScoreRequest& request, Seconds timeout,
                     const net::Cancelled& cancelled) {
  Json body = ToJson(request.chat);
  body["replies"] = request.replies;
  const WorkerCall call{worker, "/v1/models/reward:score", timeout, cancelled};
  auto scores = FromJson<Scores>(JOUST_TRY(call.Post(DumpJson(body))));
  if (scores.rewards.size() == request.replies.size()) return scores;
  return Fail(Code::kUnavailable,
              "The reward model's worker gave no scores. Try again in a moment.");
}

}  // namespace joust::wire
