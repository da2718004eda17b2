// What a contender's replies add up to, without any judge.
#pragma once

#include <array>
#include <set>

#include "control/trial/checks.h"

namespace joust::control {

// It keeps no reply, so its size does not grow with their number.
class ContenderFigures {
 public:
  void Add(const TrialMessage& reply, std::span<const Flaw> flaws);
  void AddFailure() { ++failed_; }

  size_t replies() const { return replies_; }
  double flawed_rate() const;  // The share that has any flaw.

  // An object of numbers, which a rule may name. What has not been measured is null.
  Json ToJson() const;

 private:
  void AddToVariety(std::string_view text);
  std::optional<double> Variety() const;

  size_t replies_ = 0;
  size_t failed_ = 0;
  size_t reused_ = 0;
  size_t guarded_ = 0;
  size_t flawed_ = 0;
  std::array<size_t, kFlawNames.names.size()> flaws_{};
  size_t characters_ = 0;
  size_t tokens_ = 0;
  Seconds time_{0};
  // Variety is the share of word pairs that are new within their block. Blocks have one size, as
  // the share falls with the amount of text.
  size_t word_pairs_ = 0;
  size_t new_in_whole_blocks_ = 0;
  std::set<std::string> block_;
};

}  // namespace joust::control
