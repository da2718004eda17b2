#include "runtime/backends/cpu/matmul.h"

#include <algorithm>
#include <cassert>

#include "runtime/backends/cpu/amx/kernels.h"

namespace joust::runtime::cpu {
namespace {

static_assert(kPanel == kGroup, "A panel of one product is a group of the next.");

// Some neighbouring panels of a product, for one block of rows.
struct Patch {
  size_t first_row;
  size_t first_panel;
  size_t panels;
};

// Calls `task` for patches that cover a product. Those of a block of rows start large, to stream
// through memory, and end small, so that the threads finish together.
template <typename Task>
void ForEachPatch(ThreadPool& pool, const Operand& in, size_t panels, const Task& task) {
  std::vector<Patch> patches;
  const size_t blocks = hwy::DivCeil(in.rows(), in.block_rows());
  for (size_t block = 0; block < blocks; ++block) {
    for (size_t first = 0; first < panels; first += patches.back().panels) {
      const size_t left = (blocks - block) * panels - first;
      const size_t share = hwy::DivCeil(left, 2 * pool.threads());
      patches.push_back(
          {block * in.block_rows(), first, std::min({share, kMostPanels, panels - first})});
    }
  }
  pool.Run(patches.size(), [&](size_t i) { task(patches[i]); });
}

// A patch's part of a layer's output, as rows by kPanel for each panel.
class PatchSums {
 public:
  PatchSums(const Kernels& kernels, const Operand& operand, const Linear& layer,
            const LoraUpdate& update, const Patch& patch)
      : kernels_(kernels), patch_(patch) {
    const Activations in = operand.BlockAt(patch.first_row);
    const Matrix& weights = *layer.weights;
    rows_ = in.count;
    Multiply(weights, operand.TypeFor(weights), in);
    for (size_t i = 0; i < patch.panels; ++i) {
      if (!layer.bias.empty()) {
        kernels.add_rows({&layer.bias[ColumnOf(i)], 0}, rows_, WidthOf(i, layer.bias.size()),
                         {Panel(i).data(), kPanel});
      }
      update.AddToPanel(kernels, patch.first_row, patch.first_panel + i, Panel(i));
    }
  }

  std::span<float> Panel(size_t i) { return {&sums_[i * panel_stride()], rows_ * kPanel}; }

  void CopyTo(Rows<float> out) { Deliver(kernels_.copy_rows, out); }
  void AddTo(Rows<float> out) { Deliver(kernels_.add_rows, out); }

 private:
  size_t ColumnOf(size_t i) const { return (patch_.first_panel + i) * kPanel; }
  size_t WidthOf(size_t i, size_t outputs) const { return std::min(kPanel, outputs - ColumnOf(i)); }

  size_t panel_stride() const { return hwy::RoundUpTo(rows_, kStrip) * kPanel; }

  void Multiply(const Matrix& weights, InputType type, const Activations& in) {
    const PanelRange panels{patch_.first_panel, patch_.panels};
    if (type == InputType::kShorts) {
      const auto multiply = kernels_.has_spare_adders ? kernels_.multiply_shorts_as_winograd
                                                      : kernels_.multiply_shorts;
      multiply(weights, panels, in, {sums_.data(), panel_stride()});
      return;
    }
    for (size_t i = 0; i < patch_.panels; ++i) std::ranges::fill(Panel(i), 0.0F);
    if (type == InputType::kBf16) {
      kernels_.amx->multiply_prompt(weights, panels, in, sums_.data());
    } else {
      MultiplyEachPanel(weights, in);
    }
  }

  void MultiplyEachPanel(const Matrix& weights, const Activations& in) {
    // So many activations at a time stay in the second-level cache while the panels pass.
    constexpr size_t kCachedActivations = size_t{128} * 1024;
    const size_t depth = hwy::RoundUpTo(kCachedActivations / rows_, kLongestBlock);
    for (size_t first = 0; first < weights.inputs(); first += depth) {
      const InputRange inputs{first, std::min(depth, weights.inputs() - first)};
      for (size_t i = 0; i < patch_.panels; ++i) {
        kernels_.multiply_panel(weights, patch_.first_panel + i, inputs, in, Panel(i).data());
      }
    }
  }

  void Deliver(Kernels::RowsKernel kernel, Rows<float> out) {
    for (size_t i = 0; i < patch_.panels; ++i) {
      kernel({Panel(i).data(), kPanel}, rows_, WidthOf(i, out.stride),
             {out[patch_.first_row] + ColumnOf(i), out.stride});
    }
  }

