// Names a judge: a model that says which of two replies is better.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "base/names.h"
#include "base/result.h"

namespace joust::model {

// In order of merit. The first that can be downloaded, and fits in memory, is used.
inline constexpr std::array<std::string_view, 2> kDefaultJudges{
    "Qwen/Qwen3-4B-Instruct-2507", "HuggingFaceTB/SmolLM2-1.7B-Instruct"};

inline constexpr size_t kMaxRubricBytes = 4000;

enum class JudgeKind : uint8_t { kNone, kChat, kReward, kTrained, kHosted };
inline constexpr Names<JudgeKind, 5> kJudgeKindNames{
    {"none", "chat", "reward", "trained", "hosted"}};

struct JudgeRef {
  JudgeKind kind = JudgeKind::kChat;
  // A repo or a folder, a trained head's name, or URL#MODEL. It is empty for the default judge.
  std::string source;

  bool reads_rubric() const { return kind == JudgeKind::kChat || kind == JudgeKind::kHosted; }
};

// Reads "default", "none", a chat model's repo or folder, "reward:REPO", "trained:NAME" or
// "URL#MODEL". It goes by the spelling alone.
JudgeRef JudgeRefOf(std::string_view text);

// Whether a model with so many `labels` is the kind of judge that it was named as.
Result<> CheckJudgeLabels(JudgeKind kind, std::string_view name, uint64_t labels);

}  // namespace joust::model
