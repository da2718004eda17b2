#include "engine/truncation.h"

#include "base/text.h"
#include "support/testing.h"

namespace joust {
namespace {

// A token for each byte, so that the expected prompts can be counted by eye.
Result<std::string> Fit(const Conversation& conversation, size_t budget, bool by_message = false) {
  const Formatter formatter{"{memory}|",    "{prompt}|", "B:{message};",
                            "U:{message};", "B:",        by_message};
  const FittedPrompt fitted =
      JOUST_TRY(FitPrompt(formatter, conversation, budget,
                          [](const Prompt& prompt) { return Tokens(TextOf(prompt).size()); }));
  EXPECT_EQ(fitted.tokens.size(), TextOf(fitted.prompt).size());
  EXPECT_LE(fitted.tokens.size(), budget);
  return TextOf(fitted.prompt);
}

Conversation Chat() {
  return {"mem", "scene", "Bot", "You", {{"user", "first"}, {"Bot", "second"}, {"user", "third"}}};
}

TEST(FitPrompt, LeavesWhatFitsAlone) {
  EXPECT_EQ(Must(Fit(Chat(), 37)), "mem|scene|U:first;B:second;U:third;B:");
}

TEST(FitPrompt, CutsTheOldestTextAndKeepsItsTemplate) {
  EXPECT_EQ(Must(Fit(Chat(), 35)), "mem|ene|U:first;B:second;U:third;B:");
  EXPECT_EQ(Must(Fit(Chat(), 29)), "mem||U:st;B:second;U:third;B:");
  EXPECT_EQ(Must(Fit(Chat(), 27)), "mem||B:second;U:third;B:");
  EXPECT_EQ(Must(Fit(Chat(), 21)), "mem||B:ond;U:third;B:");
}

TEST(FitPrompt, ByMessageDropsWholeMessages) {
  EXPECT_EQ(Must(Fit(Chat(), 35, true)), "mem||U:first;B:second;U:third;B:");
  EXPECT_EQ(Must(Fit(Chat(), 31, true)), "mem||B:second;U:third;B:");
  EXPECT_EQ(Must(Fit(Chat(), 23, true)), "mem||U:third;B:");
}

TEST(FitPrompt, ByMessageStillKeepsTheEndOfANewestMessageThatIsTooLong) {
  Conversation chat = Chat();
  chat.history.back().text = std::string(5000, 'x') + "end";
  EXPECT_EQ(Must(Fit(chat, 15, true)), "mem||U:xxend;B:");
}

TEST(FitPrompt, ALongMemoryMakesRoomForTheNewestMessage) {
  Conversation chat = Chat();
  chat.memory = "abcdefghijklmnopqrstuvwxyz";
  EXPECT_EQ(Must(Fit(chat, 30)), "abcdefghijklmnopqr||U:third;B:");
  chat.history.back().text = "12345678901234567890";
  EXPECT_EQ(Must(Fit(chat, 20)), "abcdef||U:4567890;B:");
}

TEST(FitPrompt, NeverCutsACharacter) {
  const Conversation chat{"ééééééééé", "", "Bot", "You", {{"user", "東京東京東京東京"}}};
  for (size_t budget = 14; budget < 50; ++budget) {
    const std::string prompt = Must(Fit(chat, budget));
    EXPECT_EQ(RepairUtf8(prompt), prompt);
    EXPECT_TRUE(prompt.ends_with("京;B:"));
  }
}

TEST(FitPrompt, SaysWhenTheTemplatesAloneAreTooLong) {
  EXPECT_TRUE(Fails(Fit(Chat(), 3), Code::kInvalid, "raise max_input_tokens"));
  EXPECT_TRUE(Fails(Fit(Chat(), 7), Code::kInvalid, "no room for a message"));
}

}  // namespace
}  // namespace joust
