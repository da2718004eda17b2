#include "support/kernel_test.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <ranges>
#include "runtime/backends/cpu/matmul.h"

namespace joust::runtime::cpu {
namespace {

constexpr std::array kTypes{GGML_TYPE_F32,   GGML_TYPE_F16,  GGML_TYPE_Q4_0, GGML_TYPE_Q4_1,
                            GGML_TYPE_Q5_0,  GGML_TYPE_Q5_1, GGML_TYPE_Q4_K, GGML_TYPE_Q5_K,
                            GGML_TYPE_Q6_K,  GGML_TYPE_Q8_0, GGML_TYPE_BF16, GGML_TYPE_IQ4_NL,
                            GGML_TYPE_IQ4_XS};

// A layer, and its weights as ggml itself reads them back.
struct Weights {
  Linear layer;
  std::vector<float> values;
};

Weights FromBytes(ggml_type type, size_t outputs, size_t inputs,
                  const std::vector<std::byte>& bytes) {
  auto matrix = std::make_shared<Matrix>(type, outputs, inputs);
  matrix->SetRows(0, bytes);
  std::vector<float> values(outputs * inputs);
  if (type == GGML_TYPE_F32) {
    std::ranges::copy(bytes, std::as_writable_bytes(std::span(values)).begin());
  } else {
    ggml_get_type_traits(type)->to_float(bytes.data(), values.data(), std::ssize(values));
  }
  return {{std::move(matrix)}, std::move(values)};
}

Weights FromFloats(ggml_type type, size_t outputs, const std::vector<float>& floats) {
  const auto inputs = static_cast<int64_t>(floats.size() / outputs);
  std::vector<std::byte> bytes(outputs * ggml_row_size(type, inputs));
  ggml_quantize_chunk(type, floats.data(), bytes.data(), 0, static_cast<int64_t>(outputs), inputs,
                      nullptr);
  return FromBytes(type, outputs, inputs, bytes);
}

constexpr std::array kRoles{Role::kPrompt, Role::kReply};

RowRange AllOf(const Batch& batch, Role role) { return {0, batch.rows(), role}; }

// Eight significant bits, with a tie going away from zero.
double NearestBf16(float value) {
  int exponent = 0;
  const double fraction = std::frexp(double{value}, &exponent);
  return std::ldexp(std::round(fraction * 256), exponent - 8);
}

class MatMulTest : public KernelTest {
 protected:
  // Values that groups of bytes hold exactly, or finer ones for Q8_0.
  Batch Activations(ggml_type type, size_t rows, size_t width) {
    const float top = type == GGML_TYPE_Q8_0 ? 32767 : 127;
    Batch batch;
    batch.Reshape(rows, width);
    for (size_t row = 0; row < rows; ++row) {
      const std::vector<float> random = Random(width, top / 2);
      for (size_t i = 0; i < width; ++i) {
        const float level = i % kGroup == row % kGroup ? top : std::clamp(random[i], -top, top);
        batch[row][i] = std::ldexp(std::round(level), -static_cast<int>((i / kGroup + row) % 5));
      }
    }
    return batch;
  }

  static std::vector<double> ActivationsAsShorts(const Batch& in) {
    std::vector<double> taken;
    std::vector<int16_t> shorts(in.width());
    for (size_t row = 0; row < in.rows(); ++row) {
      const double scale = kernels().to_shorts(in[row], shorts.data()).scale;
      for (size_t i = 0; i < in.width(); ++i) taken.push_back(scale * shorts[EvensFirst(i)]);
    }
    return taken;
  }

  // A row with a single 1 reads them out. Each must be within one step of the weight itself.
  std::vector<double> WeightsAsShorts(const Weights& weights) {
    const Matrix& matrix = *weights.layer.weights;
    const size_t inputs = matrix.inputs();
    Batch units;
    units.Reshape(inputs, inputs);
    for (size_t i = 0; i < inputs; ++i) units[i][i] = 1;
    Batch out;
    matmul.Run(units, AllOf(units, Role::kReply), {{{weights.layer.weights}, out}});
    std::vector<double> taken;
    for (size_t i = 0; i < weights.values.size(); ++i) {
      taken.push_back(out[i % inputs][i / inputs]);
      EXPECT_NEAR(taken.back(), weights.values[i], 1.01 * matrix.short_scales()[i / inputs]);
    }
    return taken;
  }

