// The vectors that kernels are made of. Highway includes this once for each target.
#if defined(JOUST_ENGINE_CPU_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOUST_ENGINE_CPU_TILE_INL_H
#undef JOUST_ENGINE_CPU_TILE_INL_H
#else
#define JOUST_ENGINE_CPU_TILE_INL_H
#endif

#include <hwy/highway.h>

#include "runtime/backends/cpu/kernels.h"

// The arrays of a tile live in registers only if every loop over them is unrolled.
#define JOUST_UNROLL _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace joust::runtime::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kF32;
inline constexpr hn::ScalableTag<int32_t> kI32;
inline constexpr hn::ScalableTag<int16_t> kI16;
inline constexpr hn::ScalableTag<int8_t> kI8;
inline constexpr hn::ScalableTag<uint8_t> kU8;
using Floats = hn::Vec<decltype(kF32)>;
using Ints = hn::Vec<decltype(kI32)>;
using Shorts = hn::Vec<decltype(kI16)>;
using Bytes = hn::Vec<decltype(kU8)>;

// A tile is some rows by kWidth vectors of outputs, with all its sums in registers.
inline constexpr size_t kLanes = hn::MaxLanes(kF32);
inline constexpr size_t kWidth = 2;
inline constexpr size_t kTileOutputs = kWidth * kLanes;
static_assert(kPanel % kTileOutputs == 0);

// On Arm a vector has a constructor, which only code for this target may call. std::array's is not.
template <typename T, size_t kSize>
class VectorArray {
 public:
  VectorArray() {}  // NOLINT(modernize-use-equals-default): a default one has no target.
  HWY_INLINE T& operator[](size_t i) { return items_[i]; }
  HWY_INLINE const T& operator[](size_t i) const { return items_[i]; }

 private:
  T items_[kSize];  // NOLINT(modernize-avoid-c-arrays)
};

template <typename Vector>
using TileRow = VectorArray<Vector, kWidth>;
template <typename Vector, size_t kRows>
using Tile = VectorArray<TileRow<Vector>, kRows>;

// Calls visit(row, vector) for each vector of a tile.
template <size_t kRows, typename Visit>
HWY_INLINE void ForEachSum(const Visit& visit) {
  JOUST_UNROLL for (size_t i = 0; i < kRows * kWidth; ++i) visit(i / kWidth, i % kWidth);
}

// Numbers of any type that a block holds.
template <typename T>
HWY_INLINE Floats LoadFloats(const T* from) {
  const auto stored = hn::LoadU(hn::Rebind<T, decltype(kF32)>(), from);
  if constexpr (std::is_same_v<T, float>) {
    return stored;
  } else if constexpr (hwy::IsSpecialFloat<T>()) {
    return hn::PromoteTo(kF32, stored);
  } else {
    return hn::ConvertTo(kF32, hn::PromoteTo(kI32, stored));
  }
}

// Four bytes in every lane.
template <typename D>
HWY_INLINE hn::Vec<D> Spread(D d, const void* bytes) {
  float word = 0;
  hwy::CopyBytes<sizeof(word)>(bytes, &word);
  return hn::BitCast(d, hn::Set(kF32, word));
}

// Makes the compiler finish a sum now. It would otherwise do all of a tile's multiplications first,
// and spill their results.
template <typename Vector>
HWY_INLINE void KeepInRegister([[maybe_unused]] Vector& sum) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128
  asm("" : "+v"(sum.raw));
#endif
}

// Decoding reads each weight once, from main memory, and must not wait for it. A fetch into the
// second-level cache frees its place in the first one's short queue sooner.
HWY_INLINE void Fetch(const void* base, size_t offset) {
  __builtin_prefetch(static_cast<const char*>(base) + offset, 0, 2);
}
inline constexpr size_t kFetchAhead = 8192;  // Bytes.

// Fetches what is needed next, a little at each step of the work on what has arrived. Reading then
// overlaps with arithmetic, and neither waits for the other.
class Prefetcher {
 public:
  Prefetcher(const void* from, size_t bytes, size_t steps)
      : next_(static_cast<const char*>(from)),
        end_(next_ + bytes),
        share_(hwy::DivCeil(bytes, steps * kCacheLine) * kCacheLine) {}

  HWY_INLINE void Step() {
    for (const char* stop = std::min(next_ + share_, end_); next_ < stop; next_ += kCacheLine) {
      Fetch(next_, 0);
    }
  }

 private:
  const char* next_;
  const char* end_;
  size_t share_;
};

}  // namespace joust::runtime::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
