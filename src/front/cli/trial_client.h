// The trial API, whether a server answers it or this process does.
#pragma once

#include <variant>

#include "control/service/trials.h"
#include "wire/api_client.h"

namespace joust::front {

// The trials in a database that this process has opened.
struct LocalTrials {
  using Command = std::function<Result<>(const LocalTrials& local)>;

  control::Trials& trials;
  // Has this process do a trial's work from now on. False while another one has the data folder.
  std::function<Result<bool>(const std::string& trial_id)> work_on;
};

class TrialClient {
 public:
  // Whoever can open the database may do anything in it. Their trials have this owner.
  static constexpr const char* kLocalOwner = "local";

  explicit TrialClient(wire::ApiClient server) : through_(std::move(server)) {}
  explicit TrialClient(const LocalTrials& local) : through_(local) {}

  const LocalTrials* local() const { return std::get_if<LocalTrials>(&through_); }  // Or null.

  // `route` is one of TrialCalls().
  Result<Json> Get(std::string_view route, const std::string& id = "",
                   std::optional<size_t> from = std::nullopt) const;
  Result<Json> Post(std::string_view route, const std::string& id, const Json& body) const;

 private:
  std::variant<wire::ApiClient, LocalTrials> through_;
};

}  // namespace joust::front