  void ExpectProduct(const Batch& in, Role role, const Weights& weights, const Batch& out) {
    ASSERT_EQ(out.rows(), in.rows());
    ASSERT_EQ(out.width(), weights.layer.weights->outputs());
    Operand operand(kernels());
    operand.Reset(in.From(0), AllOf(in, role));
    const InputType type = operand.TypeFor(*weights.layer.weights);
    const auto as_multiplied = [type](std::span<const float> values) {
      std::vector<double> taken;
      for (const float value : values)
        taken.push_back(type == InputType::kBf16 ? NearestBf16(value) : value);
      return taken;
    };
    const bool in_shorts = type == InputType::kShorts;
    const std::vector<double> all_x = in_shorts ? ActivationsAsShorts(in) : as_multiplied(in.all());
    const std::vector<double> all_w =
        in_shorts ? WeightsAsShorts(weights) : as_multiplied(weights.values);
    for (size_t row = 0; row < in.rows(); ++row) {
      const double* x = &all_x[row * in.width()];
      for (size_t output = 0; output < out.width(); ++output) {
        const double* w = &all_w[output * in.width()];
        double sum = weights.layer.bias.empty() ? 0 : weights.layer.bias[output];
        double size = 1;
        for (size_t i = 0, width = in.width(); i < width; ++i) {
          sum += x[i] * w[i];
          size += std::abs(x[i] * w[i]);
        }
        ASSERT_NEAR(out[row][output], sum, 2e-6 * size) << "row " << row << ", output " << output;
      }
    }
  }

  void CheckProduct(const Batch& in, const Weights& weights) {
    for (const Role role : kRoles) {
      Batch out;
      matmul.Run(in, AllOf(in, role), {{weights.layer, out}});
      ExpectProduct(in, role, weights, out);
    }
  }

