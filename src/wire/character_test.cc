#include "wire/character.h"

#include <nlohmann/json.hpp>

#include "support/testing.h"

namespace joust::wire {
namespace {

using testing::AnyOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Result<Character> CharacterIn(std::string_view bytes) {
  return ParseCharacter(bytes, {.file_name = "f", .user_name = "Ann"});
}

std::string CardFixture(const std::string& name) { return Must(ReadFile(Fixture("cards") / name)); }

std::string FilledText(const std::string& text, const std::string& name = "Pip") {
  return Must(CharacterIn(DumpJson({{"name", name}, {"description", text}}))).memory;
}

// Pillow wrote the images.
TEST(CharacterCard, EveryVersionAndContainerGivesTheSameCharacter) {
  for (const char* file : {"v1.json", "v2.json", "v3.json", "v1.png", "v2.png", "v3.png",
                           "v2-ztxt.png", "v2-itxt.png", "pygmalion.json", "webui.yaml"}) {
    SCOPED_TRACE(file);
    const Character pip = Must(CharacterIn(CardFixture(file)));
    EXPECT_EQ(pip.name, "Pip");
    EXPECT_EQ(pip.memory, "Pip runs a café, and likes Ann.");
    EXPECT_EQ(pip.prompt, "A kitchen.\nAnn: Tea?\nPip: Always.\n\nAnn: Bye.");
    EXPECT_EQ(pip.greeting, "Hello, Ann!\nSit down.");
    EXPECT_THAT(pip.warnings, IsEmpty());
  }
}

TEST(CharacterCard, EachFieldIsUsedOrNamed) {
  const Character pip = Must(CharacterIn(R"({"spec": "chara_card_v2", "name": "Stale", "data": {
      "name": "Pip", "description": "A cook at {{time}}.", "personality": "brisk", "first_mes": "",
      "system_prompt": "{{original}}Be {{char}}.", "post_history_instructions": "Be brief.",
      "alternate_greetings": ["Hi."], "character_book": {"entries": [{"content": "Salt."}]},
      "group_only_greetings": [], "creator_notes": "Mine.",
      "extensions": {"depth_prompt": {"prompt": "Rain.", "depth": 4}, "world": ""}}})"));
  EXPECT_EQ(pip.memory, "Be Pip.\nA cook at {{time}}.\nPip's personality: brisk");
  EXPECT_THAT(
      pip.warnings,
      ElementsAre("These fields of f are not used: alternate_greetings, character_book (the "
                  "lorebook), extensions.depth_prompt, post_history_instructions.",
                  "These macros of f are not known, and stay as text: {{time}}."));
}

TEST(CharacterCard, ChaiversesFieldsWinAndOthersStandInForThem) {
  const Character both =
      Must(CharacterIn("bot_label: Pip\nmemory: 'A cook. '\ndescription: A blurb.\nfirst_message: "
                       "Hi\ngreeting: Yo"));
  EXPECT_EQ(both.memory, "A cook. ");
  EXPECT_EQ(both.greeting, "Hi");
  EXPECT_THAT(both.warnings, ElementsAre(HasSubstr("not used: description, greeting.")));
  const Character other = Must(CharacterIn("bot_label: Pip\ndescription: Cook #1\ngreeting: Yo"));
  EXPECT_EQ(other.memory, "Cook");
  EXPECT_EQ(other.greeting, "Yo");
  EXPECT_THAT(other.warnings, ElementsAre(HasSubstr("line 2, description is cut short")));
}

TEST(CharacterCard, MacrosFollowTheSpecifications) {
  EXPECT_EQ(FilledText("{{CHAR}} <bot> {{ user }} <USER> {{{char}}}"), "Pip Pip Ann Ann {Pip}");
  EXPECT_EQ(FilledText("a{{// {{char}}: no}}{{comment: no}}{{hidden_key:no}}b"), "ab");
  EXPECT_EQ(FilledText("{{reverse:café}} {{roll:d1}} {{pick:a\\,b}}"), "éfac 1 a,b");
  EXPECT_THAT(FilledText("{{random:{{user}}, b}}"), AnyOf("Ann", "b"));
  EXPECT_THAT(FilledText("{{random::a,b::c}}"), AnyOf("a,b", "c"));
  EXPECT_EQ(FilledText("}} {{ {{char}}"), "}} {{ Pip");
  EXPECT_EQ(FilledText("{{char}}", "{{user}}<USER>"), "{{user}}<USER>");
}

TEST(CharacterCard, AFaultyFileGetsItsCause) {
  const std::string png = CardFixture("v2.png");
  const size_t inside_card = png.find("chara") + 40;
  std::string damaged = png;
  damaged[inside_card] ^= 1;
  EXPECT_TRUE(Fails(CharacterIn(damaged), Code::kCorrupt, "damaged chara chunk"));
  EXPECT_TRUE(Fails(CharacterIn(png.substr(0, inside_card)), Code::kCorrupt, "cut short"));
  EXPECT_TRUE(Fails(CharacterIn(CardFixture("none.png")), Code::kInvalid, "without a character"));
  EXPECT_TRUE(Fails(CharacterIn("PK\x03\x04"), Code::kUnsupported, "as PNG or JSON"));
  EXPECT_TRUE(Fails(CharacterIn(R"({"entries": {}})"), Code::kInvalid, "has no name"));
  EXPECT_TRUE(Fails(CharacterIn(R"({"name": "Pip", "description": ["a"]})"), Code::kInvalid,
                    "In f, description must be text"));
  EXPECT_TRUE(Fails(ParseCharacter("name: Pip", {.file_name = "f", .syntax = CardSyntax::kJson}),
                    Code::kInvalid, "JSON"));
}

TEST(CharacterCard, ReadsBackFromChaiversesFields) {
  const Character pip{.name = "Pip", .memory = "A cook.", .prompt = "An inn.", .greeting = "Hi!"};
  const Character read = Must(CharacterIn(DumpJson(ToChaiverseJson(pip))));
  EXPECT_EQ(std::tie(read.name, read.memory, read.prompt, read.greeting),
            std::tie(pip.name, pip.memory, pip.prompt, pip.greeting));
  EXPECT_TRUE(read.warnings.empty());
}

TEST(CharacterCard, ItsLimitsHoldForWhatIsSmallUntilItIsExpanded) {
  EXPECT_TRUE(Fails(CharacterIn(CardFixture("huge.png")), Code::kUnsupported, "more than 6"));
  EXPECT_TRUE(
      Fails(CharacterIn(std::string(kMaxCardBytes + 1, ' ')), Code::kUnsupported, "than 4"));
  std::string macros;
  for (int i = 0; i < 5000; ++i) macros += "<bot>";
  EXPECT_TRUE(Fails(CharacterIn(DumpJson({{"name", std::string(250, 'a')}, {"memory", macros}})),
                    Code::kUnsupported, "a text has more than"));
}

}  // namespace
}  // namespace joust::wire
