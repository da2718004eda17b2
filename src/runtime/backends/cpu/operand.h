#pragma once

#include <vector>

#include "runtime/backends/cpu/batch.h"
#include "runtime/backends/cpu/kernels.h"

namespace joust::runtime::cpu {

// Rows that share one unpacking of a group of weights. Their sums stay in the first-level cache.
inline constexpr size_t kRowBlock = 64;
// Rows that share one widening of the weights to shorts.
inline constexpr size_t kShortRowBlock = 128;
// Rows that share one expansion of the weights to bfloat16, which costs much more.
inline constexpr size_t kBf16RowBlock = 256;

// The rows that go into products, in each type that their matrices take.
class Operand {
 public:
  explicit Operand(const Kernels& kernels) : kernels_(kernels) {}

  // Takes the shape of `rows.count` rows of `floats`, and no values yet. Those must outlive the
  // products, unless all groups come through RoundGroup().
  void Reset(Rows<const float> floats, RowRange rows);
  void SetFloats(Rows<const float> floats) { floats_ = floats; }  // Of the same shape.
  InputType TypeFor(const Matrix& matrix) const;
  void Need(const Matrix& matrix);

  // Rounds all of the floats.
  void Round(ThreadPool& pool);
  // Or rounds `values`, which are one group of each row of a block of a product with `source`.
  bool CanTakeGroupsOf(const Operand& source) const {
    return !floats_needed_ && !shorts_.needed && block_rows() == source.block_rows();
  }
  void RoundGroup(size_t first_row, size_t group, std::span<const float> values);

  size_t rows() const { return rows_; }
  size_t block_rows() const;
  Activations BlockAt(size_t first_row) const;

 private:
  template <typename Group>
  struct Rounded {
    bool needed = false;
    std::vector<Group> groups;  // Its memory is kept from one batch to the next.

    const Group* At(size_t index) const { return needed ? &groups[index] : nullptr; }
  };

  size_t groups() const { return floats_.stride / kGroup; }
  // The padding spreads the rows over the cache's sets.
  size_t short_stride() const { return floats_.stride + kGroup; }
  size_t RowsAround(size_t row) const;  // In its block.
  size_t IndexOf(size_t row, size_t group) const;
  void Write(std::span<const float> values, size_t index, size_t stride);

  const Kernels& kernels_;
  Rows<const float> floats_;
  size_t rows_ = 0;
  Role role_ = Role::kPrompt;
  bool floats_needed_ = false;
  Rounded<ByteGroup> bytes_;
  Rounded<int16_t> shorts_;
  std::vector<ShortRow> short_rows_;
  Rounded<Bf16Group> bf16_;
};

}  // namespace joust::runtime::cpu