  ThreadPool pool{3};
  MatMul matmul{kernels(), pool};
};

TEST_P(MatMulTest, MatchesThePlainProductAtOddSizes) {
  for (const ggml_type type : kTypes) {
    const size_t inputs = ggml_is_quantized(type) ? 3 * ggml_blck_size(type) : 37;
    for (const size_t outputs : {1, 31, 32, 35}) {
      Weights weights = FromFloats(type, outputs, Random(outputs * inputs));
      if (outputs % 2 == 1) weights.layer.bias = Random(outputs);
      for (const size_t rows : {1, 2, 7, 11, 17, 67}) {
        SCOPED_TRACE(testing::Message() << ggml_type_name(type) << " " << rows << "x" << outputs);
        CheckProduct(Activations(type, rows, inputs), weights);
      }
    }
  }
}

TEST_P(MatMulTest, TakesALongRowInStretches) {
  constexpr size_t kInputs = 9 * kLongestBlock;
  for (const ggml_type type :
       {GGML_TYPE_F16, GGML_TYPE_Q4_0, GGML_TYPE_Q4_K, GGML_TYPE_Q8_0, GGML_TYPE_IQ4_XS}) {
    const Weights weights = FromFloats(type, 3, Random(3 * kInputs));
    CheckProduct(Activations(type, kRowBlock + 1, kInputs), weights);
  }
}

TEST_P(MatMulTest, ARowGetsTheSameBitsAloneAsAmongSeveralBlocksOfOthers) {
  for (const ggml_type type : {GGML_TYPE_F16, GGML_TYPE_Q4_0, GGML_TYPE_Q8_0}) {
    const Weights weights = FromFloats(type, 70, Random(size_t{70} * 96));
    Batch in;
    in.Reshape(kBf16RowBlock + 41, 96);
    for (size_t row = 0; row < in.rows(); ++row) std::ranges::copy(Random(96), in[row].begin());
    in[7][0] = std::numeric_limits<float>::quiet_NaN();
    for (const Role role : kRoles) {
      Batch together;
      Batch alone;
      matmul.Run(in, AllOf(in, role), {{weights.layer, together}});
      for (size_t row = 0; row < in.rows(); row += 8) {
        matmul.Run(in, {row, 1, role}, {{weights.layer, alone}});
        ASSERT_TRUE(std::ranges::equal(alone[row], together[row])) << type << " " << row;
      }
    }
  }
}

TEST_P(MatMulTest, WinogradsWayGivesTheSameBits) {
  for (const ggml_type type : {GGML_TYPE_Q8_0, GGML_TYPE_IQ4_NL, GGML_TYPE_IQ4_XS}) {
    std::vector<float> floats = Random(size_t{70} * 768);
    floats[3] = 1000;  // The largest weight meets the largest activation in one sum.
    const Weights weights = FromFloats(type, 70, floats);
    Batch in = Activations(type, 47, 768);
    in[0][2] = 1e9;
    std::array<Batch, 2> out;
    for (const bool spare : {false, true}) {
      Kernels chosen = kernels();
      chosen.has_spare_adders = spare;
      MatMul(chosen, pool).Run(in, AllOf(in, Role::kReply), {{weights.layer, out[spare ? 1 : 0]}});
    }
    EXPECT_TRUE(std::ranges::equal(out[0].all(), out[1].all())) << ggml_type_name(type);
  }
}

// Mistral 24B's longest rows. An input that equals the weights gives the largest sum there can be.
TEST_P(MatMulTest, ShortsAddLittleToTheErrorOfQ8AndNeverOverflow) {
  constexpr size_t kInputs = 32'768;
  constexpr size_t kOutputs = 32;
  const std::vector<float> original = Random(kOutputs * kInputs);
  const Weights weights = FromFloats(GGML_TYPE_Q8_0, kOutputs, original);
  Batch in;
  in.Reshape(9, kInputs);
  std::copy_n(weights.values.begin(), kInputs, in[0].begin());
  for (size_t row = 1; row < in.rows(); ++row) std::ranges::copy(Random(kInputs), in[row].begin());
  Batch out;
  matmul.Run(in, AllOf(in, Role::kReply), {{weights.layer, out}});

  const auto dot = [&](size_t row, const std::vector<float>& matrix, size_t output) {
    return std::inner_product(in[row].begin(), in[row].end(), &matrix[output * kInputs], 0.0);
  };
  EXPECT_NEAR(out[0][0] / dot(0, weights.values, 0), 1, 1e-4);
  double added = 0;
  double own = 0;
  for (size_t i = kOutputs; i < out.all().size(); ++i) {
    const double exact = dot(i / kOutputs, weights.values, i % kOutputs);
    added += std::pow(out.all()[i] - exact, 2);
    own += std::pow(exact - dot(i / kOutputs, original, i % kOutputs), 2);
  }
  EXPECT_LT(added, 0.2 * own);
}

TEST_P(MatMulTest, AFeedForwardBlockEqualsItsStepsOneByOne) {
  constexpr std::array kOneOfEachInput{GGML_TYPE_F16, GGML_TYPE_Q4_0, GGML_TYPE_Q8_0};
  for (const auto& [up_type, down_type] :
       std::views::cartesian_product(kOneOfEachInput, kOneOfEachInput)) {
    const size_t inner = down_type == GGML_TYPE_F16 ? 45 : 11 * kGroup;
    const auto layer = [&](ggml_type type, size_t outputs, size_t inputs) {
      return Linear{FromFloats(type, outputs, Random(outputs * inputs, 0.01F)).layer.weights,
                    Random(outputs)};
    };
    const FeedForward layers{layer(up_type, inner, 64), layer(up_type, inner, 64),
                             layer(down_type, 64, inner)};
    const Batch in = Activations(GGML_TYPE_Q4_0, kBf16RowBlock + 5, 64);
    for (const Role role : kRoles) {
      const RowRange all = AllOf(in, role);
      Batch gate;
      Batch up;
      Batch expected;
      matmul.Run(in, all, {{layers.gate, gate}, {layers.up, up}});
      for (size_t row = 0; row < in.rows(); ++row) kernels().times_silu(up[row], gate[row].data());
      matmul.Run(up, all, {{layers.down, expected}});
      for (size_t row = 0; row < in.rows(); ++row) kernels().add(expected[row], in[row].data());

      Batch sum = in;
      matmul.Add(sum, {0, 2, role}, layers, Activation::kSilu, sum);
      matmul.Add(sum, {2, in.rows() - 2, role}, layers, Activation::kSilu, sum);
      EXPECT_TRUE(std::ranges::equal(sum.all(), expected.all())) << up_type << " " << down_type;
    }
  }
}

TEST_P(MatMulTest, RunsLayersOfMixedTypesTogether) {
  const Weights a = FromFloats(GGML_TYPE_Q4_0, 300, Random(size_t{300} * 256));
  const Weights b = FromFloats(GGML_TYPE_F16, 5, Random(size_t{5} * 256));
  const Weights c = FromFloats(GGML_TYPE_Q6_K, 170, Random(size_t{170} * 256));
  const Batch in = Activations(GGML_TYPE_Q4_0, 9, 256);
  for (const Role role : kRoles) {
    std::array<Batch, 3> out;
    matmul.Run(in, AllOf(in, role), {{a.layer, out[0]}, {b.layer, out[1]}, {c.layer, out[2]}});
    ExpectProduct(in, role, a, out[0]);
    ExpectProduct(in, role, b, out[1]);
    ExpectProduct(in, role, c, out[2]);
  }
}

TEST_P(MatMulTest, IntegerSumsHoldTheLargestDigitsAndActivations) {
  Batch in;
  in.Reshape(4, 256);
  for (size_t i = 0; i < 256; ++i) {
    in[0][i] = 127;
    in[1][i] = -127;
    in[2][i] = i / 2 % 2 == 0 ? 127 : -127;
    in[3][i] = i / 16 % 2 == 0 ? -127 : 127;
  }
  for (const ggml_type type : kTypes | std::views::filter(ggml_is_quantized)) {
    for (const int fill : {0x00, 0x7F, 0x80, 0xFF}) {
      SCOPED_TRACE(testing::Message() << ggml_type_name(type) << " " << fill);
      std::vector<std::byte> bytes(ggml_row_size(type, 256), static_cast<std::byte>(fill));
      const size_t block = ggml_type_size(type);
      const bool has_offset = type == GGML_TYPE_Q4_1 || type == GGML_TYPE_Q5_1 ||
                              type == GGML_TYPE_Q4_K || type == GGML_TYPE_Q5_K;
      for (size_t at = type == GGML_TYPE_Q6_K ? block - 2 : 0; at < bytes.size(); at += block) {
        const std::array one_then_half{std::byte{0x00}, std::byte{0x3C}, std::byte{0x00},
                                       std::byte{0x38}};  // The scale, and the offset.
        std::copy_n(one_then_half.begin(), has_offset ? 4 : 2, &bytes[at]);
        if (type == GGML_TYPE_Q6_K) std::fill_n(&bytes[at - 16], 16, std::byte{0x80});
      }
      CheckProduct(in, FromBytes(type, 1, 256, bytes));
    }
  }
}

TEST_P(MatMulTest, ARowReadsBackAsGgmlReadsIt) {
  for (const ggml_type type : kTypes) {
    const Weights weights = FromFloats(type, 19, Random(size_t{19} * 512));
    for (size_t row = 0; row < 19; ++row) {
      std::vector<float> sum(512);
      weights.layer.weights->AddRowTo(row, sum);
      for (size_t i = 0; i < 512; ++i) ASSERT_FLOAT_EQ(sum[i], weights.values[row * 512 + i]);
    }
  }
}

JOUST_ON_EVERY_TARGET(MatMulTest);

}  // namespace
}  // namespace joust::runtime::cpu
