// `joust prove`: does a GPU compute the right logits, and how fast does it serve?
#pragma once

#include <string>
#include <vector>

#include "base/file.h"
#include "base/json.h"
#include "base/progress.h"
#include "control/submission/latency_profile.h"
#include "model/gpu.h"
#include "model/model_ref.h"
#include "runtime/convert/random_model.h"

namespace joust::front {

struct ProofOptions {
  std::string shape;  // Empty for the largest that fits.
  std::string time = "4m";
  Path scratch = ".";
  Path keep;
};

struct ProofReport {
  std::vector<model::Gpu> gpus;
  runtime::convert::ModelShape shape{};
  model::Quantization quantization = model::Quantization::kQ8;
  uint64_t parameters = 0;
  double logit_error = 0;  // The worst row's distance from the CPU kernels', over its length.
  Seconds reference_request{0};
  double peak_rate = 0;         // Floating-point operations a second, of one of the GPUs.
  double arithmetic_limit = 0;  // Reference requests a second at that rate.
  control::LatencyProfile profile;
};

std::string ShapeChoices();

// It downloads nothing. kCorrupt if the logits are wrong, and then nothing is timed.
Result<ProofReport> Prove(const ProofOptions& options, model::Quantization quantization,
                          const std::string& gpu_choice, size_t threads, const Reporter& reporter);

Json ToJson(const ProofReport& report);
void PrintReport(const ProofReport& report);

}  // namespace joust::front
