#include "runtime/convert/gptq.h"

#include <ggml.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>

#include "runtime/backends/cpu/instruction_set.h"

namespace joust::runtime::convert {
namespace {

using cpu::kGroup;
using cpu::kPanel;

// One input's weights, for 32 rows that are rounded side by side.
using Column = cpu::FloatBlock<float>;
using Lanes = Eigen::Array<float, kPanel, 1>;

auto LanesOf(Column& column) { return Eigen::Map<Lanes>(column.weights.data()); }
auto LanesOf(const Column& column) { return Eigen::Map<const Lanes>(column.weights.data()); }

// Q4_0's weights are a scale times a level from -8 to 7.
Lanes NearestLevels(const Lanes& exact) {
  constexpr float kRounder = 3 << 22;  // A sum with it has no digits after the point.
  return (exact.max(-8).min(7) + kRounder) - kRounder;
}

Lanes InverseOrZero(const Lanes& x) { return (x.abs() > 1e-30F).select(x.inverse(), 0); }

// Tries to put the largest weight at or around the level -8, and fits a scale to each set of levels
// by weighted least squares.
Lanes SearchScales(std::span<const Column> group, std::span<const float> costs) {
  Lanes lowest = Lanes::Zero();
  Lanes highest = Lanes::Zero();
  for (const Column& column : group) {
    lowest = lowest.min(LanesOf(column));
    highest = highest.max(LanesOf(column));
  }
  const Lanes inverse = InverseOrZero((highest > -lowest).select(highest, lowest));
  Lanes best_scales = Lanes::Zero();
  Lanes best_gains = Lanes::Zero();
  for (int step = 0; step < 13; ++step) {
    const Lanes factors = inverse * -(6.8F + 0.2F * static_cast<float>(step));
    Lanes along = Lanes::Zero();
    Lanes squares = Lanes::Zero();
    for (size_t i = 0; i < kGroup; ++i) {
      const Lanes levels = NearestLevels(LanesOf(group[i]) * factors);
      along += costs[i] * levels * LanesOf(group[i]);
      squares += costs[i] * levels.square();
    }
    const Lanes scales = along * InverseOrZero(squares);
    best_scales = (scales * along > best_gains).select(scales, best_scales);
    best_gains = best_gains.max(scales * along);
  }
  return best_scales.unaryExpr([](float x) { return ggml_fp16_to_fp32(ggml_fp32_to_fp16(x)); });
}

// Replaces each weight with its level, and returns the scales of each group.
std::vector<Lanes> RoundBlock(const GptqRounder::Feedback& feedback, std::span<Column> weights) {
  constexpr size_t kAtOnce = 24;  // Inputs that take all earlier errors in one product.
  const size_t size = weights.size();
  std::vector<Lanes> scales;
  std::vector<Lanes> inverses;
  for (size_t first = 0; first < size; first += kGroup) {
    scales.push_back(SearchScales(weights.subspan(first, kGroup),
                                  std::span(feedback.costs).subspan(first, kGroup)));
    inverses.push_back(InverseOrZero(scales.back()));
  }
  // In the order of the feedback. An input's target becomes its error once it is rounded.
  std::vector<Column> work(size);
  for (size_t j = 0; j < size; ++j) work[j] = weights[feedback.order[j]];
  const auto pass_on = [&](size_t to, size_t count, size_t end) {
    const std::span<const Column> errors(work.data() + to + count, work.data() + end);
    cpu::ChosenKernels().add_float_product({feedback.shares.data() + to * size + to + count, size},
                                           count, errors, errors.data(),
                                           {work[to].weights.data(), kPanel});
  };
  for (size_t end = size; end > 0; end -= std::min(end, kAtOnce)) {
    const size_t begin = end - std::min(end, kAtOnce);
    pass_on(begin, end - begin, size);
    for (size_t j = end; j-- > begin;) {
      pass_on(j, 1, end);
      const size_t input = feedback.order[j];
      const Lanes levels = NearestLevels(LanesOf(work[j]) * inverses[input / kGroup]);
      LanesOf(work[j]) = LanesOf(weights[input]) - levels * scales[input / kGroup];
      LanesOf(weights[input]) = levels;
    }
  }
  return scales;
}

// ggml's block_q4_0.
struct PackedGroup {
  ggml_fp16_t scale = 0;
  std::array<uint8_t, kGroup / 2> digits{};  // Byte i has the inputs i and i + 16.

