#include "control/service/generation_queue.h"

#include "support/testing.h"

namespace joust::control {
namespace {

TEST(GenerationQueue, TakesAllOfARequestsPlacesOrNone) {
  GenerationQueue queue(3);
  GenerationQueue::Ticket battle = Must(queue.Enter({}, 2));
  EXPECT_TRUE(Fails(queue.Enter({}, 2), Code::kBusy, "Try again"));
  const GenerationQueue::Ticket chat = Must(queue.Enter({}, 1));
  EXPECT_TRUE(Fails(queue.Enter({}, 1), Code::kBusy, "3 of 3"));
  battle.reset();
  EXPECT_THAT(queue.state(), testing::FieldsAre(1, 3, 2));
}

TEST(GenerationQueue, ABoundOfOneAllowsABattle) {
  GenerationQueue queue(1);
  const GenerationQueue::Ticket battle = Must(queue.Enter({}, 2));
  EXPECT_TRUE(Fails(queue.Enter({}, 1), Code::kBusy));
}

model::Caller Shop() { return {model::CallerKind::kApplication, "shop"}; }
model::Caller Game() { return {model::CallerKind::kApplication, "game"}; }
model::Caller Eve() { return {model::CallerKind::kDeveloper, "eve"}; }
model::Caller Guest() { return {model::CallerKind::kVisitor, "guest"}; }

// Until it is refused.
std::vector<GenerationQueue::Ticket> TakeAll(GenerationQueue& queue, const model::Caller& caller) {
  std::vector<GenerationQueue::Ticket> tickets;
  while (auto ticket = queue.Enter(caller, 1)) tickets.push_back(*std::move(ticket));
  return tickets;
}

TEST(GenerationQueue, AVisitorGetsAQuarterAndADeveloperHalf) {
  GenerationQueue queue(16);
  EXPECT_EQ(TakeAll(queue, Guest()).size(), 4);
  EXPECT_EQ(TakeAll(queue, Eve()).size(), 8);
  EXPECT_EQ(TakeAll(queue, Shop()).size(), 16);
}

TEST(GenerationQueue, AnApplicationDisplacesTheNewestOfWhoeverHoldsTheMost) {
  GenerationQueue queue(8);
  const auto guests = TakeAll(queue, Guest());
  const auto eves = TakeAll(queue, Eve());
  const GenerationQueue::Ticket battle = Must(queue.Enter(Shop(), 3));
  EXPECT_TRUE(eves.back()->is_displaced);
  EXPECT_FALSE(eves.front()->is_displaced || guests.back()->is_displaced);
  const auto rest = TakeAll(queue, Shop());
  EXPECT_EQ(rest.size(), 5);
  EXPECT_TRUE(Fails(queue.Enter(Guest(), 1), Code::kBusy, "8 of 8"));
}

TEST(GenerationQueue, TwoApplicationsEndUpWithHalfEachAndKeepTheStreamsThatHaveBegun) {
  GenerationQueue queue(8);
  auto shops = TakeAll(queue, Shop());
  shops.back()->has_begun = true;
  const auto games = TakeAll(queue, Game());
  EXPECT_EQ(games.size(), 4);
  EXPECT_FALSE(shops.back()->is_displaced);
  EXPECT_TRUE(TakeAll(queue, Shop()).empty());
  shops.clear();
  EXPECT_EQ(queue.state().length, 4);
}

}  // namespace
}  // namespace joust::control
