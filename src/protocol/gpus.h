// What `joust gpus --json` prints.
#pragma once

#include "base/json.h"
#include "domain/gpu.h"

namespace joust {

Json GpusJson(std::span<const Gpu> gpus);
std::vector<Gpu> GpusFrom(const Json& json);

}  // namespace joust
