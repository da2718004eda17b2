#include "control/deploy/kubernetes/pods.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text.h"
#include "control/deploy/kubernetes/api.h"
#include "net/address.h"
#include "wire/vllm_failure.h"
#include "wire/worker_event.h"

namespace joust::control::kubernetes {
namespace {

// "Reason: message", or as much of it as there is.
std::string Explanation(const Json& state) {
  const std::string text =
      fmt::format("{}: {}", StringOr(state, "reason"), StringOr(state, "message"));
  return Excerpt(Trim(text, ":. \n"), 400);
}

// The kubelet gives the end of a failed container's log as its message.
Error EndingOf(const std::string& container, const Json& terminated) {
  if (StringOr(terminated, "reason") == "OOMKilled") {
    return {Code::kCrashed,
            fmt::format("The container {} ran out of memory (OOMKilled). Give it more in "
                        "kubernetes_templates.",
                        container)};
  }
  const std::string log = StringOr(terminated, "message");
  if (container == "vllm") {
    wire::VllmFailure failure;
    for (const std::string_view line : Split(log, '\n')) failure.Read(line);
    return failure.AtStart(fmt::format("exited with status {}", NumberOr(terminated, "exitCode")));
  }
  std::string last_words;
  for (const std::string_view line : Split(log, '\n') | std::views::reverse) {
    const std::optional<wire::WorkerEvent> event = wire::ParseWorkerEvent(line);
    if (const Error* error = event ? std::get_if<Error>(&*event) : nullptr) return *error;
    if (!event && last_words.empty()) last_words = Trim(line);
  }
  return {Code::kCrashed,
          fmt::format("The container {} exited with status {}{}.", container,
                      NumberOr(terminated, "exitCode"),
                      last_words.empty() ? "" : ": " + Excerpt(TrimEnd(last_words, "."), 400))};
}

std::optional<Error> FailureOfContainer(const Json& status, bool settled) {
  if (BoolOr(status, "ready")) return std::nullopt;
  const std::string name = StringOr(status, "name");
  const Json& waiting = At(status, {"state", "waiting"});
  const std::string reason = StringOr(waiting, "reason");
  if (reason == "ImagePullBackOff" || reason == "InvalidImageName" ||
      reason == "ErrImageNeverPull" || reason == "CreateContainerError" ||
      (reason == "CreateContainerConfigError" && settled)) {
    return Error{Code::kUnavailable,
                 fmt::format("The container {} cannot start ({}). Check kubernetes_image and "
                             "kubernetes_templates.",
                             name, Explanation(waiting))};
  }
  // The kubelet may have restarted it already.
  const Json& ended = At(status, {"state", "terminated"});
  const Json& terminated = ended.is_null() ? At(status, {"lastState", "terminated"}) : ended;
  if (NumberOr(terminated, "exitCode") == 0) return std::nullopt;
  return EndingOf(name, terminated);
}

}  // namespace

std::optional<Error> FailureOf(const Json& pod, Time now) {
  const Json& status = Member(pod, "status");
  const bool failed = StringOr(status, "phase") == "Failed";
  if (failed && status.contains("reason")) {
    return Error{Code::kCrashed, fmt::format("The pod was ended ({}).", Explanation(status))};
  }
  // A worker's secrets are created just after it, and its first pod may be quicker.
  const bool settled =
      StringOr(Member(pod, "metadata"), "creationTimestamp") < FormatTime(After(now, Seconds(-30)));
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json& container : Member(status, list)) {
      if (auto failure = FailureOfContainer(container, settled)) return failure;
    }
  }
  if (failed) return Error{Code::kCrashed, "The pod failed, and its node gave no reason."};
  return std::nullopt;
}

std::string ObstacleOf(const Json& pod) {
  if (const Json& unplaced = ConditionOf(pod, "PodScheduled", "False"); !unplaced.is_null()) {
    return fmt::format("No node can run the pod ({}).", Explanation(unplaced));
  }
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json& container : At(pod, {"status", list})) {
      const Json& waiting = At(container, {"state", "waiting"});
      if (!waiting.contains("message")) continue;
      return fmt::format("The container {} is waiting ({}).", StringOr(container, "name"),
                         Explanation(waiting));
    }
  }
  return "";
}

std::optional<std::string> UrlOf(const Json& pod) {
  const std::string host = StringOr(Member(pod, "status"), "podIP");
  if (host.empty() || ConditionOf(pod, "Ready").is_null()) return std::nullopt;
  for (const Json& container : At(pod, {"spec", "containers"})) {
    const std::string name = StringOr(container, "name");
    const Json& ports = Member(container, "ports");
    if (ports.empty() || (name != kWorkerContainer && name != kKServeContainer)) continue;
    return net::UrlOf({host, static_cast<uint16_t>(NumberOr(ports.front(), "containerPort"))});
  }
  return std::nullopt;
}

}  // namespace joust::control::kubernetes
