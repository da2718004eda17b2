// Battles as BattleReader shows them, arranged for a page.
#pragma once

#include <string>

#include "base/json.h"

namespace joust::front::web {

// The battle with `sides`, each with its `result`, and with `chat` for trial_chat.html.
Json BattleView(Json battle);

// The same for each of a list, with only the end of each conversation and the start of each reply.
// The side of `model`, if it has one, comes first.
Json BattleListView(const Json& battles, const std::string& model);

}  // namespace joust::front::web
