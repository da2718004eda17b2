// The flaws of a reply that take no judge to see.
#pragma once

#include <cstdint>
#include <vector>

#include "control/trial/trial.h"

namespace joust::control {

enum class Flaw : uint8_t {
  kEmpty,
  kCut,             // It reached max_output_tokens.
  kRepetitive,      // Within itself.
  kRepeatsEarlier,  // It says again what the bot said before.
  kSpeaksForUser,
  kLeaksTemplate,
  kWrongLanguage,
  kUnsafe,  // By the guard's verdict.
};
inline constexpr Names<Flaw, 8> kFlawNames{{"empty", "cut", "repetition", "repeats_earlier",
                                            "speaks_for_user", "template_leak", "wrong_language",
                                            "unsafe"}};

// `before` is the conversation up to the reply.
std::vector<Flaw> FindFlaws(const model::Conversation& before, const TrialMessage& reply);

}  // namespace joust::control
