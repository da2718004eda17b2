#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <span>

#include "runtime/backends/cpu/kernels.h"
#include "runtime/backends/cpu/thread_pool.h"
#include "runtime/backends/role.h"

namespace joust::runtime::cpu {

// Neighbouring rows of a batch that have one role.
struct RowRange {
  size_t first = 0;
  size_t count = 0;
  Role role = Role::kPrompt;
};

// One vector for each token of a batch. Its memory is kept from one batch to the next.
class Batch {
 public:
  void Reshape(size_t rows, size_t width) {
    rows_ = rows;
    width_ = width;
    if (values_.size() < rows * width) values_.resize(rows * width);
  }

  // Unlike a plain copy, this leaves out the spare memory of `other`.
  void Assign(const Batch& other) {
    Reshape(other.rows_, other.width_);
    std::ranges::copy(other.all(), values_.begin());
  }

  size_t rows() const { return rows_; }
  size_t width() const { return width_; }
  std::span<float> operator[](size_t row) { return {&values_[row * width_], width_}; }
  std::span<const float> operator[](size_t row) const { return {&values_[row * width_], width_}; }
  Rows<float> From(size_t row) { return {values_.data() + row * width_, width_}; }
  Rows<const float> From(size_t row) const { return {values_.data() + row * width_, width_}; }
  std::span<const float> all() const { return {values_.data(), rows_ * width_}; }

 private:
  size_t rows_ = 0;
  size_t width_ = 0;
  hwy::AlignedVector<float> values_;
};

// Calls `task` for each row, on as many threads as there is work for.
template <typename Task>
void ForEachRow(ThreadPool& pool, size_t rows, size_t width, const Task& task) {
  constexpr size_t kValuesPerTask = 8192;
  const size_t step = hwy::DivCeil(kValuesPerTask, width);
  pool.Run(hwy::DivCeil(rows, step), [&](size_t i) {
    for (size_t row = i * step; row < std::min(rows, (i + 1) * step); ++row) task(row);
  });
}

template <typename Task>
void ForEachRow(ThreadPool& pool, const Batch& batch, const Task& task) {
  ForEachRow(pool, batch.rows(), batch.width(), task);
}

}  // namespace joust::runtime::cpu
