// A LoRA adapter as a file of its own, in the GGUF form that llama.cpp reads too.
#pragma once

#include "base/progress.h"
#include "model/model_ref.h"
#include "runtime/convert/adapter.h"

namespace joust::runtime::convert {

// `plan` is the base's, after the adapter's ApplyToConfig(). It does not look at tokenizers.
model::AdapterFacts FactsOfAdapter(const Adapter& adapter, const Plan& plan);

// kUnsupported if it must be merged, and kCorrupt if it was trained on a base of another shape.
// `base` names that in messages. The caller commits `file`.
Result<> WriteLoraGguf(const Adapter& adapter, const Plan& plan, const std::string& base,
                       AtomicFile& file, const Reporter& reporter);

}  // namespace joust::runtime::convert
