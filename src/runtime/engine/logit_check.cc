#include "runtime/engine/logit_check.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "runtime/backends/cpu/layer_by_layer.h"

namespace joust::runtime {
namespace {

constexpr size_t kCheckedPrompt = 40;
constexpr size_t kCheckedReply = 4;
constexpr size_t kCheckedCandidates = 3;

// Of the logits that were given.
double RowError(std::span<const Logit> logits, std::span<const float> expected) {
  double distance = 0;
  double length = 0;
  for (const auto& [value, token] : logits) {
    distance += std::pow(value - expected[token], 2);
    length += std::pow(expected[token], 2);
  }
  return std::isfinite(distance) ? std::sqrt(distance / length) : INFINITY;
}

double RowError(std::span<const float> row, std::span<const float> expected) {
  std::vector<Logit> logits(expected.size());
  for (size_t i = 0; i < logits.size(); ++i) logits[i] = {row[i], static_cast<Token>(i)};
  return RowError(logits, expected);
}

// They must also be the highest, so they are compared in order with those that are.
double TopError(std::span<const Logit> top, std::span<const float> expected) {
  std::vector<float> values(top.size());
  std::ranges::transform(top, values.begin(), &Logit::value);
  const double error = RowError(top, expected);
  if (std::isinf(error)) return error;
  std::ranges::sort(values, std::greater());
  std::vector<float> highest(top.size());
  std::ranges::partial_sort_copy(expected, highest, std::greater());
  return std::max(error, RowError(values, highest));
}

}  // namespace

Result<double> LogitErrorOf(Backend& backend, const GgufFile& file, size_t threads,
                            const Reporter& reporter) {
  const size_t width = backend.traits().vocabulary;
  std::mt19937 random(width);
  Tokens text(kCheckedPrompt + kCheckedReply);
  std::ranges::generate(text, [&] { return static_cast<Token>(random() % width); });
  const cpu::Batch expected =
      JOUST_TRY(cpu::RunLayerByLayer(file, {&text, 1}, threads, [&](size_t done, size_t total) {
        reporter.progress({"Computing logits on the CPU", done, total});
      }));

  double error = 0;
  const Sequence root(backend);
  const Step prompt{.sequence = root.id(),
                    .tokens = std::span(text).first(kCheckedPrompt),
                    .wants_every_output = true};
  const std::span<const float> rows = JOUST_TRY(backend.Forward({&prompt, 1}));
  for (size_t at = 0; at < kCheckedPrompt; ++at) {
    error = std::max(error, RowError(rows.subspan(at * width), expected[at]));
  }

  // The first writes other tokens, which the others must not see. The last takes only the top
  // logits.
  std::vector<Sequence> candidates;
  while (candidates.size() < kCheckedCandidates) candidates.push_back(root.Fork());
  const bool has_top = backend.limits().top_logits > 0;
  for (size_t at = kCheckedPrompt; at < text.size(); ++at) {
    const std::array steps{
        Step{.sequence = candidates[0].id(), .tokens = {&text[at - 1], 1}, .role = Role::kReply},
        Step{.sequence = candidates[1].id(),
             .tokens = {&text[at], 1},
             .wants_output = true,
             .role = Role::kReply},
        Step{.sequence = candidates[2].id(),
             .tokens = {&text[at], 1},
             .role = Role::kReply,
             .wants_top = has_top}};
    const std::span<const float> row = JOUST_TRY(backend.Forward(steps));
    error = std::max(error, RowError(row, expected[at]));
    if (has_top) error = std::max(error, TopError(backend.top_logits(), expected[at]));
  }
  return error;
}

}  // namespace joust::runtime
