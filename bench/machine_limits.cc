// Prints this machine's peak rates as JSON, with the best instructions that it has, or with
// those that JOUST_INSTRUCTION_SET names.
//   machine-limits THREADS
#include "runtime/backends/cpu/targets.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <thread>
#include <vector>

#include "base/clock.h"
#include "runtime/backends/cpu/amx/instructions.h"
#include "runtime/backends/cpu/instruction_set.h"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "machine_limits.cc"
#include <hwy/foreach_target.h>

#include "runtime/backends/cpu/dot-inl.h"

HWY_BEFORE_NAMESPACE();
namespace joust::runtime::cpu::HWY_NAMESPACE {
namespace {

constexpr size_t kChains = 12;  // Enough to hide an instruction's latency.

// Each of these works over `words`, and returns how many products or bytes that made.
using Words = std::span<float>;

template <typename Vector, typename Step>
HWY_INLINE void Accumulate(Words words, size_t rounds, Step step) {
  const hn::DFromV<Vector> d;
  VectorArray<Vector, kChains> sums;
  JOUST_UNROLL
  for (size_t i = 0; i < kChains; ++i)
    sums[i] = hn::BitCast(d, hn::LoadU(kF32, &words[i * kLanes]));
  for (size_t round = 0; round < rounds; ++round) {
    JOUST_UNROLL for (size_t i = 0; i < kChains; ++i) {
      sums[i] = step(sums[i], round * kChains + i);
      KeepInRegister(sums[i]);
    }
  }
  JOUST_UNROLL
  for (size_t i = 0; i < kChains; ++i)
    hn::StoreU(hn::BitCast(kF32, sums[i]), kF32, &words[i * kLanes]);
}

constexpr size_t kRounds = 20'000'000;

size_t ByteProducts(Words words) {
  const auto bytes = hn::BitCast(kI8, hn::LoadU(kF32, words.data()));
  Bytes digits = hn::BitCast(kU8, hn::LoadU(kF32, &words[kLanes]));
  Accumulate<Dot::Sum>(words, kRounds, [&](Dot::Sum sum, size_t) HWY_ATTR {
    KeepInRegister(digits);  // Else one product would serve every sum.
    return Dot::Add(sum, digits, bytes);
  });
  return kRounds * kChains * kLanes * 4;
}

size_t ShortProducts(Words words) {
  Shorts shorts = hn::BitCast(kI16, hn::LoadU(kF32, words.data()));
  Accumulate<Ints>(words, kRounds, [&](Ints sum, size_t) HWY_ATTR {
    KeepInRegister(shorts);
    return AddPairs(sum, shorts, shorts);
  });
  return kRounds * kChains * kLanes * 2;
}

#if HWY_TARGET == HWY_AVX3_DL
// Of bytes. AMX multiplies bfloat16 at half that rate.
size_t TileProducts(Words words) {
  constexpr size_t kRowBytes = 64;
  TileShapes shapes;
  for (size_t tile = 0; tile < 6; ++tile) shapes.Set(tile, kTileRows, kRowBytes);
  Amx tiles(shapes);
  tiles.Load<4>(words.data(), kRowBytes);
  tiles.Load<5>(words.data(), kRowBytes);
  for (size_t round = 0; round < kRounds / 16; ++round) {
    tiles.AddByteProducts<0, 4, 5>();
    tiles.AddByteProducts<1, 4, 5>();
    tiles.AddByteProducts<2, 4, 5>();
    tiles.AddByteProducts<3, 4, 5>();
  }
  return kRounds / 16 * 4 * kTileRows * kTileColumns * kRowBytes;
}
#endif

size_t BytesRead(Words words) {
  const size_t rounds = words.size() / kChains / kLanes;
  Accumulate<Floats>(words, rounds, [&](Floats sum, size_t index) HWY_ATTR {
    Fetch(&words[index * kLanes], kFetchAhead);
    return hn::Or(sum, hn::LoadU(kF32, &words[index * kLanes]));
  });
  return rounds * kChains * sizeof(Floats);
}

// The best of several tries, with every thread on memory of its own that no cache can hold.
double Rate(size_t (*work)(Words), size_t threads) {
  constexpr size_t kWords = size_t{1} << 27;
  std::vector memory(threads, std::vector<float>(kWords / threads));
  double best = 0;
  for (int tries = 0; tries < 20; ++tries) {
    std::vector<size_t> done(threads);
    const Stopwatch watch;
    {
      std::vector<std::jthread> team;
      team.reserve(threads);
      for (size_t i = 0; i < threads; ++i) team.emplace_back([&, i] { done[i] = work(memory[i]); });
    }
    best = std::max(best, static_cast<double>(done[0] * threads) / watch.Elapsed().count());
  }
  return best;
}

// Reports if this target has the instructions of that name.
bool Report(std::string_view name, size_t threads) {
  double bytes = 0;
  double shorts = 0;
#if HWY_TARGET == HWY_AVX3_DL
  if (name == "AMX") {
    bytes = Rate(TileProducts, threads);
    shorts = bytes / 2;
  }
#endif
  if (name == hwy::TargetName(HWY_TARGET)) {
    bytes = Rate(ByteProducts, threads);
    shorts = Rate(ShortProducts, threads);
  }
  if (bytes == 0) return false;
  fmt::println(R"({{"instruction_set": "{}", "byte_products": {:.3g}, "short_products": {:.3g}, )"
               R"("bytes_read": {:.3g}}})",
               name, bytes, shorts, Rate(BytesRead, threads));
  return true;
}

}  // namespace
}  // namespace joust::runtime::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
int main(int count, char** arguments) {
  const size_t threads = count == 2 ? std::strtoul(arguments[1], nullptr, 10) : 0;
  if (threads == 0) {
    fmt::println(stderr, "Give the number of threads.");
    return 2;
  }
  namespace cpu = joust::runtime::cpu;
  const char* asked = std::getenv("JOUST_INSTRUCTION_SET");  // NOLINT(concurrency-mt-unsafe)
  if (const auto chosen = cpu::ChooseInstructionSet(asked != nullptr ? asked : ""); !chosen) {
    fmt::println(stderr, "{}", chosen.error().message);
    return 2;
  }
  const cpu::Kernels& kernels = cpu::ChosenKernels();
#define JOUST_REPORT(target, space)                         \
  if ((hwy::SupportedTargets() & (target)) != 0 &&          \
      cpu::space::Report(kernels.instruction_set, threads)) \
    return 0;
  HWY_VISIT_TARGETS(JOUST_REPORT)
  return 1;
}
#endif
