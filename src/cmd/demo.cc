#include "cmd/demo.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "front/cli/follow.h"
#include "front/cli/terminal.h"

namespace joust::cmd {
namespace {

constexpr std::string_view kOwner = "demo";
constexpr size_t kWanted = 2;

// In order of preference. The later ones stand in for any that cannot be had.
constexpr auto kModels = std::to_array<std::string_view>(
    {"HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM2-360M-Instruct",
     "distilbert/distilgpt2", "openai-community/gpt2"});

model::Settings SettingsFor(std::string_view repo) {
  model::Settings settings{
      .model_repo = std::string(repo),
      .model_name = std::string(repo.substr(repo.find('/') + 1)),
      .reward_model = std::string(model::kLongestReward),
      .generation = {.sampling = {.temperature = 0.8}, .max_input_tokens = 512}};
  if (repo.ends_with("Instruct")) {
    settings.formatter = {
        "<|im_start|>system\nYou are {bot_name}. Stay in character and answer briefly. {memory}",
        "{prompt}<|im_end|>\n", "<|im_start|>assistant\n{message}<|im_end|>\n",
        "<|im_start|>user\n{message}<|im_end|>\n", "<|im_start|>assistant\n"};
  }
  return settings;
}

// The id of a submission of `repo` that is deployed or on its way there.
Result<std::string> Enter(Server& server, const wire::ApiClient& client, std::string_view repo) {
  for (const control::Submission& earlier : JOUST_TRY(server.services().submissions.ListAll(
           {control::Status::kPending, control::Status::kDeployed, control::Status::kInactive}))) {
    if (earlier.developer != kOwner || earlier.settings.model_repo != repo) continue;
    if (earlier.status == control::Status::kInactive) JOUST_TRY(client.Act(earlier.id, "redeploy"));
    return earlier.id;
  }
  return client.Submit(wire::ToJson(SettingsFor(repo)));
}

void PrintWelcome(const std::string& url, const std::string& key) {
  const std::string text = fmt::format(
      "\nTwo models are deployed. Chat, vote and watch the leaderboard at\n\n"
      "    {0}/arena\n\n"
      "Each reply is the longest finished one of {1} candidates, as the demo has no reward "
      "model.\n\n"
      "To enter a model of your own, log in there with the key below, which is an admin's.\n"
      "Or run this in another terminal:\n\n"
      "    JOUST_URL={2} JOUST_KEY={3} {4} submit OWNER/MODEL --wait\n\n"
      "Ctrl-C stops the demo. Its models and votes are kept for next time.",
      url, model::GenerationParams().best_of, ShellWord(url), key,
      ShellWord(SiblingProgram("joust").string()));
  for (const std::string_view line : Split(text, '\n')) front::PrintLine(line);
}

}  // namespace

Result<> StageDemo(Server& server, const std::stop_token& stop) {
  const std::string key =
      JOUST_TRY(server.services().keys.Create({std::string(kOwner), control::Role::kAdmin}));
  const wire::ApiClient client(server.url(), key);
  size_t deployed = 0;
  for (size_t next = 0; deployed < kWanted && next < kModels.size();) {
    std::vector<std::string> ids;
    for (; deployed + ids.size() < kWanted && next < kModels.size(); ++next) {
      ids.push_back(JOUST_TRY(Enter(server, client, kModels[next])));
    }
    for (const Json& record : JOUST_TRY(front::Follow(client, ids, stop))) {
      if (StringOr(record, "status") == "deployed") ++deployed;
    }
  }
  if (deployed < kWanted) {
    return Fail(
        Code::kUnavailable,
        "The demo could not deploy two models. The lines above give the cause and the remedy.");
  }
  PrintWelcome(server.url(), key);
  return {};
}

}  // namespace joust::cmd