  PackedGroup(float group_scale, std::span<const Column> levels, size_t row)
      : scale(ggml_fp32_to_fp16(group_scale)) {
    const auto digit = [&](size_t i) { return static_cast<int>(levels[i].weights[row]) + 8; };
    for (size_t i = 0; i < digits.size(); ++i) {
      digits[i] = static_cast<uint8_t>(digit(i) | digit(i + digits.size()) << 4);
    }
  }
};

std::optional<GptqRounder::Feedback> FeedbackOf(const SecondMoments::Block& moments) {
  // A sample of a few thousand tokens overstates the correlations, and this makes them weaker.
  constexpr float kDamping = 0.1F;
  constexpr float kFloor = 0.05F;  // Of a typical input's power, for inputs that the sample lacks.
  const size_t size = moments.size;
  std::vector<float> powers(size);
  for (size_t i = 0; i < size; ++i) powers[i] = moments.At(i, i);
  if (!std::isfinite(std::reduce(powers.begin(), powers.end()))) return std::nullopt;

  GptqRounder::Feedback feedback{moments.first, std::vector<uint32_t>(size),
                                 std::vector<float>(size * size), std::vector<float>(size)};
  std::vector<uint32_t>& order = feedback.order;
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](uint32_t input) { return powers[input]; });
  // Not the mean, which a few huge inputs can rule.
  const float typical = std::max({powers[order[size / 2]], 1e-10F * powers[order.back()], 1e-20F});
  for (size_t j = 0; j < size; ++j) {
    float* shares = &feedback.shares[j * size];
    for (size_t i = j; i < size; ++i) shares[i] = moments.At(order[i], order[j]) / typical;
    shares[j] = shares[j] * (1 + kDamping) + kFloor;
  }
  // Eigen goes by columns, so its lower triangle is our upper one.
  Eigen::Map<Eigen::MatrixXf> matrix(feedback.shares.data(), std::ssize(order), std::ssize(order));
  if (Eigen::LLT<Eigen::Ref<Eigen::MatrixXf>>(matrix).info() != Eigen::Success) return std::nullopt;
  for (size_t j = 0; j < size; ++j) {
    const std::span shares(&feedback.shares[j * size + j], size - j);
    const float pivot = shares.front();
    feedback.costs[order[j]] = pivot * pivot;
    for (float& share : shares) share /= pivot;
  }
  return feedback;
}

}  // namespace

Result<GptqRounder> GptqRounder::For(const SecondMoments& moments, cpu::ThreadPool& pool) {
  std::vector<std::optional<Feedback>> found(moments.blocks().size());
  pool.Run(found.size(), [&](size_t i) { found[i] = FeedbackOf(moments.blocks()[i]); });
  GptqRounder rounder;
  for (std::optional<Feedback>& feedback : found) {
    if (!feedback) {
      return Fail(
          Code::kCorrupt,
          "The model's activations are not finite, so it cannot be calibrated. The training "
          "or merge went wrong: use another checkpoint.");
    }
    rounder.inputs_ += feedback->order.size();
    rounder.blocks_.push_back(*std::move(feedback));
  }
  return rounder;
}

std::string GptqRounder::Round(std::span<const float> weights, cpu::ThreadPool& pool) const {
  const size_t rows = weights.size() / inputs_;
  std::string bytes(weights.size() / kGroup * sizeof(PackedGroup), '\0');
  const size_t panels = hwy::DivCeil(rows, kPanel);
  pool.Run(panels * blocks_.size(), [&](size_t task) {
    const Feedback& block = blocks_[task / panels];
    const size_t first_row = task % panels * kPanel;
    const size_t count = std::min(kPanel, rows - first_row);
    const auto index = [&](size_t row, size_t i) {
      return (first_row + row) * inputs_ + block.first + i;
    };
    std::vector<Column> columns(block.order.size());
    for (size_t row = 0; row < count; ++row) {
      for (size_t i = 0; i < columns.size(); ++i) columns[i].weights[row] = weights[index(row, i)];
    }
    const std::vector<Lanes> scales = RoundBlock(block, columns);
    for (size_t group = 0; group < scales.size(); ++group) {
      for (size_t row = 0; row < count; ++row) {
        const PackedGroup packed(scales[group][static_cast<Eigen::Index>(row)],
                                 std::span(columns).subspan(group * kGroup), row);
        std::memcpy(&bytes[index(row, group * kGroup) / kGroup * sizeof(packed)], &packed,
                    sizeof(packed));
      }
    }
  });
  return bytes;
}

}  // namespace joust::runtime::convert
