// The flaws of a reply that take no judge to see.
#pragma once

#include <cstdint>
#include <vector>

#include <span>
#include "arena/battle.h"
#include "control/trial/trial.h"

namespace joust::control {

// Their numbers are stored, so a new one goes last.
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

// A set of flaws as it is stored, with a bit for each.
uint32_t BitsOf(std::span<const Flaw> flaws);
std::vector<Flaw> FlawsIn(uint32_t bits);

// Sets what is known of a battle without its texts: its character, its depth and the flaws of its
// replies, beside any that they have already. `whole` is its conversation.
void CheckBattle(const model::Conversation& whole, arena::Battle& battle);

}  // namespace joust::control
