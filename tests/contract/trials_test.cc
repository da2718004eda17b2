// What every TrialStore and TrialTextStore must do.

#include "contract/databases.h"

namespace joust::control {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using TrialContract = StoreTest;

TEST_P(TrialContract, KeepsTheFirstOfEachRowAndFindsItFromAnotherTrial) {
  AddTrial("t", std::string("a\0'é", 5));
  TrialTextStore& texts = store->trial_texts();
  Must(texts.AddMessage("t", {.key = "other", .text = "Written again."}));
  Must(texts.AddMessage("t", {.contender = 1, .error = "It failed."}));
  Must(texts.AddVerdict("t", {.b = 1, .key = "case", .comparison = {9, 9}}));

  const AnsweredConversation read = Must(texts.Read("t", 0, {}));
  EXPECT_THAT(read.Answers(), ElementsAre(testing::Pair(0, ElementsAre(std::string("a\0'é", 5)))));
  EXPECT_EQ(read.seed, 5);
  EXPECT_EQ(Must(texts.Read("t", 0, 1)).messages.size(), 1);
  EXPECT_FALSE(Must(texts.FindMessage("other")));
  TrialMessage message = Must(Must(texts.FindMessage("key-t")));
  message.guard_key = "guarded";
  message.unsafe = 0.25;
  Must(texts.SaveModeration("t", message));
  EXPECT_EQ(Must(Must(texts.FindModerated("guarded"))).unsafe, 0.25);
  EXPECT_EQ(Must(texts.FindVerdicts("case")).at(0).comparison.log_odds(), 0.125);
}

TEST_P(TrialContract, APartKeepsItsSecretUntilItIsDoneAndItsModelForADay) {
  AddTrial("t");
  TrialPart part = Must(store->trials().UnfinishedParts()).at(0);
  part.model.findings.weights.model = "m.gguf";
  Must(store->trials().SavePart(part));
  EXPECT_EQ(Must(store->trials().Parts("t")).at(0).model.hub_token, "hf_trial");

  Must(store->trials().End("t", TrialState::kCancelled, Now()));
  EXPECT_EQ(Must(store->trials().Parts("t")).at(0).model.hub_token, "");
  EXPECT_THAT(Must(store->trials().UnfinishedParts()), IsEmpty());
  EXPECT_THAT(Must(store->ArtifactsInUse()), ElementsAre("m.gguf"));
  Must(store->trials().End("t", TrialState::kCancelled,
                           Now() - kTrialArtifactsKept - std::chrono::hours(1)));
  EXPECT_THAT(Must(store->ArtifactsInUse()), IsEmpty());
}

TEST_P(TrialContract, ItsVotesAddToNoTallyAndGoWithIt) {
  AddTrial("t");
  AddTrial("kept");
  Must(store->votes().Cast("battle-t", {{"bob"}, arena::Verdict::kB, "Too long."}));
  EXPECT_THAT(Tallies(*store), IsEmpty());
  EXPECT_THAT(Must(store->votes().VotesAfter(kPerson, 0)).items, IsEmpty());
  EXPECT_EQ(store->voters().Exclude({"bob", At(9), "root"}), 1);
  const TrialBattle battle = Must(store->trial_texts().Battles("t")).at(0);
  EXPECT_EQ(battle.verdict, arena::Verdict::kB);
  EXPECT_EQ(battle.note, "Too long.");
  EXPECT_TRUE(battle.is_excluded());

  Must(store->trials().Remove("t"));
  EXPECT_TRUE(Fails(store->trials().GetByInvite("invite-t"), Code::kNotFound));
  EXPECT_FALSE(Must(store->trial_texts().FindMessage("key-t")));
  EXPECT_THAT(Must(store->votes().DealtTo({"bob"})),
              ElementsAre(DealtBattle{"battle-kept", At(8)}));
  EXPECT_EQ(Must(store->trials().List("ann")).size(), 1);
  EXPECT_THAT(Must(store->trials().List("bob")), IsEmpty());
}

TEST_P(TrialContract, StoredChatsAreThoseOfTheOwnersKeys) {
  const std::string a = Add();
  AddBattle("battle", a, a);
  Must(store->replies().Add({"reply", At(0), "shop", "", "chat", a}));
  const auto count = [&](const std::optional<std::string>& owner) {
    int chats = 0;
    Must(store->trial_texts().ReadStoredChats(owner, 10,
                                              [&](const TrialConversation&) { ++chats; }));
    return chats;
  };
  EXPECT_EQ(count(std::nullopt), 2);
  EXPECT_EQ(count("shop"), 1);
  EXPECT_EQ(count("ann"), 0);
}

TEST_P(TrialContract, ARunnerMayClaimTheJobsOfOneTrialAlone) {
  for (const char* subject : {"t1/0/0", "t2/0/0"}) {
    Must(store->jobs().Enqueue(JobKind::kTrial, subject, "ann", At(0)));
  }
  EXPECT_EQ(
      Must(Must(store->jobs().Claim(JobKind::kTrial, At(0), At(9), "t2/", INT64_MAX))).subject,
      "t2/0/0");
  EXPECT_FALSE(Must(store->jobs().Claim(JobKind::kTrial, At(0), At(9), "t2/", INT64_MAX)));
}

INSTANTIATE_TEST_SUITE_P(Each, TrialContract, testing::ValuesIn(DatabaseKinds()), KindName);

}  // namespace
}  // namespace joust::control
