#include "arena/vote_export.h"

#include <nlohmann/json.hpp>

#include "base/csv.h"
#include "base/json.h"
#include "base/text.h"

namespace joust::arena {
namespace {

using Cells = std::array<std::string_view, 6>;

std::string VoterOf(const Vote& vote) { return EncodeUtf8(DecodeUtf8(vote.voter.name)); }

double Timestamp(const Battle& battle) {
  return Seconds(battle.created.time_since_epoch()).count();
}

}  // namespace

std::string VoteCsvHeader() {
  return CsvLine(Cells{"id", "model_a", "model_b", "winner", "judge", "tstamp"});
}

std::string VoteCsvLine(const Battle& battle, const Vote& vote) {
  return CsvLine(Cells{battle.id, battle.a.submission_id, battle.b.submission_id,
                       kWinnerNames[vote.verdict], VoterOf(vote),
                       fmt::format("{:.3f}", Timestamp(battle))});
}

std::string VoteJsonLine(const Battle& battle, const Vote& vote) {
  const Json line{{"id", battle.id},
                  {"model_a", battle.a.submission_id},
                  {"model_b", battle.b.submission_id},
                  {"winner", kWinnerNames[vote.verdict]},
                  {"judge", VoterOf(vote)},
                  {"tstamp", Timestamp(battle)}};
  return DumpJson(line) + '\n';
}

}  // namespace joust::arena
