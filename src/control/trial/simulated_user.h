// A model that plays the user, so that a conversation can go on for several turns.
#pragma once

#include <string>

#include "model/settings.h"

namespace joust::control {

inline constexpr const char* kWhenUserIsSilent = "Go on.";

model::Settings SettingsOfSimulatedUser(const std::string& source);

// The conversation with its sides exchanged, so that a reply to it is the user's next message.
model::Conversation FromUsersSide(const model::Conversation& conversation);

}  // namespace joust::control
