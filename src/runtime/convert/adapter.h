// A LoRA adapter as peft saves it, which can be merged into its base while the base is read.
#pragma once

#include <optional>
#include <string>

#include "base/json.h"
#include "runtime/convert/adapter_config.h"
#include "runtime/convert/adapter_tensors.h"
#include "runtime/convert/plan.h"
#include "runtime/convert/safetensors.h"

namespace joust::runtime::convert {

// Call ApplyToConfig() first, make a plan from the result, and then call MergeInto(). The merged
// tensors keep the adapter's file open, so they may outlive this object.
class Adapter {
 public:
  // Reads the config and the header, and no weights. kUnsupported for a kind that cannot be merged
  // and for pickles, and kCorrupt if its tensors make no sense.
  static Result<Adapter> Open(const Path& folder);

  // Turns the base's config.json into the merged model's: an adapter may bring a larger vocabulary,
  // more layers, a classification head, or an output head that no longer equals the embedding.
  Result<> ApplyToConfig(Json& config);

  // Makes the base's tensors read as the merged model's. `plan` is that of the changed config.
  // kCorrupt if the adapter was trained on a base of another shape.
  Result<> MergeInto(StoredTensors& base, const Plan& plan, const std::string& model) const;

  const AdapterConfig& config() const { return config_; }
  const AdapterTensors& tensors() const { return tensors_; }

 private:
  Adapter(AdapterConfig config, AdapterTensors tensors)
      : config_(std::move(config)), tensors_(std::move(tensors)) {}
  std::optional<uint64_t> RowsOf(const std::string& name) const;
  bool Changes(const std::string& name) const;

  AdapterConfig config_;
  AdapterTensors tensors_;
  bool unties_ = false;
};

}  // namespace joust::runtime::convert
