#include "control/service/slice_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text.h"

namespace joust::control {
namespace {

constexpr std::string_view kByDepth = "depth";
constexpr std::string_view kByCharacter = "character";
constexpr std::string_view kByTag = "tag:";

// A tag such as a session's id has a value for every few votes, and would drown the others.
constexpr size_t kMostSplits = 20;
constexpr size_t kMostSlicesInSplit = 20;

struct NamedSlice {
  std::string_view by;
  std::string_view value;
};

// The largest of a split's slices, largest first. Depths keep their own order.
std::vector<std::string_view> ValuesToShow(std::string_view by,
                                           const std::map<std::string, arena::Slice>& slices) {
  std::vector<std::string_view> values(std::from_range, std::views::keys(slices));
  std::ranges::stable_sort(values, {}, [&](std::string_view value) {
    if (by == kByDepth)
      return std::ranges::find(arena::kDepthRanges, value) - arena::kDepthRanges.begin();
    return -std::ssize(slices.at(std::string(value)));
  });
  values.resize(std::min(values.size(), kMostSlicesInSplit));
  return values;
}

size_t VotesIn(const std::map<std::string, arena::Slice>& slices) {
  size_t votes = 0;
  for (const arena::Slice& slice : std::views::values(slices)) votes += slice.size();
  return votes;
}

std::string DescribeSlice(const NamedSlice& slice) {
  if (slice.by == kByDepth) return fmt::format("at a depth of {} messages", slice.value);
  if (slice.by == kByCharacter) return fmt::format("with the character {}", slice.value);
  return fmt::format("with the tag {}:{}", slice.by.substr(kByTag.size()), slice.value);
}

Json SliceAsJson(std::string_view value, size_t votes, const arena::RatingSnapshot& fit) {
  std::vector ranking(std::from_range, std::views::keys(fit.ratings()));
  std::ranges::stable_sort(ranking, {}, [&](const std::string& id) {
    const arena::Rating& rating = fit.ratings().at(id);
    return std::pair(rating.group, -rating.rating);
  });
  Json ratings = Json::object();
  for (const auto& [id, rating] : fit.ratings()) {
    ratings[id] = {{"rating", rating.rating},
                   {"interval", Json::array({rating.low(), rating.high()})},
                   {"votes", rating.battles},
                   {"wins", rating.wins},
                   {"provisional", rating.provisional},
                   {"group", rating.group}};
  }
  return {
      {"value", value}, {"votes", votes}, {"ranking", ranking}, {"ratings", std::move(ratings)}};
}

Json DifferenceAsJson(const arena::SliceDifference& difference, const NamedSlice& slice,
                      const std::string& id, const std::string& name) {
  const bool is_better = difference.score > difference.expected_score;
  return {{"by", slice.by},
          {"value", slice.value},
          {"model", id},
          {"is_better", is_better},
          {"votes", difference.votes},
          {"score", difference.score},
          {"expected_score", difference.expected_score},
          {"explanation",
           fmt::format("{} does {} {}. It scores {:.0f}% in its {} votes there, where the overall "
                       "ratings predict {:.0f}%.",
                       name, is_better ? "better" : "worse", DescribeSlice(slice),
                       100 * difference.score, difference.votes, 100 * difference.expected_score)}};
}

}  // namespace

std::optional<arena::LoggedVote> CountedVoteOf(const StoredBattle& stored) {
  const StoredVote* own = stored.own_vote();
  const arena::Battle& battle = stored.battle;
  if (!own || !own->counts || battle.a.submission_id == battle.b.submission_id) return std::nullopt;
  // Two names in 4 billion share a digest, which only makes them one cluster.
  const auto digest = [](const std::string& name) {
    return name.empty() ? arena::LoggedVote::kUnknown
                        : static_cast<uint32_t>(std::hash<std::string>()(name));
  };
  return arena::LoggedVote{.voter = digest(own->is_trusted ? "" : own->vote.voter.name),
                           .conversation = digest(battle.conversation_id),
                           .score = arena::ScoreOf(own->vote.verdict)};
}

Result<> SliceReport::CheckSplit(std::string_view by) const {
  if (by.empty() || by == kByDepth) return {};
  if (by != kByCharacter && !by.starts_with(kByTag)) {
    return Fail({.code = Code::kInvalid, .subject = "by"},
                "'{}' is no way to split the votes. Give depth, character or tag:KEY.",
                Excerpt(by));
  }
  if (reads_conversations_) return {};
  return Fail(Code::kForbidden,
              "This server shows developers neither tags nor characters. Split by depth.");
}

void SliceReport::Add(const StoredBattle& stored) {
  std::optional<arena::LoggedVote> vote = CountedVoteOf(stored);
  if (!vote) return;
  const arena::Battle& battle = stored.battle;
  vote->a = NumberOfModel(battle.a.submission_id);
  vote->b = NumberOfModel(battle.b.submission_id);
  vote->voter = voter_numbers_.try_emplace(vote->voter, voter_numbers_.size()).first->second;
  log_.voters.resize(voter_numbers_.size());

  const auto index = static_cast<uint32_t>(log_.votes.size());
  log_.votes.push_back(*vote);
  const auto put = [&](std::string_view by, std::string_view value) {
    splits_[std::string(by)][std::string(value)].push_back(index);
  };
  put(kByDepth, arena::RangeOfDepth(battle.depth));
  if (!reads_conversations_) return;
  if (!battle.character.empty()) put(kByCharacter, battle.character);
  for (const auto& [key, value] : battle.tags) put(std::string(kByTag) + key, value);
}

Json SliceReport::Show(const std::string& by,
                       const std::map<std::string, std::string>& names) const {
  Json shown{{"votes", log_.votes.size()}, {"model_names", names}};
  shown["splits"] = shown["differences"] = shown["warnings"] = Json::array();
  // The one that is asked for comes first, and then those that cover most votes.
  std::vector split_names(std::from_range, std::views::keys(splits_));
  std::ranges::stable_sort(split_names, std::greater(), [&](const std::string& name) {
    return std::pair(name == by, VotesIn(splits_.at(name)));
  });
  if (split_names.size() > kMostSplits) {
    shown["warnings"].push_back(
        fmt::format("Of {} ways to split the votes, only {} are used. Ask for another by its name.",
                    split_names.size(), kMostSplits));
    split_names.resize(kMostSplits);
  }
  shown["choices"] = split_names;

  std::vector<NamedSlice> named;
  std::vector<arena::Slice> slices;
  for (const std::string& name : split_names) {
    const std::map<std::string, arena::Slice>& split = splits_.at(name);
    const bool is_wanted = by.empty() || name == by;
    Json rated = Json::array();
    for (const std::string_view value : ValuesToShow(name, split)) {
      named.push_back({name, value});
      const arena::Slice& slice = slices.emplace_back(split.at(std::string(value)));
      if (!is_wanted) continue;
      rated.push_back(SliceAsJson(value, slice.size(), arena::RateSlice(log_, slice)));
    }
    if (!is_wanted) continue;
    shown["splits"].push_back(
        {{"by", name}, {"omitted_slices", split.size() - rated.size()}, {"slices", rated}});
  }

  const arena::SliceFindings findings = arena::CompareSlices(log_, slices);
  shown["comparisons"] = findings.comparisons;
  for (const arena::SliceDifference& each : findings.differences) {
    if (!by.empty() && named[each.slice].by != by) continue;
    const std::string& id = log_.models[each.model];
    shown["differences"].push_back(DifferenceAsJson(each, named[each.slice], id, names.at(id)));
  }
  return shown;
}

uint32_t SliceReport::NumberOfModel(const std::string& id) {
  const auto number =
      static_cast<uint32_t>(std::ranges::find(log_.models, id) - log_.models.begin());
  if (number == log_.models.size()) log_.models.push_back(id);
  return number;
}

}  // namespace joust::control
