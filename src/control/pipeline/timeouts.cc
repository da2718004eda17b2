#include "control/pipeline/timeouts.h"

#include <algorithm>

namespace joust::control {

Seconds Timeouts::ForRequest(const Findings& findings, double effort) const {
  return request.value_or(std::max(Seconds(20), 10 * effort * findings.warm_up));
}

Seconds Timeouts::ForWarmUp() const {
  return std::max(Seconds(3600), request.value_or(Seconds(0)));
}

Seconds Timeouts::ForStart(const Findings& findings) const {
  constexpr double kParametersPerSecond = 10e6;
  const auto parameters =
      static_cast<double>(findings.model.parameters + findings.reward.parameters);
  constexpr Seconds kForImages{600};
  constexpr Seconds kForVllm{1800};  // As long as the startup probe of its pod allows.
  Seconds limit(120 + parameters / kParametersPerSecond);
  if (pulls_images) limit += kForImages;
  if (findings.weights.on_vllm()) limit += kForVllm;
  return start.value_or(limit);
}

}  // namespace joust::control
