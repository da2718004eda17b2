// Products with one panel of a matrix. Highway includes this once for each target.
#if defined(JOUST_ENGINE_CPU_PANEL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOUST_ENGINE_CPU_PANEL_INL_H
#undef JOUST_ENGINE_CPU_PANEL_INL_H
#else
#define JOUST_ENGINE_CPU_PANEL_INL_H
#endif

#include "runtime/backends/cpu/float-product-inl.h"
#include "runtime/backends/cpu/integer-product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace joust::runtime::cpu::HWY_NAMESPACE {

template <typename T>
HWY_INLINE void Multiply(std::span<const FloatBlock<T>> panel, InputRange inputs,
                         const Activations& in, float* sums) {
  // A stretch of weights stays in the first-level cache for all rows, while the next one arrives.
  constexpr size_t kStretch = 128;
  const size_t end = inputs.first + inputs.count;
  for (size_t first = inputs.first; first < end; first += kStretch) {
    const auto stretch = panel.subspan(first, std::min(kStretch, end - first));
    MultiplyFloats<T>({in.floats.data + first, in.floats.stride}, in.count, stretch,
                      std::to_address(stretch.end()), {sums, kPanel});
  }
}

template <typename Block>
HWY_INLINE void Multiply(std::span<const Block> panel, InputRange inputs, const Activations& in,
                         float* sums) {
  constexpr size_t kInputs = Block::kGroups * kGroup;
  const auto blocks = panel.subspan(inputs.first / kInputs, inputs.count / kInputs);
  const size_t skipped = inputs.first / kGroup * in.count;
  if constexpr (!ByteBlock<Block>) MultiplyBlocks(blocks, in.bytes + skipped, in.count, sums);
}

inline void MultiplyPanel(const Matrix& matrix, size_t panel, InputRange inputs,
                          const Activations& in, float* sums) {
  const size_t blocks = matrix.blocks_per_panel();
  const auto multiply = [&](const auto& storage) HWY_ATTR {
    Multiply(std::span(storage).subspan(panel * blocks, blocks), inputs, in, sums);
  };
  std::visit(multiply, matrix.storage());
}

}  // namespace joust::runtime::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
