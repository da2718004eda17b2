#include "model/judge_ref.h"

#include "base/text.h"
#include "model/model_ref.h"
#include "model/reward_head.h"
#include "model/source_kind.h"

namespace joust::model {

JudgeRef JudgeRefOf(std::string_view text) {
  constexpr std::string_view kRewardPrefix = "reward:";
  text = Trim(text);
  const std::string word = AsciiLower(text);
  if (word == "none") return {JudgeKind::kNone};
  if (word == "default") return {};
  if (const std::optional<std::string> name = TrainedName(text)) {
    return {JudgeKind::kTrained, std::string(Trim(*name))};
  }
  if (word.starts_with(kRewardPrefix)) {
    return {JudgeKind::kReward, std::string(Trim(text.substr(kRewardPrefix.size())))};
  }
  const bool hosted = KindOfSource(text) == SourceKind::kUpstream;
  return {hosted ? JudgeKind::kHosted : JudgeKind::kChat, std::string(text)};
}

Result<> CheckJudgeLabels(JudgeKind kind, std::string_view name, uint64_t labels) {
  if (kind != JudgeKind::kChat) return CheckRewardLabels(name, labels);
  if (labels == 0) return {};
  return Fail(Code::kUnsupported,
              "{} is a classifier, which cannot answer a question. To judge by its scores, write "
              "reward: before its name.",
              name);
}

}  // namespace joust::model
