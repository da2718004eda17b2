#include "control/service/voter_rules.h"

#include <nlohmann/json.hpp>

namespace joust::control {
namespace {

Json ExclusionsAsJson(std::span<const Exclusion> exclusions) {
  Json list = Json::array();
  for (const Exclusion& each : exclusions) {
    list.push_back({{"voter", each.voter},
                    {"timestamp", FormatTime(each.time)},
                    {"by", each.by.empty() ? "screening" : each.by},
                    {"reason", each.reason},
                    {"flagged", each.by.empty()}});
  }
  return list;
}

}  // namespace

Result<int64_t> VoterRules::Exclude(const Exclusion& exclusion) {
  const int64_t moved = JOUST_TRY(store_.Exclude(exclusion));
  JOUST_TRY(Rerate());
  return moved;
}

// The approval comes first, so that screening cannot flag them again in between. A key's users are
// screened as before.
Result<int64_t> VoterRules::Include(const std::string& admin, const std::string& voter) {
  const Result<Time> seen = store_.FirstSeen(voter);
  if (!seen && seen.error().code != Code::kNotFound) return std::unexpected(seen.error());
  if (seen && !NamesWholeKey(voter) && !JOUST_TRY(IsTrusted(voter))) {
    JOUST_TRY(store_.Approve({voter, arena::VoterStanding::kCleared, Now(), admin}));
  }
  const int64_t moved = JOUST_TRY(store_.Include(voter));
  JOUST_TRY(Rerate());
  return moved;
}

Result<int64_t> VoterRules::Trust(const std::string& admin, const std::string& voter) {
  JOUST_TRY(store_.FirstSeen(voter));
  JOUST_TRY(store_.Approve({voter, arena::VoterStanding::kTrusted, Now(), admin}));
  return Include(admin, voter);
}

Result<> VoterRules::Untrust(const std::string& admin, const std::string& voter) {
  JOUST_TRY(store_.FirstSeen(voter));
  JOUST_TRY(store_.Approve({voter, arena::VoterStanding::kOrdinary, Now(), admin}));
  return Rerate();
}

Result<Json> VoterRules::ListExcluded() { return store_.Exclusions().transform(ExclusionsAsJson); }

Result<Json> VoterRules::Overview() {
  const std::shared_ptr<const Screening> found = audit_.screening();
  Json overview{{"screening", kEnforcementNames[screening_]},
                {"min_voters", audit_.quorum().min_voters},
                {"spared", ExclusionsAsJson(found->spared)}};
  overview["excluded"] = JOUST_TRY(ListExcluded());
  overview["trusted"] = overview["alarms"] = Json::array();
  for (const auto& [voter, standing, time, by] : JOUST_TRY(store_.Approvals())) {
    if (standing != arena::VoterStanding::kTrusted) continue;
    overview["trusted"].push_back({{"voter", voter}, {"timestamp", FormatTime(time)}, {"by", by}});
  }
  for (const auto& [model, evidence] : found->alarms) {
    overview["alarms"].push_back({{"submission_id", model}, {"reason", evidence}});
  }
  return overview;
}

Result<bool> VoterRules::IsTrusted(const std::string& voter) {
  for (const Approval& each : JOUST_TRY(store_.Approvals())) {
    if (each.voter == voter) return each.standing == arena::VoterStanding::kTrusted;
  }
  return false;
}

Result<> VoterRules::Rerate() {
  JOUST_TRY(audit_.Screen());
  JOUST_TRY(leaderboard_.Refresh());
  return {};
}

}  // namespace joust::control
