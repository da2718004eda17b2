#include "front/cli/follow.h"

#include <nlohmann/json.hpp>

#include "base/clock.h"
#include "front/cli/terminal.h"
#include "wire/field_json.h"

namespace joust::front {

Result<Json> Patiently(const std::function<Result<Json>()>& ask, const std::stop_token& stop) {
  constexpr Seconds kPatience{60};
  for (const Stopwatch waited;;) {
    Result<Json> answer = ask();
    if (answer || !answer.error().transient() || waited.Elapsed() > kPatience ||
        !SleepFor(Seconds(1), stop)) {
      return answer;
    }
  }
}

std::string FormatLogEntry(const Json& entry) {
  const std::string level = StringOr(entry, "level");
  return fmt::format("{}{}", level == "INFO" ? "" : level + ": ", StringOr(entry, "entry"));
}

Result<std::vector<Json>> Follow(const wire::ApiClient& client, const std::vector<std::string>& ids,
                                 const std::stop_token& stop, Until until) {
  ProgressDisplay display;
  std::vector<Json> records(ids.size());
  while (true) {
    std::vector<Progress> bars;
    for (size_t i = 0; i < ids.size(); ++i) {
      const size_t shown = Member(records[i], "logs").size();
      records[i] = JOUST_TRY(Patiently([&] { return client.Record(ids[i]); }, stop));
      const std::string label = ids.size() > 1 ? StringOr(records[i], "display_name") + ": " : "";
      const Json& logs = Member(records[i], "logs");
      for (size_t line = shown; line < logs.size(); ++line) {
        display.Note(label + FormatLogEntry(logs[line]));
      }
      const Json& evaluation = Member(records[i], "evaluation");
      const bool evaluating = until == Until::kEvaluated && !evaluation.is_null();
      if (!evaluating && StringOr(records[i], "status") != "pending") continue;
      Progress& bar = bars.emplace_back(
          wire::FromJson<Progress>(Member(evaluating ? evaluation : records[i], "progress")));
      bar.activity = label + (bar.activity.empty() ? "Waiting for its turn" : bar.activity);
    }
    if (bars.empty()) return records;
    display.Show(bars);
    if (!SleepFor(Seconds(0.25), stop)) return Fail(Code::kCancelled, "Interrupted.");
  }
}

}  // namespace joust::front
