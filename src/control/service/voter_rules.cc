#include "control/service/voter_rules.h"

#include <nlohmann/json.hpp>

#include "arena/console_voters.h"
#include "base/text.h"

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
  JOUST_TRY(RequireKeyCounts(voter));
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
  JOUST_TRY(RequireKeyCounts(voter));
  JOUST_TRY(store_.Approve({voter, arena::VoterStanding::kTrusted, Now(), admin}));
  return Include(admin, voter);
}

Result<> VoterRules::Untrust(const std::string& admin, const std::string& voter) {
  if (!JOUST_TRY(IsTrusted(voter))) {
    return Fail(
        Code::kConflict,
        "No admin has trusted '{}' by that name. `joust voters status` lists the trusted. An "
        "application that names no users can only be excluded.",
        Excerpt(voter));
  }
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
  overview["trusted"] = overview["busiest"] = overview["alarms"] = Json::array();
  for (const auto& [voter, votes] : found->busiest) {
    overview["busiest"].push_back({{"voter", voter}, {"votes", votes}});
  }
  for (const auto& [voter, standing, time, by] : JOUST_TRY(store_.Approvals())) {
    if (standing != arena::VoterStanding::kTrusted) continue;
    overview["trusted"].push_back({{"voter", voter}, {"timestamp", FormatTime(time)}, {"by", by}});
  }
  for (const auto& [model, in_favour, evidence] : found->alarms) {
    overview["alarms"].push_back({{"submission_id", model}, {"reason", evidence}});
  }
  return overview;
}

Result<> VoterRules::RequireKeyCounts(const std::string& voter) {
  for (const Exclusion& each : JOUST_TRY(store_.Exclusions())) {
    if (!each.whole_key || each.voter == voter) continue;
    const std::string key = KeyIn(each.voter);
    if (voter != key && voter != std::string(arena::kAccountPrefix) + key &&
        !voter.starts_with(key + "/"))
      continue;
    return Fail(Code::kConflict, "The whole key of '{}' is excluded. Include {} first.",
                Excerpt(voter), each.voter);
  }
  return {};
}

Result<bool> VoterRules::IsTrusted(const std::string& voter) {
  for (const Approval& each : JOUST_TRY(store_.Approvals())) {
    if (each.voter == voter) return each.standing == arena::VoterStanding::kTrusted;
  }
  return false;
}

Result<> VoterRules::Rerate() {
  JOUST_TRY(leaderboard_.Refresh());
  return {};
}

}  // namespace joust::control
