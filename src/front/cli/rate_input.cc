#include "front/cli/rate_input.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "arena/bradley_terry.h"
#include "arena/clustering.h"
#include "arena/newcomer_alarm.h"
#include "arena/screening.h"
#include "arena/vote_file.h"
#include "base/log.h"
#include "base/text.h"

namespace joust::front {
namespace {

// For n models, a fit takes 16 n^2 bytes and time cubic in n. The other two take more of both.
constexpr size_t kMostRatedModels = 5000;
constexpr size_t kMostClusteredModels = 2000;
constexpr size_t kMostEstimatedModels = 1000;

constexpr records::Column kVoterColumn{"judge", "voter worker"};

Result<> CheckSize(std::span<const arena::PairTally> tallies, size_t limit, std::string_view flag) {
  std::unordered_set<std::string_view> models;
  for (const arena::PairTally& tally : tallies) models.insert({tally.a, tally.b});
  if (models.size() <= limit) return {};
  return Fail(Code::kUnsupported,
              "The votes name {} models, and the limit is {}{}. Check that the columns hold the "
              "models' names, and not their replies.",
              models.size(), limit, flag.empty() ? "" : fmt::format(" with {}", flag));
}

// One file's column cannot be read as two, so screening and clustering each read the file. Each
// leaves out what --columns says about the other's columns.
Result<arena::VoteFile> ReadVotesBy(const arena::VoteKeys& keys, records::Source source,
                                    const RateOptions& options) {
  std::vector<std::string> others = options.clusters;
  if (options.screen) others.emplace_back(kVoterColumn.name);
  std::erase_if(source.columns, [&](const std::string& entry) {
    const std::string name = records::Keyword(entry.substr(0, entry.find('=')));
    return std::ranges::contains(others, name, records::Keyword) &&
           name != records::Keyword(keys.voter.name) &&
           name != records::Keyword(keys.conversation.name);
  });
  arena::VoteFile file = JOUST_TRY(arena::ParseVoteFile(source, keys));
  JOUST_TRY(CheckSize(file.tallies, kMostClusteredModels, "--cluster or --screen"));
  return file;
}

void ScreenAndReport(arena::VoteFile& file, const std::string& name) {
  arena::VoteLog& log = file.log;
  if (std::ranges::all_of(log.votes, [](const auto& each) { return each.score >= 0; })) {
    Log(Level::kInfo, fmt::format("{} has no battle with the winner `skipped`, so voters who skip "
                                  "to one model's battles cannot be found.",
                                  name));
  }
  const std::vector<arena::FlaggedVoter> flagged = arena::ScreenVoters(log);
  for (const auto& [voter, evidence] : flagged) {
    Log(Level::kWarning,
        fmt::format("The votes of {} are left out. {}", log.voters[voter].name, evidence));
  }
  Log(Level::kInfo,
      fmt::format("Screening flagged {} of {} voters.", flagged.size(), log.voters.size() - 1));
  arena::ExcludeVoters(flagged, log);
  if (!flagged.empty()) file.tallies = log.Tallies();
  for (const arena::NewcomerAlarm& alarm : arena::FindNewcomerAlarms(log)) {
    Log(Level::kWarning, alarm.evidence);
  }
}

// One cluster cannot show how much clusters differ.
void WarnOfSingleClusters(const arena::VoteLog& log, std::span<const std::string> columns) {
  constexpr std::array kKeys{&arena::LoggedVote::voter, &arena::LoggedVote::conversation};
  for (const auto& [column, key] : std::views::zip(columns, kKeys)) {
    std::map<uint32_t, uint32_t> only;  // Each model's cluster, or kUnknown if it has several.
    for (const arena::LoggedVote& vote : log.votes) {
      if (!vote.is_vote()) continue;
      for (const uint32_t model : {vote.a, vote.b}) {
        uint32_t& cluster = only.try_emplace(model, vote.*key).first->second;
        if (cluster != vote.*key) cluster = arena::LoggedVote::kUnknown;
      }
    }
    std::erase_if(only,
                  [](const auto& each) { return each.second == arena::LoggedVote::kUnknown; });
    if (only.empty()) continue;
    Log(Level::kWarning,
        fmt::format("For {} of the models, such as '{}', every vote has the same '{}'. Their "
                    "intervals hold only for that one.",
                    only.size(), Excerpt(log.models[only.begin()->first]), Excerpt(column)));
  }
}

Result<FittedVotes> FitWithKeys(records::Source source, const RateOptions& options) {
  std::optional<arena::VoteFile> screened;
  if (options.screen) {
    screened = JOUST_TRY(ReadVotesBy({kVoterColumn}, source, options));
    ScreenAndReport(*screened, source.name);
    if (options.clusters.empty()) {
      return FittedVotes{screened->tallies, arena::FitSnapshot(screened->tallies, options.anchor)};
    }
    source.reporter.log = [](Level /*level*/, const std::string& /*said_already*/) {};
  }
  arena::VoteKeys keys{{options.clusters.front()}};
  if (options.clusters.size() > 1) keys.conversation.name = options.clusters.back();
  arena::VoteFile file = JOUST_TRY(ReadVotesBy(keys, source, options));
  WarnOfSingleClusters(file.log, options.clusters);
  if (screened) {
    for (const auto& [vote, judged] : std::views::zip(file.log.votes, screened->log.votes)) {
      if (!screened->log.Counts(judged)) vote.count = 0;
    }
    file.tallies = std::move(screened->tallies);
  }
  arena::RatingSnapshot snapshot = arena::FitSnapshot(file.tallies, options.anchor);
  snapshot.Widen(std::make_shared<const arena::Clustering>(file.log, snapshot));
  return FittedVotes{std::move(file.tallies), std::move(snapshot)};
}

Result<FittedVotes> FitWithoutKeys(const records::Source& source, const RateOptions& options) {
  std::vector<arena::PairTally> tallies = JOUST_TRY(arena::ParseVotes(source));
  JOUST_TRY(CheckSize(tallies, kMostRatedModels, ""));
  arena::RatingSnapshot snapshot = arena::FitSnapshot(tallies, options.anchor);
  return FittedVotes{std::move(tallies), std::move(snapshot)};
}

Result<> CheckClusterColumns(std::span<const std::string> columns) {
  if (std::ranges::contains(columns, "", records::Keyword)) {
    return Fail(Code::kInvalid, "--cluster has no name. Give that of a column, such as judge.");
  }
  if (columns.size() > 2) {
    return Fail(Code::kInvalid, "--cluster is given {} columns. Give one or two.", columns.size());
  }
  if (columns.size() == 2 && records::Keyword(columns[0]) == records::Keyword(columns[1])) {
    return Fail(Code::kInvalid, "--cluster names '{}' twice. Give it once.", Excerpt(columns[0]));
  }
  return {};
}

}  // namespace

Result<FittedVotes> FitVotes(const RateOptions& options) {
  JOUST_TRY(CheckClusterColumns(options.clusters));
  const std::string content = JOUST_TRY(ReadFile(options.votes));
  const records::Source source{content, options.votes.string(), options.columns, {Log}};
  const bool has_keys = options.screen || !options.clusters.empty();
  FittedVotes fit =
      JOUST_TRY(has_keys ? FitWithKeys(source, options) : FitWithoutKeys(source, options));
  if (fit.snapshot.ratings().empty()) {
    return Fail(Code::kInvalid, "{} has no votes between two models. Add some.", source.name);
  }
  if (options.anchor && !fit.snapshot.Find(options.anchor->id)) {
    return Fail(
        Code::kInvalid, "The anchor '{}' has no votes in {}. Name a model that has, such as '{}'.",
        Excerpt(options.anchor->id), source.name, Excerpt(fit.snapshot.ratings().begin()->first));
  }
  return fit;
}

Result<std::vector<arena::PairTally>> ReadVerdicts(const RateOptions& options,
                                                   std::span<const arena::PairTally> votes) {
  const std::string name = options.judged.string();
  Result<std::vector<arena::PairTally>> verdicts =
      arena::ParseVotes({JOUST_TRY(ReadFile(options.judged)), name, options.judged_columns, {Log}});
  if (!verdicts) {
    return Fail(verdicts.error(), "{}",
                ReplaceAll(verdicts.error().message, "--columns", "--judged-columns"));
  }
  if (std::ranges::none_of(*verdicts, &arena::PairTally::total)) {
    return Fail(Code::kInvalid, "{} has no verdicts between two models. Add some.", name);
  }
  std::vector<arena::PairTally> both = *verdicts;
  both.append_range(votes);
  JOUST_TRY(CheckSize(both, kMostEstimatedModels, "--judged"));
  return verdicts;
}

}  // namespace joust::front
