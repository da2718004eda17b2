// Manifests from templates. Values go into parsed YAML, so none can change the structure around it.
#pragma once

#include <nlohmann/json.hpp>

#include "base/file.h"
#include "base/json.h"
#include "control/deploy/kubernetes/settings.h"

namespace joust::control::kubernetes {

// Maps are merged, and so are lists of things with a name. An envFrom is added to ours, which holds
// the pod's secrets. Null removes. All else replaces.
void Overlay(Json& base, const Json& over);

// "${key}" by itself becomes that value, and a list within a list is spliced into it. Inside a
// longer text only a text is put in. An unknown key stays as it is.
Json Fill(const Json& form, const Json& values);

class Templates {
 public:
  // `file` is the operator's, and may be empty.
  static Result<Templates> Load(const Path& file);

  // `key` is one of templates.yaml's. What the operator has under "vllmPod" applies only
  // to a "workerPod" with vLLM.
  Json Render(std::string_view key, const Json& values, bool on_vllm = false) const;

 private:
  Json built_in_;
  Json vllm_;
  Json operators_;
};

}  // namespace joust::control::kubernetes
