#include "wire/worker_call.h"

#include <nlohmann/json.hpp>

#include "wire/envelope.h"
#include "wire/events.h"

namespace joust::wire {
namespace {

constexpr std::string_view kModelWorker = "The model's worker";
constexpr std::string_view kTryAgain = "Try again in a moment.";

Result<Json> SendToWorker(const WorkerCall& call, std::string body,
                          decltype(net::Call::sink) sink) {
  net::Call request{.url = call.worker.url + std::string(call.route),
                    .json = std::move(body),
                    .bearer = call.worker.token,
                    .timeout = call.timeout,
                    .cancelled = call.cancelled,
                    .reuses_connection = true};
  request.sink = std::move(sink);
  Result<Json> answer = CallJson(request, kModelWorker, kTryAgain);
  if (answer || answer.error().code != Code::kTimeout) return answer;
  return Fail(Code::kTimeout,
              "The model gave no reply within {:.3g} s. Lower best_of or the token limits, or ask "
              "the operator for a longer timeout.",
              call.timeout.count());
}

}  // namespace

Result<Json> WorkerCall::Post(std::string body) const {
  return SendToWorker(*this, std::move(body), nullptr);
}

Result<> WorkerCall::Stream(std::string body, const std::function<void(Json event)>& hear) const {
  EventReader reader;
  Result<> outcome = Fail(Code::kUnavailable, "{} broke off. {}", kModelWorker, kTryAgain);
  const auto read = [&](int /*status*/, std::string_view bytes) -> Result<> {
    for (const std::string& data : reader.Read(bytes)) {
      if (data == kLastEvent) {
        outcome = {};
        continue;
      }
      Json event = JOUST_TRY(ParseJson(data, "An event"));
      if (const Json& error = Member(event, "error"); !error.is_null()) {
        outcome = Fail(
            {.code = CodeNamed(StringOr(error, "type")), .subject = StringOr(event, "subject")},
            "{}", StringOr(error, "message"));
      } else {
        hear(std::move(event));
      }
    }
    return {};
  };
  JOUST_TRY(SendToWorker(*this, std::move(body), read));
  return outcome;
}

}  // namespace joust::wire
