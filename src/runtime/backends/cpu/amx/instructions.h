// Intel's Advanced Matrix Extensions: eight registers, called tiles, of up to 16 rows of 64 bytes,
// and instructions that add the product of two tiles to a third.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "runtime/backends/cpu/layout.h"

namespace joust::runtime::cpu {

inline constexpr size_t kTileRows = 16;
inline constexpr size_t kTileColumns = 16;  // Of 32 bits.

// The size of each tile, as the instruction LDTILECFG reads it.
struct alignas(kCacheLine) TileShapes {
  uint8_t palette = 1;
  std::array<uint8_t, 15> reserved{};
  std::array<uint16_t, 16> row_bytes{};
  std::array<uint8_t, 16> rows{};

  constexpr void Set(size_t tile, size_t row_count, size_t bytes) {
    rows[tile] = static_cast<uint8_t>(row_count);
    row_bytes[tile] = static_cast<uint16_t>(bytes);
  }
};

// Whether the processor has AMX, and Linux lets this process use it. The first call asks for that.
bool AmxIsUsable();

// The calling thread's tiles, for as long as this lives. Strides are in bytes. The kernels take
// this class as a template argument, so that tests can run them on an emulation of it.
//
// It is written in assembly because GCC's intrinsics take only literal numbers for tiles, and do
// not tell the compiler which memory they read.
class Amx {
 public:
  explicit Amx(const TileShapes& shapes) { asm volatile("ldtilecfg %0" : : "m"(shapes)); }
  Amx(const Amx&) = delete;
  ~Amx() { asm volatile("tilerelease"); }

  template <int kTile>
  void Zero() {
    asm volatile("tilezero %%tmm%c0" : : "i"(kTile));
  }

  template <int kTile>
  void Load(const void* from, size_t stride) {
    asm volatile("tileloadd (%0,%1), %%tmm%c2" : : "r"(from), "r"(stride), "i"(kTile) : "memory");
  }

  // For data that should not push other data out of the first-level cache.
  template <int kTile>
  void LoadOnce(const void* from, size_t stride) {
    asm volatile("tileloaddt1 (%0,%1), %%tmm%c2" : : "r"(from), "r"(stride), "i"(kTile) : "memory");
  }

  template <int kTile>
  void Store(void* to, size_t stride) {
    asm volatile("tilestored %%tmm%c2, (%0,%1)" : : "r"(to), "r"(stride), "i"(kTile) : "memory");
  }

  // Sums are floats. Row k of the right tile has inputs 2k and 2k + 1 of each column side by side.
  template <int kSums, int kLeft, int kRight>
  void AddBf16Products() {
    asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kSums), "i"(kLeft), "i"(kRight));
  }

  // Likewise for signed bytes, with sums of 32 bits. Only the measure of the peak rate uses it.
  template <int kSums, int kLeft, int kRight>
  void AddByteProducts() {
    asm volatile("tdpbssd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kSums), "i"(kLeft), "i"(kRight));
  }
};

}  // namespace joust::runtime::cpu
