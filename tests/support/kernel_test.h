// A fixture that runs a test on every instruction set that this processor has, and on emulated AMX.
#pragma once

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "runtime/backends/cpu/kernels.h"
#include "support/emulated_amx.h"

namespace joust::runtime::cpu {

inline std::vector<const Kernels*> KernelsUnderTest() {
  std::vector<const Kernels*> all{&EmulatedAmxKernels()};
  for (const Kernels& kernels : UsableKernels()) all.push_back(&kernels);
  return all;
}

inline std::vector<const Kernels*> AmxKernelsUnderTest() {
  std::vector<const Kernels*> all = KernelsUnderTest();
  std::erase_if(all, [](const Kernels* kernels) { return kernels->amx == nullptr; });
  return all;
}

// Where Kernels::to_shorts puts an input.
inline size_t EvensFirst(size_t input) {
  constexpr std::array<size_t, kQuad> kPlaces{0, 2, 1, 3};
  return input - input % kQuad + kPlaces[input % kQuad];
}

class KernelTest : public testing::TestWithParam<const Kernels*> {
 protected:
  static const Kernels& kernels() { return *GetParam(); }

  std::vector<float> Random(size_t size, float deviation = 1) {
    std::vector<float> values(size);
    for (float& value : values) value = std::normal_distribution<float>(0, deviation)(random_);
    return values;
  }

 private:
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): a test must repeat.
};

}  // namespace joust::runtime::cpu

#define JOUST_ON_KERNELS(fixture, list)                               \
  INSTANTIATE_TEST_SUITE_P(Targets, fixture, testing::ValuesIn(list), \
                           [](const auto& target) { return target.param->instruction_set; })
#define JOUST_ON_EVERY_TARGET(fixture) JOUST_ON_KERNELS(fixture, KernelsUnderTest())
#define JOUST_ON_AMX(fixture) JOUST_ON_KERNELS(fixture, AmxKernelsUnderTest())
