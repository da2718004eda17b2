#include "runtime/backends/cpu/targets.h"

#include "support/emulated_amx.h"

#include <gtest/gtest.h>

#include <bit>
#include <cstring>

#include "runtime/backends/cpu/amx/kernels-inl.h"

namespace joust::runtime::cpu {
namespace {

// Follows the operations in Intel's manual, and fails the test where the processor would fault.
// Unlike the processor, it keeps subnormal numbers.
class EmulatedAmx {
 public:
  explicit EmulatedAmx(const TileShapes& shapes) : shapes_(shapes) {
    EXPECT_LE(std::ranges::max(shapes.rows), kTileRows);
    EXPECT_LE(std::ranges::max(shapes.row_bytes), sizeof(Row));
  }

  template <int kTile>
  void Zero() {
    tiles_[kTile] = {};
  }

  template <int kTile>
  void Load(const void* from, size_t stride) {
    Zero<kTile>();
    for (size_t row = 0; row < shapes_.rows[kTile]; ++row) {
      std::memcpy(tiles_[kTile][row].data(), static_cast<const char*>(from) + row * stride,
                  shapes_.row_bytes[kTile]);
    }
  }

  template <int kTile>
  void LoadOnce(const void* from, size_t stride) {
    Load<kTile>(from, stride);
  }

  template <int kTile>
  void Store(void* to, size_t stride) {
    for (size_t row = 0; row < shapes_.rows[kTile]; ++row) {
      std::memcpy(static_cast<char*>(to) + row * stride, tiles_[kTile][row].data(),
                  shapes_.row_bytes[kTile]);
    }
  }

  template <int kSums, int kLeft, int kRight>
  void AddBf16Products() {
    Multiply(kSums, kLeft, kRight);
  }

 private:
  using Row = std::array<uint32_t, kTileColumns>;

  static uint32_t AddPairs(uint32_t sum, uint32_t a, uint32_t b) {
    const auto real = [](uint32_t bits) { return std::bit_cast<float>(bits); };
    return std::bit_cast<uint32_t>(real(sum) + real(a << 16) * real(b << 16) +
                                   real(a >> 16 << 16) * real(b >> 16 << 16));
  }

  [[gnu::noinline]] void Multiply(int sums, int left, int right) {
    ASSERT_EQ(shapes_.rows[sums], shapes_.rows[left]);
    ASSERT_EQ(shapes_.row_bytes[sums], shapes_.row_bytes[right]);
    ASSERT_EQ(shapes_.row_bytes[left], shapes_.rows[right] * sizeof(uint32_t));
    for (size_t row = 0; row < shapes_.rows[sums]; ++row) {
      Row sum = tiles_[sums][row];
      for (size_t k = 0; k < shapes_.rows[right]; ++k) {
        for (size_t column = 0; column < kTileColumns; ++column) {
          sum[column] = AddPairs(sum[column], tiles_[left][row][k], tiles_[right][k][column]);
        }
      }
      tiles_[sums][row] = sum;
    }
  }

  TileShapes shapes_;
  std::array<std::array<Row, kTileRows>, 8> tiles_{};
};

}  // namespace

const Kernels& EmulatedAmxKernels() {
  static const Kernels kKernels = [] {
    Kernels kernels = UsableKernels().front();
    kernels.instruction_set = "EmulatedAMX";
    kernels.amx = &HWY_NAMESPACE::kAmxKernels<EmulatedAmx>;
    return kernels;
  }();
  return kKernels;
}

}  // namespace joust::runtime::cpu
