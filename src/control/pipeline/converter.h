#pragma once

#include <stop_token>
#include <string>

#include "base/file.h"
#include "base/progress.h"
#include "model/model_ref.h"
#include "model/quantization_cost.h"

namespace joust::control {

// What a call of a Converter is made with, beside its model.
struct ConverterContext {
  Reporter reporter;
  std::stop_token stop;
  Path scratch;  // A folder that nothing else uses. It need not exist yet.
  // A developer's token. Its cache is in `scratch`, so that nobody else gets what it fetched.
  std::string token;
  Path head;  // If set, a trained head in JSON, which replaces the model's own.
  bool fix_mistral_regex = false;
};

// Reads models' repos on the server's behalf. It has retried by the time that it gives up, so every
// error but an outage of S3 is final. Thread-safe.
class Converter {
 public:
  virtual ~Converter() = default;

  // From the small files alone. `quantization` chooses among ready GGUF files. `base`, if it is
  // given, pins an adapter's base.
  virtual Result<model::ModelFacts> Inspect(const ConverterContext& context,
                                            const std::string& source,
                                            model::Quantization quantization,
                                            const std::string& base) = 0;
  // Stores the result as `artifact`, whose name says whether it is a checkpoint for vLLM or an
  // adapter.
  virtual Result<> Convert(const ConverterContext& context, const model::ModelFacts& model,
                           model::Quantization quantization, const std::string& artifact) = 0;
  virtual Result<> Mirror(const ConverterContext& context, const model::ModelFacts& model,
                          const std::string& organisation) = 0;
  // What `artifact` has lost. On this machine it takes at most `memory` bytes, and puts a 16-bit
  // copy in the scratch folder.
  virtual Result<model::QuantizationCost> Measure(const ConverterContext& context,
                                                  const model::ModelFacts& model,
                                                  const std::string& artifact, uint64_t memory) = 0;
};

}  // namespace joust::control
