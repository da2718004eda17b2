#include "control/trial/simulated_user.h"

#include "base/text.h"

namespace joust::control {

model::Settings SettingsOfSimulatedUser(const std::string& source) {
  model::Settings settings{.model_repo = source,
                           .reward_model = std::string(model::kNoReward),
                           .generation = {.sampling = {.temperature = 0.8}, .best_of = 1},
                           .auto_formatter = true};
  // The default would tell a host to play a character. The memory says all that there is to say.
  if (settings.is_hosted()) settings.formatter.memory_template = "{memory}";
  return settings;
}

model::Conversation FromUsersSide(const model::Conversation& conversation) {
  constexpr size_t kBytesAboutBot = 600;
  const bool has_name =
      conversation.user_name != model::Conversation().user_name && conversation.user_name != "user";
  model::Conversation turned{.bot_name = has_name ? conversation.user_name : "Person",
                             .user_name = conversation.bot_name};
  turned.memory = fmt::format(
      "You are {0}, a person who is chatting with {1}. Write your next message to {1}, in one or "
      "two sentences and in the style of your earlier ones. You are not an assistant.",
      turned.bot_name, turned.user_name);
  if (const std::string_view about = Trim(conversation.memory); !about.empty()) {
    turned.memory +=
        fmt::format("\n{} was told: \"{}\"", turned.user_name, Head(about, kBytesAboutBot));
  }
  for (const model::Message& message : conversation.history) {
    if (message.is_system) continue;
    const bool is_own = !conversation.IsFromBot(message);
    // Many chat templates want the other side to speak first.
    if (is_own && turned.history.empty()) turned.history.push_back({"user", "Hello."});
    turned.history.push_back({is_own ? turned.bot_name : "user", message.text});
  }
  return turned;
}

}  // namespace joust::control
