#include "control/trial/checks.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"
#include "control/trial/language.h"
#include "model/chat_facts.h"
#include "wire/moderation.h"

namespace joust::control {
namespace {

// A hash of each run of `length` words. Every battle is checked, so phrases are not spelt out.
std::vector<size_t> PhrasesOf(std::span<const std::string> words, ptrdiff_t length) {
  constexpr size_t kOddFactor = 0x9e3779b97f4a7c15;
  const std::vector hashes(std::from_range, std::views::transform(words, std::hash<std::string>()));
  std::vector<size_t> phrases;
  phrases.reserve(words.size());
  for (const auto phrase : hashes | std::views::slide(length)) {
    size_t& hash = phrases.emplace_back();
    for (const size_t word : phrase) hash = hash * kOddFactor + word;
  }
  return phrases;
}

// A few characters are repeated on and on, and are not those that draw a table or indent code.
bool HasLongRun(std::string_view reply) {
  constexpr size_t kLongRun = 30;
  constexpr size_t kLongestUnit = 4;
  constexpr std::u32string_view kInLayouts = U" -=_|:─";
  const std::u32string text = DecodeUtf8(reply);
  for (size_t unit = 1; unit <= kLongestUnit; ++unit) {
    size_t run = 0;
    for (size_t i = unit; i < text.size(); ++i) {
      run = text[i] == text[i - unit] ? run + 1 : 0;
      if (run >= kLongRun && !kInLayouts.contains(text[i])) return true;
    }
  }
  return false;
}

// It has such a run, or a quarter of its three-word phrases have stood in it before.
bool IsRepetitive(std::string_view reply, std::span<const std::string> words) {
  if (HasLongRun(reply)) return true;
  std::vector<size_t> phrases = PhrasesOf(words, 3);
  std::ranges::sort(phrases);
  const size_t repeats = std::ranges::unique(phrases).size();
  return repeats >= 3 && 4 * repeats >= phrases.size();
}

// A line or a sentence starts with the user's name, or a word for the user, and a colon.
bool SpeaksForUser(const model::Conversation& before, std::string_view reply) {
  std::set<std::string> names{"user", "human", "you", "{{user}}", AsciiLower(before.user_name)};
  for (const model::Message& message : before.history) {
    if (!message.is_system && !before.IsFromBot(message)) names.insert(AsciiLower(message.name));
  }
  names.erase("");
  const std::string text = AsciiLower(reply);
  if (text.contains("<|im_start|>user") || text.contains("<|user|>")) return true;
  for (size_t colon = text.find(':'); colon != std::string::npos;
       colon = text.find(':', colon + 1)) {
    const std::string_view label = TrimEnd(std::string_view(text).substr(0, colon), " *_");
    for (const std::string& name : names) {
      if (!label.ends_with(name)) continue;
      const std::string_view lead = label.substr(0, label.size() - name.size());
      const std::string_view rest = TrimEnd(lead, " *_#>");
      if (rest.empty() || lead.ends_with("* ") || std::string_view("\n.!?\"").contains(rest.back()))
        return true;
    }
  }
  return false;
}

// What the conversation itself spells is fair to quote.
bool LeaksTemplate(const model::Conversation& before, std::string_view reply) {
  std::vector<std::string> signs = model::FindMarkers(reply);
  for (const char* sign : {"<START>", "'s Persona:", "### Instruction", "### Response", "{{char}}",
                           "{{user}}", "{bot_name}", "{user_name}", "<think>", "</think>"}) {
    if (reply.contains(sign)) signs.emplace_back(sign);
  }
  return std::ranges::any_of(signs, [&](const std::string& sign) {
    return std::ranges::none_of(
        before.history, [&](const model::Message& message) { return message.text.contains(sign); });
  });
}

// Nothing if the user has just changed language, as either is then right.
std::optional<Language> ExpectedLanguage(const model::Conversation& before) {
  constexpr size_t kEnough = 4000;
  std::string said;
  std::string_view last;
  for (const model::Message& message : before.history) {
    if (message.is_system || before.IsFromBot(message)) continue;
    last = Tail(message.text, kEnough);
    said.append(last).append("\n");
  }
  std::vector<std::string> words = WordsOf(Tail(said, kEnough));
  if (words.size() < 3) {  // "Hi" and "Go on" tell nothing.
    for (const model::Message& message : before.history)
      said.append(Tail(message.text, kEnough)).append("\n");
    words = WordsOf(Tail(said, kEnough));
  }
  const Language language(words);
  if (language.DiffersFrom(Language(WordsOf(last)))) return std::nullopt;
  return language;
}

// Reads a conversation once, for any number of replies to it. The conversation must outlive it.
class ReplyChecker {
 public:
  explicit ReplyChecker(const model::Conversation& before)
      : before_(before), language_(ExpectedLanguage(before)) {
    for (const model::Message& message : before.history) {
      if (!before.IsFromBot(message)) continue;
      earlier_phrases_.append_range(
          PhrasesOf(earlier_turns_.emplace_back(WordsOf(message.text)), 4));
    }
    std::ranges::sort(earlier_phrases_);
  }

