#include "runtime/engine/sampler.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace joust::runtime {
namespace {

constexpr double kGreedyBelow = 1e-5;
constexpr float kNever = -std::numeric_limits<float>::infinity();

using Choice = Logit;  // Its value later becomes its weight.

constexpr auto kIsBetter = [](const Choice& a, const Choice& b) {
  return a.value != b.value ? a.value > b.value : a.token < b.token;
};

// The `k` best, in one pass in which nearly every token costs one comparison.
std::vector<Choice> SelectTop(std::span<const float> logits, size_t k) {
  std::vector<Choice> top;
  float floor = kNever;
  const auto prune = [&] {
    std::nth_element(top.begin(), top.begin() + static_cast<ptrdiff_t>(k) - 1, top.end(),
                     kIsBetter);
    top.resize(k);
    floor = top.back().value;
  };
  for (size_t token = 0; token < logits.size(); ++token) {
    if (logits[token] > floor) [[unlikely]] {
      top.push_back({logits[token], static_cast<Token>(token)});
      if (top.size() == 2 * k) prune();
    }
  }
  if (top.size() > k) prune();
  return top;
}

double TotalOf(std::span<const Choice> choices) {
  double total = 0;
  for (const Choice& choice : choices) total += choice.value;
  return total;
}

// Keeps the fewest best choices that hold `share` of the weight.
void KeepNucleus(std::vector<Choice>& choices, double share) {
  const double total = TotalOf(choices);
  // All that are this light together weigh less than what is cut, so they need no sorting.
  const double negligible =
      std::min(1.0, (1 - share) * total / static_cast<double>(choices.size()));
  std::erase_if(choices, [&](const Choice& choice) { return choice.value < negligible; });
  std::ranges::sort(choices, kIsBetter);
  size_t kept = 0;
  for (double held = 0; kept == 0 || (kept < choices.size() && held < share * total); ++kept) {
    held += choices[kept].value;
  }
  choices.resize(kept);
}

std::mt19937_64 StreamOf(uint64_t seed, uint64_t index) {
  std::seed_seq mixed{seed, seed >> 32, index};
  return std::mt19937_64(mixed);
}

}  // namespace

Sampler::Sampler(const model::Sampling& settings, uint64_t seed, size_t index,
                 std::span<const Token> prompt, std::span<const Token> banned)
    : settings_(settings), random_(StreamOf(seed, index)), banned_(banned) {
  if (settings.repetition_penalty == 1) return;
  for (const Token token : prompt) counts_[token] = 0;
}

// Temperature keeps the order and min_p looks only at the best, so top_k can go first.
size_t Sampler::TopK() const {
  return settings_.temperature < kGreedyBelow ? 1 : std::max(settings_.top_k, 0);
}

float Sampler::Penalized(float logit, int count) const {
  double value =
      logit > 0 ? logit / settings_.repetition_penalty : logit * settings_.repetition_penalty;
  if (count > 0) value -= settings_.presence_penalty + settings_.frequency_penalty * count;
  return static_cast<float>(value);
}

std::vector<float> Sampler::Penalize(std::span<const float> logits) const {
  std::vector<float> penalized(logits.begin(), logits.end());
  for (const auto& [token, count] : counts_) penalized[token] = Penalized(logits[token], count);
  for (const Token token : banned_) penalized[token] = kNever;
  return penalized;
}

std::optional<Sampler::Draw> Sampler::Sample(std::span<const float> logits) {
  std::vector<float> penalized;
  if (!counts_.empty() || !banned_.empty()) logits = penalized = Penalize(logits);
  return DrawFrom(SelectTop(logits, TopK() > 0 ? TopK() : logits.size()));
}

bool Sampler::CanSampleFromTop(size_t count) const {
  const bool only_lowers = settings_.repetition_penalty >= 1 && settings_.presence_penalty >= 0 &&
                           settings_.frequency_penalty >= 0;
  return TopK() > 0 && only_lowers && TopK() + counts_.size() <= count;
}

std::optional<Sampler::Draw> Sampler::SampleFromTop(std::span<const Logit> top) {
  std::vector<Choice> choices;
  for (Logit logit : top) {
    if (std::isnan(logit.value) || std::ranges::binary_search(banned_, logit.token)) continue;
    const auto count = counts_.find(logit.token);
    if (count != counts_.end()) logit.value = Penalized(logit.value, count->second);
    choices.push_back(logit);
  }
  std::ranges::sort(choices, kIsBetter);
  choices.resize(std::min(choices.size(), TopK()));
  return DrawFrom(std::move(choices));
}

std::optional<Sampler::Draw> Sampler::DrawFrom(std::vector<Choice> choices) {
  if (choices.empty()) return std::nullopt;
  const float best = std::ranges::min(choices, kIsBetter).value;
  if (!std::isfinite(best)) return std::nullopt;

  const auto temperature = static_cast<float>(std::max(settings_.temperature, kGreedyBelow));
  for (Choice& choice : choices) choice.value = std::exp((choice.value - best) / temperature);
  std::erase_if(choices,
                [&](const Choice& c) { return c.value == 0 || c.value < settings_.min_p; });
  if (settings_.top_p < 1) KeepNucleus(choices, settings_.top_p);

  const double total = TotalOf(choices);
  double remaining = total * std::ldexp(static_cast<double>(random_() >> 11), -53);
  const Choice& drawn =
      *std::find_if(choices.begin(), choices.end() - 1, [&](const Choice& choice) {
        remaining -= choice.value;
        return remaining < 0;
      });
  if (settings_.presence_penalty != 0 || settings_.frequency_penalty != 0 ||
      settings_.repetition_penalty != 1) {
    ++counts_[drawn.token];
  }
  return Draw{drawn.token, std::log(drawn.value / total)};
}

}  // namespace joust::runtime
