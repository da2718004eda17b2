#include "front/api/queries.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "control/trial/language.h"

namespace joust::front {
namespace {

std::unexpected<Error> WrongParameter(const std::string& name, std::string_view value,
                                      std::string_view expected) {
  return Fail({.code = Code::kInvalid, .subject = name}, "{} must be {}, not '{}'.", name, expected,
              Excerpt(value));
}

template <typename Enum, size_t kCount>
Result<std::optional<Enum>> ReadNamed(const net::Form& query, const std::string& name,
                                      const Names<Enum, kCount>& names) {
  const std::string given = net::FieldOf(query, name);
  if (given.empty() || names.Find(given)) return names.Find(given);
  return WrongParameter(name, given, names.Choices());
}

Result<> ReadTagFilters(const net::Form& query, control::BattleFilter& filter) {
  for (const auto& [name, tag] : query) {
    if (name != "tag" || tag.empty()) continue;
    const size_t colon = tag.find(':');
    if (colon == 0 || colon == std::string::npos) return WrongParameter(name, tag, "KEY:VALUE");
    filter.tags.emplace_back(tag.substr(0, colon), tag.substr(colon + 1));
  }
  if (filter.tags.size() <= model::kMaxTags) return {};
  return Fail({.code = Code::kUnsupported, .subject = "tag"},
              "A battle has at most {} tags. Ask for fewer.", model::kMaxTags);
}

Result<> CheckBattleFilter(const control::BattleFilter& filter) {
  constexpr size_t kMostWords = 32;
  using enum control::BattleOutcome;
  const size_t words = control::WordsOf(filter.words).size();
  if (!filter.words.empty() && (words == 0 || words > kMostWords)) {
    return WrongParameter("words", filter.words,
                          fmt::format("1 to {} words of letters or digits", kMostWords));
  }
  if (!filter.depth.empty() && !std::ranges::contains(arena::kDepthRanges, filter.depth)) {
    return WrongParameter("depth", filter.depth,
                          fmt::format("one of {}", fmt::join(arena::kDepthRanges, ", ")));
  }
  const bool needs_model = !filter.rival.empty() || std::ranges::contains(filter.outcomes, kWin) ||
                           std::ranges::contains(filter.outcomes, kLoss);
  if (needs_model && filter.model.empty()) {
    return Fail({.code = Code::kInvalid, .subject = "model"},
                "A rival, a win and a loss are a model's. Give model too.");
  }
  if (filter.rival.empty() || filter.rival != filter.model) return {};
  return Fail({.code = Code::kInvalid, .subject = "rival"},
              "A model never battles itself. Choose another rival.");
}

Result<control::BattlePaging> ReadPaging(const net::Form& query) {
  control::BattlePaging paging{.limit = control::Battles::kUsualPage};
  if (const std::string limit = net::FieldOf(query, "limit"); !limit.empty()) {
    paging.limit = ParseNumber<size_t>(limit).value_or(0);
    if (paging.limit == 0 || paging.limit > control::Battles::kLargestPage) {
      return WrongParameter(
          "limit", limit,
          fmt::format("a whole number from 1 to {}", control::Battles::kLargestPage));
    }
  }
  if (const std::string cursor = net::FieldOf(query, "cursor"); !cursor.empty()) {
    paging.before = ParseNumber<int64_t>(cursor).value_or(0);
    if (paging.before <= 0)
      return WrongParameter("cursor", cursor, "the `next` of an earlier page");
  }
  return paging;
}

}  // namespace

Result<TimeRange> ReadDates(const net::Form& query) {
  TimeRange range;
  for (const auto& [name, bound] :
       {std::pair("start_date", &range.start), std::pair("end_date", &range.end)}) {
    const std::string given = net::FieldOf(query, name);
    if (given.empty()) continue;
    const Result<Time> time = ParseIsoTime(given);
    if (!time)
      return Fail({.code = Code::kInvalid, .subject = name}, "{}: {}", name, time.error().message);
    *bound = *time;
  }
  return range;
}

Result<> RejectUnknown(const net::Form& query, std::initializer_list<std::string_view> known) {
  for (const std::string& name : std::views::keys(query)) {
    if (!std::ranges::contains(known, name)) {
      return Fail({.code = Code::kInvalid, .subject = Excerpt(name)},
                  "There is no parameter '{}'. This takes {}.", Excerpt(name),
                  fmt::join(known, ", "));
    }
    if (name != "tag" && query.count(name) > 1) {
      return Fail({.code = Code::kInvalid, .subject = name}, "{} is given twice. Give it once.",
                  name);
    }
  }
  return {};
}

Result<BattleQuery> ReadBattleQuery(const net::Form& query) {
  JOUST_TRY(RejectUnknown(query, {"model", "rival", "outcome", "flaw", "words", "tag", "character",
                                  "depth", "start_date", "end_date", "limit", "cursor"}));
  const auto trimmed = [&](const std::string& name) {
    return std::string(Trim(net::FieldOf(query, name)));
  };
  control::BattleFilter filter{.model = trimmed("model"),
                               .rival = trimmed("rival"),
                               .words = trimmed("words"),
                               .character = net::FieldOf(query, "character"),
                               .depth = trimmed("depth")};
  // In an address that is typed by hand, the plus of the last range reads as a space.
  if (filter.depth + "+" == arena::kDepthRanges.back()) filter.depth += '+';
  filter.time = JOUST_TRY(ReadDates(query));
  filter.flaw = JOUST_TRY(ReadNamed(query, "flaw", control::kFlawNames));
  if (const auto outcome = JOUST_TRY(ReadNamed(query, "outcome", control::kBattleOutcomeNames))) {
    filter.outcomes.push_back(*outcome);
  }
  JOUST_TRY(ReadTagFilters(query, filter));
  JOUST_TRY(CheckBattleFilter(filter));
  const control::BattlePaging paging = JOUST_TRY(ReadPaging(query));
  return BattleQuery{std::move(filter), paging};
}

}  // namespace joust::front
