#include "runtime/backends/cpu/operand.h"

#include "runtime/backends/cpu/amx/kernels.h"

namespace joust::runtime::cpu {

void Operand::Reset(Rows<const float> floats, RowRange rows) {
  floats_ = floats;
  rows_ = rows.count;
  role_ = rows.role;
  floats_needed_ = bytes_.needed = shorts_.needed = bf16_.needed = false;
}

InputType Operand::TypeFor(const Matrix& matrix) const {
  const InputType on_vectors = matrix.input_type();
  const bool on_amx =
      kernels_.amx != nullptr && role_ == Role::kPrompt && on_vectors != InputType::kFloats;
  return on_amx ? InputType::kBf16 : on_vectors;
}

void Operand::Need(const Matrix& matrix) {
  const auto need = [this](auto& rounded) {
    rounded.needed = true;
    rounded.groups.resize(std::max(rounded.groups.size(), rows_ * groups() + kStrip));
  };
  const InputType type = TypeFor(matrix);
  if (type == InputType::kFloats) floats_needed_ = true;
  if (type == InputType::kBytes) need(bytes_);
  if (type == InputType::kBf16) need(bf16_);
  if (type == InputType::kShorts) {
    shorts_.needed = true;
    shorts_.groups.resize(std::max(shorts_.groups.size(), rows_ * short_stride()));
    short_rows_.resize(rows_);
  }
}

void Operand::Round(ThreadPool& pool) {
  if (!bytes_.needed && !shorts_.needed && !bf16_.needed) return;
  ForEachRow(pool, rows_, floats_.stride, [&](size_t row) {
    const std::span values(floats_[row], floats_.stride);
    Write(values, IndexOf(row, 0), RowsAround(row));
    if (shorts_.needed) {
      short_rows_[row] = kernels_.to_shorts(values, &shorts_.groups[row * short_stride()]);
    }
  });
}

void Operand::RoundGroup(size_t first_row, size_t group, std::span<const float> values) {
  Write(values, IndexOf(first_row, group), 1);
}

size_t Operand::block_rows() const {
  if (bf16_.needed) return kBf16RowBlock;
  return shorts_.needed ? kShortRowBlock : kRowBlock;
}

Activations Operand::BlockAt(size_t first_row) const {
  const size_t index = IndexOf(first_row, 0);
  return {.count = RowsAround(first_row),
          .floats = floats_needed_ ? floats_.From(first_row) : Rows<const float>(),
          .bytes = bytes_.At(index),
          .shorts = {shorts_.At(first_row * short_stride()), short_stride()},
          .short_rows = shorts_.needed ? &short_rows_[first_row] : nullptr,
          .bf16 = bf16_.At(index)};
}

size_t Operand::RowsAround(size_t row) const {
  return std::min(block_rows(), rows_ - (row - row % block_rows()));
}

size_t Operand::IndexOf(size_t row, size_t group) const {
  const size_t within = row % block_rows();
  return (row - within) * groups() + group * RowsAround(row) + within;
}

void Operand::Write(std::span<const float> values, size_t index, size_t stride) {
  if (bytes_.needed) kernels_.to_bytes(values, &bytes_.groups[index], stride);
  if (bf16_.needed) kernels_.amx->to_bf16(values, &bf16_.groups[index], stride);
}

}  // namespace joust::runtime::cpu
