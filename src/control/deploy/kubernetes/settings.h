// What the operator has decided about the cluster.
#pragma once

#include <string>

#include <optional>
#include "base/file.h"
#include "base/names.h"

namespace joust::control::kubernetes {

enum class Serving : uint8_t { kAuto, kKServe, kDeployment };
inline constexpr Names<Serving, 3> kServingNames{{"auto", "kserve", "deployment"}};

struct Settings {
  Path kubeconfig;
  std::string context;
  std::string name_space;
  std::string image;  // It has joust-worker on its PATH.
  Serving serving = Serving::kAuto;
  size_t replicas = 1;
  size_t cpus = 1;  // These two are for each pod.
  size_t gpus = 0;
  // For a causal reward model beside vLLM, and for a causal guard or judge, each in its own
  // container.
  std::optional<size_t> scorer_gpus;
  Path templates;  // Laid over the built-in ones.
};

}  // namespace joust::control::kubernetes
