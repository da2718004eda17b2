#include "runtime/backends/llama/devices.h"

#include <dlfcn.h>
#include <ggml-backend.h>
#include <llama.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/env.h"
#include "base/text.h"

namespace joust::runtime::llama {
namespace {

bool IsGpu(ggml_backend_dev_t device) {
  const auto type = ggml_backend_dev_type(device);
  return type == GGML_BACKEND_DEVICE_TYPE_GPU || type == GGML_BACKEND_DEVICE_TYPE_IGPU;
}

// Those of a backend that was added come first, so that it wins over Vulkan for the same card.
std::vector<ggml_backend_dev_t> GpuDevices() {
  std::vector<ggml_backend_dev_t> devices;
  for (size_t backend = ggml_backend_reg_count(); backend-- > 0;) {
    ggml_backend_reg_t registry = ggml_backend_reg_get(backend);
    for (size_t i = 0; i < ggml_backend_reg_dev_count(registry); ++i) {
      ggml_backend_dev_t device = ggml_backend_reg_dev_get(registry, i);
      if (IsGpu(device)) devices.push_back(device);
    }
  }
  return devices;
}

Result<> LoadAddedBackend() {
  const std::optional<std::string> path = GetEnv("GGML_BACKEND_PATH");
  if (!path) return {};
  // ggml does not say why a library fails to open.
  if (dlopen(path->c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    return Fail(Code::kInvalid, "GGML_BACKEND_PATH cannot be loaded ({}). Correct it, or unset it.",
                dlerror());  // NOLINT(concurrency-mt-unsafe): glibc keeps one for each thread.
  }
  if (ggml_backend_load(path->c_str()) != nullptr) return {};
  return Fail(Code::kInvalid,
              "GGML_BACKEND_PATH names {}, which is no backend for ggml {}. Build it from that "
              "version with -DGGML_BACKEND_DL=ON.",
              *path, ggml_version());
}

// CUDA takes memory on each card that is asked about, so a worker asks only about its own.
model::Gpu GpuOf(ggml_backend_dev_t device) {
  ggml_backend_dev_props properties{};
  ggml_backend_dev_get_props(device, &properties);
  return {.name = properties.name,
          .description = std::string(Trim(properties.description)),
          .free = properties.memory_free,
          .total = properties.memory_total,
          .integrated = properties.type == GGML_BACKEND_DEVICE_TYPE_IGPU,
          .slot = AsciiLower(properties.device_id == nullptr ? "" : properties.device_id)};
}

std::vector<model::Gpu> DedicatedGpus() {
  std::vector<model::Gpu> gpus;
  std::set<std::string> slots;  // CUDA and Vulkan may both list a card.
  for (ggml_backend_dev_t device : GpuDevices()) {
    model::Gpu gpu = GpuOf(device);
    if (gpu.integrated) continue;
    if (gpu.slot.empty() || slots.insert(gpu.slot).second) gpus.push_back(std::move(gpu));
  }
  return gpus;
}

Result<model::Gpu> GpuNamed(std::string_view name) {
  std::string others;
  for (ggml_backend_dev_t device : GpuDevices()) {
    if (AsciiLower(ggml_backend_dev_name(device)) == AsciiLower(name)) return GpuOf(device);
    others += fmt::format("{} ({}), ", ggml_backend_dev_name(device),
                          ggml_backend_dev_description(device));
  }
  return Fail(Code::kInvalid, "There is no GPU '{}'. Choose {}{} or {}.", Excerpt(name), others,
              model::kAllGpus, model::kNoGpus);
}

}  // namespace

Result<std::vector<model::Gpu>> FindGpus(std::string_view choice) {
  std::vector<model::Gpu> gpus;
  if (choice == model::kNoGpus) return gpus;
  llama_log_set([](ggml_log_level, const char*, void*) {}, nullptr);
  static const Result<> kLoaded = LoadAddedBackend();
  JOUST_TRY(kLoaded);
  if (choice == model::kAllGpus) return DedicatedGpus();
  for (const std::string_view name : Split(choice, ',')) {
    model::Gpu gpu = JOUST_TRY(GpuNamed(Trim(name)));
    if (!std::ranges::contains(gpus, gpu.name, &model::Gpu::name)) gpus.push_back(std::move(gpu));
  }
  return gpus;
}

std::string InstructionSet() {
  constexpr std::array kBestFirst{"AVX512", "AVX2", "AVX",     "SSSE3",
                                  "SSE3",   "SVE",  "DOTPROD", "NEON"};
  static const std::string kFeatures = llama_print_system_info();
  for (const char* name : kBestFirst) {
    if (kFeatures.contains(fmt::format(" {} = 1", name))) return name;
  }
  return "no vector extensions";
}

}  // namespace joust::runtime::llama
