// The doctor's checks of the converted models, and of the servers that are running.
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "control/server/doctor_checks.h"
#include "storage/artifacts/artifacts.h"
#include "storage/artifacts/digests.h"
#include "storage/s3/bucket.h"
#include "wire/envelope.h"

namespace joust::control::doctor {

Result<Finding> CheckArtifacts(const ServerConfig& config, const sql::DatabaseInfo& info,
                               const Environment& env) {
  std::vector lost(std::from_range, info.served_artifacts);
  const bool in_s3 = !config.s3.url.empty();
  if (in_s3) {
    const storage::s3::Config place = JOUST_TRY(storage::s3::Configure(config.s3, env));
    const std::vector<std::string> objects =
        JOUST_TRY(storage::s3::Bucket(place, {}, {1, Seconds(10)}).List());
    std::erase_if(lost,
                  [&](const std::string& name) { return std::ranges::contains(objects, name); });
  } else {
    storage::Digests digests(config.data / "artifacts");
    std::erase_if(lost,
                  [&](const std::string& name) { return digests.Compare(name, {}).has_value(); });
  }
  if (lost.empty()) {
    return Finding{fmt::format("The converted files of the deployed models are there{}.",
                               in_s3 ? "" : ", and none differs from its digest")};
  }
  return Fail(Code::kCorrupt,
              "These converted files are missing or damaged: {}. A running server converts them "
              "again by itself. If it cannot, their submissions' logs say why.",
              fmt::join(lost, ", "));
}

Result<Finding> CheckServer(const std::string& url) {
  const Json health =
      JOUST_TRY(wire::CallJson({.url = url + "/api/health", .timeout = Seconds(10)},
                               "The server at " + url, "Read its log, and restart it."));
  std::string problems;
  for (const Json& each : Member(health, "problems"))
    problems += " " + Printable(StringOr(each, "message"));
  if (problems.empty()) return Finding{fmt::format("The server at {} reports no problem.", url)};
  return Fail(Code::kUnavailable, "The server at {} is in trouble.{}", url, problems);
}

}  // namespace joust::control::doctor
