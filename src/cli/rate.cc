#include "cli/rate.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/terminal.h"
#include "rating/bradley_terry.h"
#include "rating/vote_file.h"

namespace joust {

Result<> RateFile(const Path& votes, bool json) {
  const std::vector<PairTally> tallies = JOUST_TRY(ReadFile(votes).and_then(ParseVotes));
  const std::map<std::string, Rating> ratings = FitRatings(tallies);
  if (ratings.empty()) {
    return Fail(Code::kInvalid, "{} has no votes between two models. Add some below its header.",
                votes.string());
  }
  if (json) {
    Json all;
    for (const auto& [model, rating] : ratings) {
      all[model] = {{"rating", rating.rating},
                    {"se", rating.se},
                    {"interval", {rating.low(), rating.high()}},
                    {"battles", rating.battles},
                    {"wins", rating.wins},
                    {"provisional", rating.provisional},
                    {"group", rating.group}};
    }
    PrintJson(all);
    return {};
  }
  std::vector<std::pair<std::string, Rating>> ranked(ratings.begin(), ratings.end());
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) {
    return std::pair(entry.second.group, -entry.second.rating);
  });
  std::vector<std::vector<std::string>> rows{{"Model", "Rating", "95% interval", "Battles"}};
  for (const auto& [model, rating] : ranked) {
    rows.push_back({model, fmt::format("{:.1f}", rating.rating),
                    fmt::format("{:.1f} to {:.1f}", rating.low(), rating.high()),
                    std::to_string(rating.battles), rating.provisional ? "provisional" : "",
                    rating.group > 0 ? fmt::format("separate group {}", rating.group) : ""});
  }
  PrintTable(rows);
  return {};
}

}  // namespace joust
