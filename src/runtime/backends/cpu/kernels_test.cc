#include "support/kernel_test.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

namespace joust::runtime::cpu {
namespace {

constexpr std::array<size_t, 10> kSizes{1, 2, 3, 7, 8, 15, 17, 33, 64, 577};
constexpr float kGuard = 12345;

class Elementwise : public KernelTest {
 protected:
  using Kernel = std::function<void(std::span<float> x, const float* other)>;
  using Reference = std::function<double(std::span<const float> x, const float* other, size_t i)>;

  // Runs the kernel in place at each size, and checks that it writes nothing past the end.
  void Check(const Kernel& kernel, const Reference& reference, size_t multiple = 1) {
    for (const size_t count : kSizes) {
      const size_t size = count * multiple;
      std::vector<float> x = Random(size, 4);
      x[0] = count % 2 == 0 ? 150 : -150;
      const std::vector<float> other = Random(2 * size);
      std::vector<float> actual = x;
      actual.push_back(kGuard);
      kernel({actual.data(), size}, other.data());
      for (size_t i = 0; i < size; ++i) {
        const double expected = reference(x, other.data(), i);
        ASSERT_NEAR(actual[i], expected, 1e-5 * (1 + std::abs(expected))) << i << " of " << size;
      }
      ASSERT_EQ(actual.back(), kGuard);
    }
  }
};

double MeanPower(std::span<const float> x, double centre, int power) {
  double sum = 0;
  for (const float value : x) sum += std::pow(value - centre, power);
  return sum / static_cast<double>(x.size());
}

TEST_P(Elementwise, Add) {
  Check(kernels().add, [](auto x, auto other, size_t i) { return x[i] + other[i]; });
}

TEST_P(Elementwise, Scale) {
  Check([](auto x, auto) { kernels().scale(x.data(), 0.25F, x); },
        [](auto x, auto, size_t i) { return x[i] / 4; });
}

TEST_P(Elementwise, RmsNorm) {
  Check([](auto x, auto weight) { kernels().rms_norm(x.data(), weight, 0.5F, x); },
        [](auto x, auto weight, size_t i) {
          return x[i] / std::sqrt(MeanPower(x, 0, 2) + 0.5) * weight[i];
        });
}

TEST_P(Elementwise, LayerNorm) {
  Check([](auto x, auto both) { kernels().layer_norm(x.data(), both, both + x.size(), 0.5F, x); },
        [](auto x, auto both, size_t i) {
          const double mean = MeanPower(x, 0, 1);
          return (x[i] - mean) / std::sqrt(MeanPower(x, mean, 2) + 0.5) * both[i] +
                 both[x.size() + i];
        });
}

TEST_P(Elementwise, Rotate) {
  Check([](auto x, auto both) { kernels().rotate(x, both, both + x.size()); },
        [](auto x, auto both, size_t i) {
          return double{x[i]} * both[i] + double{x[i ^ 1]} * both[x.size() + i];
        },
        2);
}

TEST_P(Elementwise, TimesSilu) {
  Check(
      [](auto x, auto other) {
        const std::vector<float> gate(x.begin(), x.end());
        std::copy_n(other, x.size(), x.begin());
        kernels().times_silu(x, gate.data());
      },
      [](auto x, auto other, size_t i) { return x[i] / (1 + std::exp(-double{x[i]})) * other[i]; });
}

TEST_P(Elementwise, GeluTanh) {
  Check([](auto x, auto) { kernels().gelu_tanh(x); },
        [](auto x, auto, size_t i) {
          const double a = x[i];
          return a / 2 *
                 (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (a + 0.044715 * a * a * a)));
        });
}

TEST_P(Elementwise, GeluErf) {
  Check([](auto x, auto) { kernels().gelu_erf(x); },
        [](auto x, auto, size_t i) {
          return x[i] / 2.0 * (1 + std::erf(x[i] / std::numbers::sqrt2));
        });
}

TEST_P(Elementwise, AddScaled) {
  Check([](auto x, auto other) { kernels().add_scaled(x, other, 0.25F); },
        [](auto x, auto other, size_t i) { return x[i] + other[i] / 4; });
}

TEST_P(Elementwise, SoftCap) {
  Check([](auto x, auto) { kernels().soft_cap(x, 3); },
        [](auto x, auto, size_t i) { return 3 * std::tanh(x[i] / 3.0); });
}

TEST_P(Elementwise, AHeadIsWithinHalfAStepAndUsesTheRangeOfItsShorts) {
  for (const size_t size : kSizes) {
    const std::vector<float> head = Random(size, 100);
    std::vector<int16_t> shorts(size + 1, 7);
    const float scale = kernels().round_head(head, shorts.data());
    double squares = 0;
    int largest = 0;
    for (size_t i = 0; i < size; ++i) {
      EXPECT_NEAR(scale * shorts[i], head[i], scale * 0.51);
      squares += std::pow(shorts[i], 2);
      largest = std::max(largest, std::abs(shorts[i]));
    }
    EXPECT_LT(squares, INT32_MAX);
    EXPECT_TRUE(squares > 0.99 * INT32_MAX || largest == kLargestShortActivation) << size;
    EXPECT_EQ(shorts.back(), 7);
  }
}

TEST_P(Elementwise, ToBytesIsWithinHalfAStepAndSumsItsValues) {
  std::vector<float> row = Random(3 * kGroup);
  std::fill_n(row.begin(), kGroup, 0.0F);
  std::vector<ByteGroup> groups(6);
  kernels().to_bytes(row, groups.data(), 2);
  for (size_t g = 0; g < 3; ++g) {
    const ByteGroup& group = groups[2 * g];
    int sum = 0;
    float largest = 0;
    for (size_t i = 0; i < kGroup; ++i) {
      EXPECT_NEAR(group.scale * group.bytes[i], row[g * kGroup + i], group.scale * 0.5001);
      sum += group.bytes[i];
      largest = std::max(largest, std::abs(row[g * kGroup + i]));
    }
    EXPECT_FLOAT_EQ(group.scale, largest / 127);
    EXPECT_FLOAT_EQ(group.total, group.scale * static_cast<float>(sum));
  }
}

TEST_P(Elementwise, ToShortsIsWithinHalfAStep) {
  const std::vector<float> row = Random(2 * kGroup);
  std::vector<int16_t> shorts(row.size());
  const float scale = kernels().to_shorts(row, shorts.data()).scale;
  EXPECT_LT(scale, 2e-4);  // The row's length is about 8.
  for (size_t i = 0; i < row.size(); ++i) {
    EXPECT_NEAR(scale * shorts[EvensFirst(i)], row[i], scale * 0.51);
  }
}

JOUST_ON_EVERY_TARGET(Elementwise);

}  // namespace
}  // namespace joust::runtime::cpu
