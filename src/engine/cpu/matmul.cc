#include "engine/cpu/matmul.h"

#include <algorithm>
#include <cassert>

namespace joust::cpu {
namespace {

// Rows that share one unpacking of a block. Their sums stay in the first-level cache, and their
// activations in the second.
constexpr size_t kRowBlock = 64;

// Tasks for each thread: enough to even out, and few enough to stream through memory.
constexpr size_t kTasksPerThread = 8;

// Lays out each block of rows as Activations describes.
template <typename Group>
void Quantize(ThreadPool& pool, const Batch& in,
              void (*kernel)(std::span<const float>, Group*, size_t), std::vector<Group>& out) {
  const size_t groups = in.width() / kGroup;
  out.resize(std::max(out.size(), in.rows() * groups));
  ForEachRow(pool, in, [&](size_t row) {
    const size_t first = row - row % kRowBlock;
    kernel(in[row], &out[first * groups + row - first], std::min(kRowBlock, in.rows() - first));
  });
}

}  // namespace

void ForEachRow(ThreadPool& pool, const Batch& batch, const std::function<void(size_t)>& task) {
  constexpr size_t kValuesPerTask = 16'384;
  const size_t step = hwy::DivCeil(kValuesPerTask, batch.width());
  pool.Run(hwy::DivCeil(batch.rows(), step), [&](size_t i) {
    for (size_t row = i * step; row < std::min(batch.rows(), (i + 1) * step); ++row) task(row);
  });
}

void MatMul::Run(const Batch& in, std::initializer_list<Product> products) {
  size_t panels = 0;
  bool bytes = false;
  bool shorts = false;
  for (const auto& [layer, out] : products) {
    assert(layer.weights->inputs() == in.width());
    out.Reshape(in.rows(), layer.weights->outputs());
    panels += layer.weights->panels();
    bytes |= layer.weights->takes_bytes();
    shorts |= layer.weights->takes_shorts();
  }
  if (bytes) Quantize(pool_, in, kernels_.to_bytes, bytes_);
  if (shorts) Quantize(pool_, in, kernels_.to_shorts, shorts_);

  // A task is one block of rows by one slice of the panels of all products, laid end to end.
  const size_t slices = std::min(panels, kTasksPerThread * pool_.threads());
  pool_.Run(hwy::DivCeil(in.rows(), kRowBlock) * slices, [&](size_t task) {
    const size_t begin = task % slices * panels / slices;
    const size_t end = (task % slices + 1) * panels / slices;
    size_t offset = 0;
    for (const Product& product : products) {
      const size_t first = std::max(begin, offset);
      const size_t last = std::min(end, offset + product.layer.weights->panels());
      if (first < last)
        RunPanels(in, task / slices * kRowBlock, product, first - offset, last - first);
      offset += product.layer.weights->panels();
    }
  });
}

void MatMul::RunPanels(const Batch& in, size_t first_row, const Product& product,
                       size_t first_panel, size_t panels) const {
  const auto& [weights, bias] = product.layer;
  const size_t first_group = first_row * (in.width() / kGroup);
  const Activations activations{
      .count = std::min(kRowBlock, in.rows() - first_row),
      .floats = {in[first_row].data(), in.width()},
      .bytes = weights->takes_bytes() ? &bytes_[first_group] : nullptr,
      .shorts = weights->takes_shorts() ? &shorts_[first_group] : nullptr};
  using PanelRow = std::array<float, kPanel>;
  alignas(64) std::array<float, kRowBlock * kPanel> sums;
  for (size_t panel = first_panel; panel < first_panel + panels; ++panel) {
    const size_t column = panel * kPanel;
    const size_t width = std::min(kPanel, weights->outputs() - column);
    PanelRow start{};
    if (!bias.empty()) std::copy_n(&bias[column], width, start.begin());
    for (size_t r = 0; r < activations.count; ++r) std::ranges::copy(start, &sums[r * kPanel]);
    kernels_.multiply_panel(*weights, panel, activations, sums.data());
    for (size_t r = 0; r < activations.count; ++r) {
      std::copy_n(&sums[r * kPanel], width, &product.out[first_row + r][column]);
    }
  }
}

}  // namespace joust::cpu
