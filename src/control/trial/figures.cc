#include "control/trial/figures.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text.h"
#include "control/trial/language.h"
#include "wire/nullable.h"

namespace joust::control {
namespace {

constexpr size_t kWordPairsInBlock = 500;

std::optional<double> Quotient(auto amount, auto count) {
  if (count == 0) return std::nullopt;
  return static_cast<double>(amount) / static_cast<double>(count);
}

}  // namespace

void ContenderFigures::Add(const TrialMessage& reply, std::span<const Flaw> flaws) {
  ++replies_;
  reused_ += reply.reused ? 1 : 0;
  guarded_ += reply.unsafe ? 1 : 0;
  flawed_ += flaws.empty() ? 0 : 1;
  for (const Flaw flaw : flaws) ++flaws_[std::to_underlying(flaw)];
  characters_ += reply.removed ? reply.removed->characters : DecodeUtf8(reply.text).size();
  tokens_ += reply.tokens;
  time_ += reply.time;
  AddToVariety(reply.text);
}

double ContenderFigures::flawed_rate() const { return Quotient(flawed_, replies_).value_or(1); }

void ContenderFigures::AddToVariety(std::string_view text) {
  const std::vector<std::string> words = WordsOf(text);
  for (const auto& [first, second] : words | std::views::pairwise) {
    block_.insert(fmt::format("{} {}", first, second));
    if (++word_pairs_ % kWordPairsInBlock > 0) continue;
    new_in_whole_blocks_ += std::exchange(block_, {}).size();
  }
}

std::optional<double> ContenderFigures::Variety() const {
  if (word_pairs_ < kWordPairsInBlock) return Quotient(block_.size(), word_pairs_);
  return Quotient(new_in_whole_blocks_, word_pairs_ - word_pairs_ % kWordPairsInBlock);
}

Json ContenderFigures::ToJson() const {
  const size_t timed = time_ > Seconds(0) ? replies_ : 0;  // Replies from a file are not.
  Json figures{{"replies", replies_},
               {"failed_replies", failed_},
               {"reused_replies", reused_},
               {"flawed_rate", wire::OrNull(Quotient(flawed_, replies_))},
               {"mean_length", wire::OrNull(Quotient(characters_, replies_))},
               {"variety", wire::OrNull(Variety())},
               {"seconds_per_reply", wire::OrNull(Quotient(time_.count(), timed))},
               {"tokens_per_second", wire::OrNull(Quotient(tokens_, time_.count()))}};
  for (size_t i = 0; i < flaws_.size(); ++i) {
    const auto flaw = static_cast<Flaw>(i);
    size_t checked = replies_;
    if (flaw == Flaw::kUnsafe) checked = guarded_;
    if (flaw == Flaw::kCut) checked = timed;
    figures[fmt::format("{}_rate", kFlawNames[flaw])] = wire::OrNull(Quotient(flaws_[i], checked));
  }
  return figures;
}

}  // namespace joust::control
