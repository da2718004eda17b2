#pragma once

#include <span>

#include "engine/cpu/kv_cache.h"
#include "engine/cpu/matmul.h"

namespace joust::cpu {

// One token of a batch.
struct Slot {
  const KvSequence* sequence = nullptr;
  size_t position = 0;
  size_t visible = 0;  // It attends to the positions below this.
};

// Softmax attention of each row of `queries` over its sequence's cache.
//
// Neighbouring rows that see the same block go through it together, with all the heads that share
// its keys, as one small matrix product. So candidates read their common prompt once, and nothing
// is computed across requests only to be masked.
void Attend(const Kernels& kernels, ThreadPool& pool, const AttentionShape& shape, size_t layer,
            std::span<const Slot> slots, const Batch& queries, Batch& out);

}  // namespace joust::cpu
