#include "control/store/battle_terms.h"

#include <algorithm>

#include "base/text.h"
#include "control/trial/language.h"

namespace joust::control {
namespace {

// Spells each kind of term once, for battles and for filters.
class TermList {
 public:
  void AddModel(std::string_view id) { Add({"model", id}); }
  void AddOwner(std::string_view name) { Add({"owner", name}); }
  void AddDeveloper(std::string_view name) { Add({"developer", name}); }
  void AddTag(std::string_view key, std::string_view value) { Add({"tag", key, value}); }
  void AddCharacter(std::string_view name) { Add({"character", name}); }
  void AddDepth(std::string_view range) { Add({"depth", range}); }

  // For these two, an empty model is any.
  void AddFlaw(Flaw flaw, std::string_view model) { Add({"flaw", kFlawNames[flaw], model}); }
  void AddOutcome(BattleOutcome outcome, std::string_view model = "") {
    const bool is_models = outcome == BattleOutcome::kWin || outcome == BattleOutcome::kLoss;
    Add({"outcome", kBattleOutcomeNames[outcome], is_models ? model : ""});
  }

  void AddWords(std::string_view text) {
    for (const std::string& word : WordsOf(ComposeUtf8(text))) Add({"word", word});
  }

  std::vector<SearchTerm> Take() && {
    std::ranges::sort(terms_);
    terms_.erase(std::ranges::unique(terms_).begin(), terms_.end());
    return std::move(terms_);
  }

 private:
  // FNV-1a, with a value that is no byte after each part.
  void Add(std::initializer_list<std::string_view> parts) {
    constexpr uint64_t kPrime = 0x100000001b3;
    uint64_t digest = 0xcbf29ce484222325;
    for (const std::string_view part : parts) {
      for (const char byte : part) digest = (digest ^ static_cast<uint8_t>(byte)) * kPrime;
      digest = (digest ^ 0x100U) * kPrime;
    }
    terms_.push_back(static_cast<SearchTerm>(digest >> 2U | uint64_t{1} << 62U));
  }

  std::vector<SearchTerm> terms_;
};

void AddTermsOfVerdict(const arena::Battle& battle, arena::Verdict verdict, TermList& terms) {
  using enum BattleOutcome;
  terms.AddOutcome(kVoted);
  terms.AddOutcome(std::array{kA, kB, kTie, kBothBad}[std::to_underlying(verdict)]);
  if (verdict != arena::Verdict::kA && verdict != arena::Verdict::kB) {
    terms.AddOutcome(kDraw);
    return;
  }
  const bool a_won = verdict == arena::Verdict::kA;
  terms.AddOutcome(a_won ? kWin : kLoss, battle.a.submission_id);
  terms.AddOutcome(a_won ? kLoss : kWin, battle.b.submission_id);
}

}  // namespace

std::vector<SearchTerm> SearchTermsOf(const StoredBattle& stored,
                                      std::span<const std::string> developers) {
  const arena::Battle& battle = stored.battle;
  TermList terms;
  terms.AddOwner(battle.owner);
  terms.AddCharacter(battle.character);
  terms.AddDepth(arena::RangeOfDepth(battle.depth));
  for (const std::string& name : developers) terms.AddDeveloper(name);
  for (const auto& [key, value] : battle.tags) terms.AddTag(key, value);
  for (const arena::Contender* side : {&battle.a, &battle.b}) {
    terms.AddModel(side->submission_id);
    terms.AddWords(side->reply);
    for (const Flaw flaw : FlawsIn(side->flaws)) {
      terms.AddFlaw(flaw, "");
      terms.AddFlaw(flaw, side->submission_id);
    }
  }
  terms.AddWords(battle.conversation.memory);
  terms.AddWords(battle.conversation.prompt);
  for (const model::Message& message : battle.conversation.history) terms.AddWords(message.text);
  for (const StoredVote& each : stored.votes) terms.AddWords(each.vote.note);

  if (const StoredVote* own = stored.own_vote()) {
    AddTermsOfVerdict(battle, own->vote.verdict, terms);
  } else {
    terms.AddOutcome(BattleOutcome::kUnvoted);
  }
  return std::move(terms).Take();
}

std::vector<SearchTerm> SearchTermsOf(const BattleFilter& filter) {
  TermList terms;
  if (!filter.model.empty()) terms.AddModel(filter.model);
  if (!filter.rival.empty()) terms.AddModel(filter.rival);
  if (!filter.owner.empty()) terms.AddOwner(filter.owner);
  if (!filter.developer.empty()) terms.AddDeveloper(filter.developer);
  if (!filter.character.empty()) terms.AddCharacter(filter.character);
  if (!filter.depth.empty()) terms.AddDepth(filter.depth);
  if (filter.flaw) terms.AddFlaw(*filter.flaw, filter.model);
  for (const BattleOutcome outcome : filter.outcomes) terms.AddOutcome(outcome, filter.model);
  for (const auto& [key, value] : filter.tags) terms.AddTag(key, value);
  terms.AddWords(filter.words);
  return std::move(terms).Take();
}

}  // namespace joust::control
