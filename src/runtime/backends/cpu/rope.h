// Rotary position embeddings.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/arch/model_config.h"

namespace joust::runtime::cpu {

class TensorLoader;

struct Rope {
  std::vector<float> frequencies;  // Radians per position, for each pair in a head.
  float gain = 1;                  // YaRN lengthens queries and keys as it turns them.
  // Ministral 3 lengthens a query by this times the logarithm of 1 + the stretches before it.
  float query_growth = 0;
  size_t stretch = 1;  // In positions.

  float QueryGain(size_t position) const;
  // In the form that Kernels::rotate takes.
  void WriteAngles(size_t position, std::span<float> cosines, std::span<float> sines) const;
};

// From the loader's file, whose head size must have been checked. A failure is left in the loader.
Rope LoadRope(TensorLoader& loader);

// That of Gemma's sliding layers, which is never scaled.
Rope WindowRope(const ModelConfig& config);

}  // namespace joust::runtime::cpu
