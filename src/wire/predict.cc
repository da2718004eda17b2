#include "wire/predict.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "wire/chat.h"
#include "wire/field_json.h"
#include "wire/field_text.h"
#include "wire/settings.h"
#include "wire/worker_call.h"

namespace joust::wire {

std::vector<Prediction::Candidate> Prediction::Ranked() const {
  std::vector<Candidate> ranked = candidates;
  std::ranges::stable_sort(ranked, std::greater(), [](const Candidate& candidate) {
    return std::tuple(!candidate.text.empty(), !candidate.is_echo, candidate.reward);
  });
  return ranked;
}

void Prediction::SetScores(Scores scores) {
  reward_input = std::move(scores.reward_input);
  for (size_t i = 0; i < candidates.size(); ++i) candidates[i].reward = scores.rewards[i];
  replies_to_score.clear();
  model_output = Ranked().front().text;
}

Result<PredictRequest> ParsePredictRequest(const Json& body) {
  Fields fields(body);
  PredictRequest request{.conversation = ReadConversation(fields),
                         .formatter = ReadFormatter(fields.Child("formatter")),
                         .reward_formatter = ReadFormatter(fields.Child("reward_formatter"))};
  fields.ReadField({"generation_params"}, request.generation);
  fields.ReadSeed(request.seed);
  fields.Read("ignore_eos", request.ignore_eos);
  fields.Read("background", request.background);
  fields.Read("cache_prompt", request.cache_prompt);
  fields.Read("pick_longest", request.pick_longest);
  fields.Read("adapter", request.adapter);
  fields.Read("scored_elsewhere", request.scored_elsewhere);
  fields.ReadField({"caller"}, request.caller);
  fields.RejectUnread();
  JOUST_TRY(fields.Check());
  return request;
}

Json ToJson(const PredictRequest& request) { return ToJson<PredictRequest>(request); }

Json ToJson(const Prediction& prediction) { return ToJson<Prediction>(prediction); }

Result<Prediction> Predict(const Endpoint& worker, const PredictRequest& request, Seconds timeout,
                           const net::Cancelled& cancelled, const TextSink& sink) {
  const WorkerCall call{worker, sink ? "/v1/models/model:stream" : "/v1/models/model:predict",
                        timeout, cancelled};
  std::string body = DumpFields(request);
  if (!sink) return call.Post(std::move(body)).transform(FromJson<Prediction>);
  Prediction prediction;
  JOUST_TRY(call.Stream(std::move(body), [&](const Json& event) {
    if (event.contains("text")) sink(StringOr(event, "text"));
    if (event.contains("prediction"))
      prediction = FromJson<Prediction>(Member(event, "prediction"));
  }));
  return prediction;
}

}  // namespace joust::wire
