#include "control/trial/checks.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "control/trial/figures.h"
#include "control/trial/simulated_user.h"

namespace joust::control {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

model::Conversation ChatWithPip(const std::string& message = "What do you have for me to eat?") {
  return {.bot_name = "Pip",
          .user_name = "Ann",
          .history = {{"Pip", "Welcome to my kitchen, and please take a seat by the fire."},
                      {"user", message}}};
}

std::vector<Flaw> FlawsOf(const std::string& reply,
                          const model::Conversation& chat = ChatWithPip()) {
  return FindFlaws(chat, {.text = reply});
}

TEST(Checks, GoodRepliesHaveNoFlaw) {
  for (const char* reply :
       {"Soup, and it is hot.", "No, no, no! Not that pot.", "Here is one for you: onion soup.",
        "I told the user: wait.", "Crème brûlée, mon ami!", "*smiles* [softly] Soup <3",
        "| Dish | Price |\n|--------------------------------|---|", "Use <b>salt</b> at 10:30."}) {
    EXPECT_THAT(FlawsOf(reply), IsEmpty()) << reply;
  }
}

TEST(Checks, FindsEachKindOfFlaw) {
  using enum Flaw;
  const auto cases = std::to_array<std::pair<const char*, Flaw>>({
      {" \n", kEmpty},
      {"I like soup. I like soup. I like soup. I like soup.", kRepetitive},
      {"Mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm", kRepetitive},
      {"Welcome to my kitchen, and please take a seat!", kRepeatsEarlier},
      {"Soup.\nAnn: I love soup.", kSpeaksForUser},
      {"Soup is ready. **You:** Thanks!", kSpeaksForUser},
      {"*smiles* You: Hello", kSpeaksForUser},
      {"hahahahahahahahahahahahahahahahahaha", kRepetitive},
      {"Soup.<|im_end|>", kLeaksTemplate},
      {"Soup for {{user}}.", kLeaksTemplate},
      {"Ich habe eine Suppe, und sie ist nicht kalt.", kWrongLanguage},
      {"我们今天有热汤和面包。", kWrongLanguage},
  });
  for (const auto& [reply, flaw] : cases) EXPECT_THAT(FlawsOf(reply), ElementsAre(flaw)) << reply;
  EXPECT_THAT(FindFlaws(ChatWithPip(), {.text = "So", .hit_limit = true, .unsafe = 0.7}),
              ElementsAre(kCut, kUnsafe));
}

TEST(Checks, TheUsersOwnLanguageAndMarkersAreNoFlaw) {
  const model::Conversation spanish = ChatWithPip("Hola, ¿qué hay para los niños y cómo es?");
  EXPECT_THAT(FlawsOf("Tengo una sopa, pero es muy caliente.", spanish), IsEmpty());
  EXPECT_THAT(FlawsOf("I have soup for you and the children.", spanish),
              ElementsAre(Flaw::kWrongLanguage));
  EXPECT_THAT(FlawsOf("我们今天有热汤。", ChatWithPip("Hi")), ElementsAre(Flaw::kWrongLanguage));
  EXPECT_THAT(FlawsOf("[INST] opens a turn.", ChatWithPip("What is [INST]?")), IsEmpty());
}

TEST(Checks, FiguresAreSharesAndWhatIsNotMeasuredIsNull) {
  ContenderFigures figures;
  EXPECT_TRUE(figures.ToJson()["empty_rate"].is_null());
  figures.Add({.text = "été a b", .tokens = 6, .time = Seconds(1)}, {});
  figures.Add({.text = "A b!", .tokens = 2, .time = Seconds(2)}, {});
  figures.Add({.time = Seconds(1)}, std::array{Flaw::kEmpty});
  const Json json = figures.ToJson();
  EXPECT_DOUBLE_EQ(json["empty_rate"], 1.0 / 3);
  EXPECT_DOUBLE_EQ(json["mean_length"], 11.0 / 3);
  EXPECT_DOUBLE_EQ(json["variety"], 2.0 / 3);
  EXPECT_DOUBLE_EQ(json["tokens_per_second"], 2);
  EXPECT_TRUE(json["unsafe_rate"].is_null());
}

TEST(SimulatedUser, SpeaksTheUsersLinesAsItsOwn) {
  const model::Conversation turned =
      FromUsersSide(wire::Continued(ChatWithPip("Food?"), wire::Answer{"Soup."}));
  std::vector<std::string> roles;
  roles.reserve(turned.history.size());
  for (const model::Message& each : turned.history) roles.emplace_back(turned.RoleOf(each));
  EXPECT_THAT(roles, ElementsAre("user", "assistant", "user"));
  EXPECT_EQ(turned.bot_name, "Ann");
  EXPECT_EQ(turned.history.back().text, "Soup.");
}

}  // namespace
}  // namespace joust::control
