#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "engine/cpu/kernels.h"
#include "engine/cpu/matrix.h"
#include "engine/cpu/thread_pool.h"

namespace joust::cpu {

// One vector for each token of a batch. Its memory is kept from one batch to the next.
class Batch {
 public:
  void Reshape(size_t rows, size_t width) {
    rows_ = rows;
    width_ = width;
    if (values_.size() < rows * width) values_.resize(rows * width);
  }

  size_t rows() const { return rows_; }
  size_t width() const { return width_; }
  std::span<float> operator[](size_t row) { return {&values_[row * width_], width_}; }
  std::span<const float> operator[](size_t row) const { return {&values_[row * width_], width_}; }
  std::span<const float> all() const { return {values_.data(), rows_ * width_}; }

 private:
  size_t rows_ = 0;
  size_t width_ = 0;
  std::vector<float> values_;
};

struct Linear {
  std::shared_ptr<const Matrix> weights;  // An embedding may be the output head too.
  std::vector<float> bias;                // May be empty.
};

// Calls `task` for each row, on as many threads as there is work for.
void ForEachRow(ThreadPool& pool, const Batch& batch, const std::function<void(size_t)>& task);

// Applies linear layers to a batch, on all threads. Not thread-safe.
class MatMul {
 public:
  struct Product {
    const Linear& layer;
    Batch& out;
  };

  MatMul(const Kernels& kernels, ThreadPool& pool) : kernels_(kernels), pool_(pool) {}

  // Several layers share one quantization of `in` and one round of tasks.
  void Run(const Batch& in, std::initializer_list<Product> products);

 private:
  void RunPanels(const Batch& in, size_t first_row, const Product& product, size_t first_panel,
                 size_t panels) const;

  const Kernels& kernels_;
  ThreadPool& pool_;
  std::vector<ByteGroup> bytes_;
  std::vector<ShortGroup> shorts_;
};

}  // namespace joust::cpu
