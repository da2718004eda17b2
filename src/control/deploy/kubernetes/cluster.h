// What workers and jobs have in common: one namespace, and this installation's share of it.
#pragma once

#include <map>
#include <memory>

#include "control/deploy/kubernetes/api.h"
#include "control/deploy/kubernetes/templates.h"
#include "storage/s3/config.h"

namespace joust::control::kubernetes {

using TextMap = std::map<std::string, std::string>;

struct Cluster {
  // `installation` labels all that is ours. Servers that share a database give the same.
  static Result<std::shared_ptr<const Cluster>> Open(const Settings& settings,
                                                     storage::s3::Config bucket,
                                                     std::string installation,
                                                     const Environment& env);

  // Selects our objects that have `label`, which may say "key" or "key=value".
  std::string Selector(std::string_view label) const;

  // What all templates may use. `memory` and `disk` are in bytes.
  Json Values(const std::string& name, const TextMap& labels, std::vector<std::string> arguments,
              uint64_t memory, uint64_t disk) const;

  // The secrets that `values` name: one with S3's variables, and one for each of `others`. They go
  // with `owner`, so we need no right to read or to delete a secret.
  Result<> CreateSecrets(const Json& owner, const Json& values,
                         std::map<std::string, TextMap> others) const;

  Settings settings;
  Api api;
  Templates templates;
  storage::s3::Config bucket;
  std::string installation;
};

// Has Kubernetes delete `object` when `owner` goes.
Json OwnedBy(const Json& owner, Json object);

std::string Mebibytes(uint64_t bytes);  // As a manifest spells it, rounded up.

}  // namespace joust::control::kubernetes
