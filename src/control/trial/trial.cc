#include "control/trial/trial.h"

#include <ranges>

#include "base/text.h"
#include "wire/field_json.h"
#include "wire/settings.h"

namespace joust::control {

Json StoredForm(const TrialPlan& plan) {
  Json stored = wire::ToJson(plan);
  for (auto&& [contender, json] : std::views::zip(plan.contenders, stored["contenders"])) {
    json["settings"] = wire::ToJson(contender.settings);
  }
  return stored;
}

TrialPlan PlanFrom(const Json& stored) {
  auto plan = wire::FromJson<TrialPlan>(stored);
  for (auto&& [contender, json] : std::views::zip(plan.contenders, Member(stored, "contenders"))) {
    contender.settings = wire::SettingsFrom(Member(json, "settings")).value_or(model::Settings());
  }
  return plan;
}

std::optional<wire::Answer> AnsweredConversation::TextsOf(size_t contender, size_t turns) const {
  if (!has_texts) return std::nullopt;
  wire::Answer texts;
  if (const auto written = messages.find(contender); written != messages.end()) {
    for (const TrialMessage& message : written->second | std::views::take(turns)) {
      if (message.error.empty()) texts.push_back(message.text);
    }
  }
  if (texts.size() < turns) return std::nullopt;
  return texts;
}

std::map<size_t, wire::Answer> AnsweredConversation::Answers() const {
  size_t turns = 1;
  for (const TrialMessage& message : std::views::join(std::views::values(messages))) {
    if (message.is_reply()) turns = std::max(turns, message.turn + 1);
  }
  std::map<size_t, wire::Answer> answers;
  for (const size_t contender : std::views::keys(messages)) {
    if (auto texts = TextsOf(contender, turns)) answers[contender] = *std::move(texts);
  }
  return answers;
}

size_t CharactersOfReplies(const wire::Answer& answer) {
  size_t characters = 0;
  for (const std::string& reply : answer | std::views::stride(2)) {
    characters += DecodeUtf8(Trim(reply)).size();
  }
  return characters;
}

}  // namespace joust::control
