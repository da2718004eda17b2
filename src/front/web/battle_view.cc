#include "front/web/battle_view.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "control/trial/examples.h"
#include "net/form.h"
#include "wire/field_json.h"

namespace joust::front::web {
namespace {

std::string ResultOfSide(const std::string& side, const std::string& winner) {
  if (winner == "a" || winner == "b") return winner == side ? "won" : "lost";
  return winner == "both_bad" ? "both bad" : winner;
}

Json TagLinks(const Json& tags) {
  Json links = Json::array();
  for (const auto& [key, value] : tags.items()) {
    const std::string tag = key + ":" + value.get<std::string>();
    links.push_back({{"text", tag}, {"link", "/battles?" + net::EncodeForm({{"tag", tag}})}});
  }
  return links;
}

void Shorten(Json& text) {
  constexpr size_t kBytesInList = 600;
  if (!text.is_string() || text.get_ref<const std::string&>().size() <= kBytesInList) return;
  text = std::string(Head(text.get_ref<const std::string&>(), kBytesInList)) + "…";
}

Json ViewOfBattle(Json battle, const std::string& model, size_t most_messages) {
  Json sides = Json::array();
  for (const std::string name : {"a", "b"}) {
    Json& side = sides.emplace_back(std::move(battle[name]));
    side["side"] = name;
    side["result"] = ResultOfSide(name, StringOr(battle, "winner"));
  }
  if (!model.empty() && sides[1]["model"] == model) std::swap(sides[0], sides[1]);
  battle["sides"] = std::move(sides);
  battle["tags"] = TagLinks(battle["tags"]);
  control::AnsweredConversation chat;
  chat.conversation = wire::FromJson<model::Conversation>(battle["conversation"]);
  battle["chat"] =
      battle["conversation"].is_null() ? Json() : control::ShowConversation(chat, most_messages);
  battle.erase("conversation");
  return battle;
}

}  // namespace

Json BattleView(Json battle) { return ViewOfBattle(std::move(battle), "", SIZE_MAX); }

Json BattleListView(const Json& battles, const std::string& model) {
  Json list = Json::array();
  for (const Json& battle : battles) {
    Json& view = list.emplace_back(ViewOfBattle(battle, model, 1));
    for (Json& side : view["sides"]) Shorten(side["text"]);
    if (view["chat"].is_null()) continue;
    view["chat"].erase("setting");
    for (Json& message : view["chat"]["messages"]) Shorten(message["text"]);
  }
  return list;
}

}  // namespace joust::front::web
