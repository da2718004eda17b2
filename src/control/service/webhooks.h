#pragma once

#include <functional>
#include <string>

#include "control/store/store.h"

namespace joust::control {

// Lets admins say which addresses the server calls. Nobody else can, so the server calls no address
// that an admin has not chosen. `changed` says that a delivery is waiting. Thread-safe.
class Webhooks {
 public:
  static constexpr size_t kMostWebhooks = 20;

  Webhooks(Store& store, std::function<void()> changed)
      : store_(store), changed_(std::move(changed)) {}

  // From {url, events, developer}. Only this answer has the secret.
  Result<Json> Add(const Principal& caller, const Json& request);
  Result<Json> List(const Principal& caller);  // Each with its latest deliveries.
  Result<Json> Remove(const Principal& caller, const std::string& id);
  Result<Json> Test(const Principal& caller, const std::string& id);  // Queues the event `test`.

 private:
  Store& store_;
  std::function<void()> changed_;
};

}  // namespace joust::control
