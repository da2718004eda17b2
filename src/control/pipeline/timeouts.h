#pragma once

#include <optional>

#include "control/submission/submission.h"

namespace joust::control {

// Time limits that follow the model and the machine, unless the operator has set them.
struct Timeouts {
  std::optional<Seconds> request;
  std::optional<Seconds> start;
  Seconds freeze{0};          // A converter that stands still for so long is killed.
  bool pulls_images = false;  // Workers run in pods.

  // Ten times the warm-up request, and at least Chaiverse's 20 s. `effort` is how many times as
  // much as that one a request may take.
  Seconds ForRequest(const Findings& findings, double effort = 1) const;

  // Only a guard against a hang, as nothing has been measured yet.
  Seconds ForWarmUp() const;

  // Enough to pull the images, to read the weights from a slow disk, and for vLLM to compile.
  Seconds ForStart(const Findings& findings) const;
};

}  // namespace joust::control