  const Kernels& kernels_;
  Patch patch_;
  size_t rows_;
  alignas(kCacheLine) std::array<float, kMostPanels * kBf16RowBlock * kPanel> sums_;
};

}  // namespace

void MatMul::Run(const Batch& in, RowRange rows, std::initializer_list<Product> products) {
  in_.Reset(in.From(rows.first), rows);
  size_t panels = 0;
  size_t count = 0;
  for (const auto& [layer, out] : products) {
    PlanUpdate(updates_.at(count++), layer, rows);
    assert(layer.weights->inputs() == in.width());
    out.Reshape(in.rows(), layer.weights->outputs());
    panels += layer.weights->panels();
    in_.Need(*layer.weights);
  }
  in_.Round(pool_);
  LoraUpdate::Shrink(kernels_, pool_, in.From(rows.first), std::span(updates_).first(count));
  // The panels of all products lie end to end.
  ForEachPatch(pool_, in_, panels, [&](const Patch& patch) {
    size_t offset = 0;
    const LoraUpdate* update = updates_.data();
    for (const auto& [layer, out] : products) {
      const size_t first = std::max(patch.first_panel, offset);
      const size_t end =
          std::min(patch.first_panel + patch.panels, offset + layer.weights->panels());
      if (first < end) {
        PatchSums(kernels_, in_, layer, *update, {patch.first_row, first - offset, end - first})
            .CopyTo(out.From(rows.first));
      }
      offset += layer.weights->panels();
      ++update;
    }
  });
}

void MatMul::Add(const Batch& in, RowRange rows, const Linear& layer, Batch& sum) {
  in_.Reset(in.From(rows.first), rows);
  in_.Need(*layer.weights);
  in_.Round(pool_);
  PlanUpdate(updates_[0], layer, rows);
  LoraUpdate::Shrink(kernels_, pool_, in.From(rows.first), std::span(updates_).first(1));
  AddProduct(in_, layer, updates_[0], sum.From(rows.first));
}

void MatMul::Add(const Batch& in, RowRange rows, const FeedForward& layers, Activation activation,
                 Batch& sum) {
  const auto& [gate, up, down] = layers;
  in_.Reset(in.From(rows.first), rows);
  in_.Need(*up.weights);
  if (gate.weights) in_.Need(*gate.weights);
  in_.Round(pool_);
  LoraUpdate& of_gate = updates_[0];
  LoraUpdate& of_up = updates_[1];
  LoraUpdate& of_down = updates_[2];
  PlanUpdate(of_gate, gate, rows);
  PlanUpdate(of_up, up, rows);
  PlanUpdate(of_down, down, rows);
  LoraUpdate::Shrink(kernels_, pool_, in.From(rows.first), std::span(updates_).first(2));

  const size_t width = up.weights->outputs();
  inner_.Reset({nullptr, width}, rows);
  inner_.Need(*down.weights);
  const bool keeps_floats = !inner_.CanTakeGroupsOf(in_) || !of_down.empty() || keeps_inner_;
  inner_floats_.Reshape(keeps_floats ? rows.count : 0, width);
  inner_.SetFloats(inner_floats_.From(0));
  ForEachPatch(pool_, in_, up.weights->panels(), [&](const Patch& patch) {
    PatchSums inner(kernels_, in_, up, of_up, patch);
    if (gate.weights) {
      PatchSums gates(kernels_, in_, gate, of_gate, patch);
      const auto times =
          activation == Activation::kSilu ? kernels_.times_silu : kernels_.times_gelu_tanh;
      for (size_t i = 0; i < patch.panels; ++i) times(inner.Panel(i), gates.Panel(i).data());
    } else {
      const auto gelu =
          activation == Activation::kGeluTanh ? kernels_.gelu_tanh : kernels_.gelu_erf;
      for (size_t i = 0; i < patch.panels; ++i) gelu(inner.Panel(i));
    }
    if (keeps_floats) inner.CopyTo(inner_floats_.From(0));
    for (size_t i = 0; i < patch.panels && !keeps_floats; ++i) {
      inner_.RoundGroup(patch.first_row, patch.first_panel + i, inner.Panel(i));
    }
  });
  if (keeps_floats) inner_.Round(pool_);
  LoraUpdate::Shrink(kernels_, pool_, inner_floats_.From(0), {&of_down, 1});
  AddProduct(inner_, down, of_down, sum.From(rows.first));
}

void MatMul::PlanUpdate(LoraUpdate& update, const Linear& layer, RowRange rows) const {
  const bool applies = layer.target && !adapters_.empty();
  update.Reset(applies ? adapters_.subspan(rows.first, rows.count) : adapters_.first(0), layer_,
               layer.target);
}

void MatMul::AddProduct(const Operand& in, const Linear& layer, const LoraUpdate& update,
                        Rows<float> sum) {
  assert(sum.stride == layer.weights->outputs());
  ForEachPatch(pool_, in, layer.weights->panels(), [&](const Patch& patch) {
    PatchSums(kernels_, in, layer, update, patch).AddTo(sum);
  });
}

}  // namespace joust::runtime::cpu