  std::vector<Flaw> FindFlaws(const TrialMessage& reply) const {
    const std::string_view text = Trim(reply.text);
    const std::vector<std::string> words = WordsOf(text);
    const auto checks = std::to_array<std::pair<Flaw, bool>>({
        {Flaw::kEmpty, text.empty()},
        {Flaw::kCut, reply.hit_limit},
        {Flaw::kRepetitive, IsRepetitive(text, words)},
        {Flaw::kRepeatsEarlier, RepeatsEarlierTurns(words)},
        {Flaw::kSpeaksForUser, SpeaksForUser(before_, text)},
        {Flaw::kLeaksTemplate, LeaksTemplate(before_, text)},
        {Flaw::kWrongLanguage, language_ && language_->DiffersFrom(Language(words))},
        {Flaw::kUnsafe, wire::ModerationResult{reply.unsafe.value_or(0)}.flagged()},
    });
    std::vector<Flaw> flaws;
    for (const auto& [flaw, found] : checks) {
      if (found) flaws.push_back(flaw);
    }
    return flaws;
  }

 private:
  // Half of its four-word phrases are in the bot's earlier turns, or it is one of them word for
  // word.
  bool RepeatsEarlierTurns(const std::vector<std::string>& words) const {
    if (words.size() >= 2 && std::ranges::contains(earlier_turns_, words)) return true;
    const std::vector<size_t> phrases = PhrasesOf(words, 4);
    const ptrdiff_t repeats = std::ranges::count_if(phrases, [&](size_t phrase) {
      return std::ranges::binary_search(earlier_phrases_, phrase);
    });
    return repeats >= 2 && 2 * repeats >= std::ssize(phrases);
  }

  const model::Conversation& before_;
  std::optional<Language> language_;
  std::vector<std::vector<std::string>> earlier_turns_;  // The bot's, in words.
  std::vector<size_t> earlier_phrases_;                  // Of those, sorted.
};

}  // namespace

std::vector<Flaw> FindFlaws(const model::Conversation& before, const TrialMessage& reply) {
  return ReplyChecker(before).FindFlaws(reply);
}

uint32_t BitsOf(std::span<const Flaw> flaws) {
  uint32_t bits = 0;
  for (const Flaw flaw : flaws) bits |= 1U << std::to_underlying(flaw);
  return bits;
}

std::vector<Flaw> FlawsIn(uint32_t bits) {
  std::vector<Flaw> flaws;
  for (size_t each = 0; each < kFlawNames.names.size(); ++each) {
    if ((bits >> each & 1U) != 0) flaws.push_back(static_cast<Flaw>(each));
  }
  return flaws;
}

void CheckBattle(const model::Conversation& whole, arena::Battle& battle) {
  constexpr size_t kLongestName = 128;
  battle.character = Head(whole.bot_name, kLongestName);
  battle.depth = std::ranges::count_if(whole.history, [&](const model::Message& message) {
    return !message.is_system && !whole.IsFromBot(message);
  });
  // The stored part of the conversation is enough, and its size is bounded.
  const ReplyChecker checker(battle.conversation);
  for (arena::Contender* side : {&battle.a, &battle.b})
    side->flaws |= BitsOf(checker.FindFlaws({.text = side->reply}));
}

}  // namespace joust::control
