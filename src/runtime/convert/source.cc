#include "runtime/convert/source.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "runtime/convert/adapter_base.h"
#include "runtime/convert/adapter_config.h"
#include "runtime/convert/checkpoint.h"
#include "runtime/convert/plain_weights.h"
#include "runtime/convert/ready_gguf.h"
#include "storage/hub/checkpoint_names.h"
#include "storage/hub/gguf_names.h"

namespace joust::runtime {
namespace {

Result<> RequireAdapterWeights(const storage::hub::ModelFiles& adapter) {
  const std::vector<std::string> present = adapter.List();
  if (std::ranges::contains(present, storage::hub::kAdapterWeights)) return {};
  return Fail(Code::kUnsupported,
              "{} is an adapter with {}. Save it with peft's save_pretrained(), which writes {}.",
              adapter.name(),
              std::ranges::contains(present, "adapter_model.bin")
                  ? "only pickled weights, which can run code when they are loaded"
                  : "no weights",
              storage::hub::kAdapterWeights);
}

// The folder on this machine that has all that a merge reads.
Result<Path> FetchAdapter(storage::hub::ModelFiles& adapter) {
  JOUST_TRY(convert::ReadRepoFile(adapter, storage::hub::kAdapterConfig)
                .and_then(convert::ParseAdapterConfig));
  const std::vector<std::string> present = adapter.List();
  std::vector<std::string> small{"generation_config.json"};
  small.append_range(storage::hub::kVocabularyFiles);
  small.append_range(storage::hub::kTokenizerExtras);
  std::erase_if(small,
                [&](const std::string& name) { return !std::ranges::contains(present, name); });
  for (const std::string& name : small) JOUST_TRY(convert::CheckSizeOfSmallFile(adapter, name));
  // The weights come last, because they mark a cached adapter as whole.
  JOUST_TRY(adapter.Fetch(small));
  return JOUST_TRY(adapter.Fetch({storage::hub::kAdapterWeights})).front().parent_path();
}

}  // namespace

Result<Source> Source::Open(const SourceRequest& request, const Reporter& reporter) {
  convert::Location location =
      JOUST_TRY(convert::OpenLocation(request.source, request.supervised, reporter));
  storage::hub::ModelFiles& files = *location.files;
  const std::vector<std::string> names = files.List();
  // A merged model often keeps its adapter beside it, and an adapter a config.json.
  const bool whole = convert::HasWholeModel(files);
  const bool is_adapter = location.gguf.empty() &&
                          std::ranges::contains(names, storage::hub::kAdapterConfig) &&
                          (!whole || !request.base.empty() || convert::IsOwnBase(files));
  Source source(request.quantization);
  if (is_adapter) {
    JOUST_TRY(RequireAdapterWeights(files));
    source.base_ =
        JOUST_TRY(convert::OpenBase(location, request.base, request.supervised, reporter));
    source.adapter_ = JOUST_TRY(FetchAdapter(files));
  } else if (!request.base.empty()) {
    return Fail(Code::kInvalid,
                "{} is not an adapter, so it takes no base. Leave out model_base or --base.",
                files.name());
  } else if (!location.gguf.empty() || (!whole && !storage::hub::GgufModelsAmong(names).empty())) {
    source.gguf_parts_ = JOUST_TRY(
        storage::hub::ChooseGguf(names, location.gguf, request.quantization, files.name()));
    if (request.quantization == model::Quantization::kQ4Calibrated) {
      reporter.log(Level::kWarning,
                   "A GGUF file is used as it is. To calibrate the model, give its safetensors.");
    }
  } else {
    JOUST_TRY(convert::RequirePlainWeights(files));
  }
  if (std::ranges::contains(names, "value_head.safetensors")) {
    reporter.log(Level::kWarning,
                 fmt::format("{} has a value_head.safetensors, which is not used. For a reward "
                             "model, save it as a sequence classifier.",
                             files.name()));
  }
  source.named_ = std::move(location.files);
  return source;
}

Result<> Source::CompleteOptions(convert::Options& options) const {
  options.adapter = adapter_;
  if (!gguf_parts_.empty() && options.for_vllm) {
    return Fail(Code::kUnsupported, "vLLM loads no GGUF file. Give the model's safetensors.");
  }
  if (!gguf_parts_.empty() && !options.calibration.empty()) {
    return Fail(Code::kUnsupported,
                "A GGUF file cannot be calibrated. Give the model's safetensors.");
  }
  if (gguf_parts_.empty() || !options.head) return {};
  return Fail(Code::kUnsupported,
              "A GGUF file takes no trained head. Give the base's safetensors.");
}

model::ModelFacts Source::Complete(model::ModelFacts facts) const {
  if (base_) facts.base = model::PinnedSource(facts);
  facts.repo = named_->name();
  facts.commit = named_->commit();
  facts.restricted = named_->restricted() || files().restricted();
  if (facts.adapter) facts.adapter->base_is_restricted = files().restricted();
  return facts;
}

Result<model::ModelFacts> Source::Inspect(convert::Options options) const {
  JOUST_TRY(CompleteOptions(options));
  return Complete(JOUST_TRY(gguf_parts_.empty() ? convert::Inspect(files(), options)
                                                : convert::InspectGguf(files(), gguf_parts_)));
}

Result<model::ModelFacts> Source::Convert(const Path& output, const Reporter& reporter,
                                          convert::Options options) const {
  JOUST_TRY(CompleteOptions(options));
  return Complete(JOUST_TRY(
      gguf_parts_.empty() ? convert::Convert(files(), output, quantization_, reporter, options)
                          : convert::JoinGguf(files(), gguf_parts_, output, reporter)));
}

}  // namespace joust::runtime
