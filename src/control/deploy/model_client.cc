#include "control/deploy/model_client.h"

#include "wire/score.h"

namespace joust::control {

template <typename T>
Result<T> ModelClient::Ask(const std::string& worker, const net::Cancelled& cancelled,
                           const bool& begun, const Call<T>& call) const {
  const wire::Endpoint endpoint =
      JOUST_TRY(deployer_.Await(worker, patience_, cancelled, affinity_));
  const Time asked = Now();
  Result<T> answer = call(endpoint);
  if (reports_silence_ && (answer || answer.error().code == Code::kTimeout)) {
    deployer_.NoteRequest(worker, asked, answer || begun);
  }
  return answer;
}

// A worker that has restarted, or a new replica, has no adapter yet.
template <typename T>
Result<T> ModelClient::AskWriter(const net::Cancelled& cancelled, const bool& begun,
                                 const Call<T>& call) const {
  constexpr int kMostUploads = 2;  // Another server may drop it again at once.
  const std::string& adapter = spec_.weights.adapter;
  return Ask<T>(spec_.name, cancelled, begun, [&](const wire::Endpoint& worker) -> Result<T> {
    for (int uploads = 0;; ++uploads) {
      Result<T> answer = call(worker);
      if (answer || adapter.empty() || answer.error().code != Code::kNotFound) return answer;
      if (uploads == kMostUploads) {
        return Fail(Code::kUnavailable,
                    "The model's worker keeps losing its adapter. Try again in a moment.");
      }
      if (const Result<> sent = deployer_.SendAdapter(worker, adapter, cancelled); !sent) {
        // A file that is damaged or gone is no fault of the request.
        const Error& error = sent.error();
        if (error.transient() || error.code == Code::kCancelled) return std::unexpected(error);
        return Fail(Code::kUnavailable, "The model's adapter cannot be loaded. {}", error.message);
      }
    }
  });
}

Result<wire::Endpoint> ModelClient::Prepare(const net::Cancelled& cancelled) const {
  wire::Endpoint worker = JOUST_TRY(deployer_.Await(spec_.name, patience_, cancelled, affinity_));
  if (const std::optional<WorkerSpec> reward = RewardWorkerOf(spec_)) {
    JOUST_TRY(deployer_.Await(reward->name, patience_, cancelled));
  }
  if (!spec_.weights.adapter.empty())
    JOUST_TRY(deployer_.SendAdapter(worker, spec_.weights.adapter, cancelled));
  return worker;
}

Result<wire::Prediction> ModelClient::Predict(wire::PredictRequest request, Seconds timeout,
                                              const net::Cancelled& cancelled,
                                              const wire::TextSink& sink) const {
  const std::optional<WorkerSpec> reward = RewardWorkerOf(spec_);
  request.adapter = spec_.weights.adapter;
  request.scored_elsewhere = reward.has_value();
  bool begun = false;
  const wire::TextSink relay = [&](std::string_view text) {
    begun = true;
    sink(text);
  };
  const Call<wire::Prediction> write = [&](const wire::Endpoint& worker) {
    return wire::Predict(worker, request, timeout, cancelled, sink ? relay : nullptr);
  };
  wire::Prediction prediction = JOUST_TRY(AskWriter(cancelled, begun, write));
  if (!reward || prediction.replies_to_score.empty()) return prediction;

  const wire::ScoreRequest replies{std::move(request), prediction.replies_to_score};
  const Call<wire::Scores> score = [&](const wire::Endpoint& worker) {
    return wire::Score(worker, replies, timeout, cancelled);
  };
  wire::Scores scores = JOUST_TRY(Ask(reward->name, cancelled, false, score));
  prediction.yielded += scores.yielded;
  prediction.SetScores(std::move(scores));
  return prediction;
}

Result<wire::CompletionUsage> ModelClient::Complete(wire::CompletionRequest request,
                                                    Seconds timeout,
                                                    const net::Cancelled& cancelled,
                                                    const wire::SendEvent& send) const {
  request.adapter = spec_.weights.adapter;  // A caller must not reach another submission's.
  bool begun = false;
  const wire::SendEvent relay = [&](const Json& chunk) {
    begun = true;
    send(chunk);
  };
  return AskWriter<wire::CompletionUsage>(cancelled, begun, [&](const wire::Endpoint& worker) {
    return wire::Complete(worker, request, timeout, cancelled, relay);
  });
}

}  // namespace joust::control
