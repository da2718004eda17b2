#include "control/service/battles.h"

#include <nlohmann/json.hpp>

#include "control/service/record.h"
#include "control/service/slice_report.h"
#include "control/store/battle_terms.h"

namespace joust::control {
namespace {

// A search by time alone needs no index.
Result<std::optional<std::string>> CatchUpFor(Store& store, const BattleFilter& filter) {
  if (SearchTermsOf(filter).empty()) return std::nullopt;
  return CatchUpIndex(store);
}

Result<Page<StoredBattle>> FindReadable(Store& store, BattleReader& reader,
                                        const BattleFilter& filter, const BattlePaging& paging) {
  Page<StoredBattle> found = JOUST_TRY(store.battle_search().Find(filter, paging));
  Page<StoredBattle> readable{.cursor = found.cursor};
  for (StoredBattle& each : found.items) {
    if (JOUST_TRY(reader.MayRead(each))) readable.items.push_back(std::move(each));
  }
  return readable;
}

Json ListOfWarnings(const std::optional<std::string>& warning) {
  return warning ? Json::array({*warning}) : Json::array();
}

}  // namespace

Result<std::optional<std::string>> CatchUpIndex(Store& store) {
  constexpr size_t kMostRounds = 10;
  for (size_t round = 0; round < kMostRounds; ++round) {
    if (!JOUST_TRY(store.battle_search().IndexSome())) return std::nullopt;
  }
  return "The server is still indexing older battles, so some may be missing. Try again in a few "
         "minutes.";
}

bool Battles::AreOpenTo(const Viewer& viewer) const {
  return viewer && BattleReader::For(store_, *viewer, owners_read_);
}

Result<Json> Battles::Get(const Principal& caller, const std::string& id) {
  BattleReader reader = JOUST_TRY(BattleReader::For(store_, caller, owners_read_));
  const StoredBattle stored = JOUST_TRY(store_.battle_search().Get(id));
  if (!JOUST_TRY(reader.MayRead(stored))) return NoSuchBattle(id);
  return reader.Show(stored);
}

Result<Json> Battles::Find(const Principal& caller, const BattleFilter& filter,
                           const BattlePaging& paging) {
  BattleReader reader = JOUST_TRY(BattleReader::For(store_, caller, owners_read_));
  const BattleFilter narrowed = JOUST_TRY(reader.Narrow(filter));
  const std::optional<std::string> warning = JOUST_TRY(CatchUpFor(store_, narrowed));
  const Page<StoredBattle> page = JOUST_TRY(FindReadable(store_, reader, narrowed, paging));
  Json battles = Json::array();
  for (const StoredBattle& each : page.items) battles.push_back(JOUST_TRY(reader.Show(each)));
  return Json{{"battles", std::move(battles)},
              {"next", page.cursor == 0 ? Json() : Json(std::to_string(page.cursor))},
              {"warnings", ListOfWarnings(warning)}};
}

Result<Battles::Lines> Battles::Export(const Principal& caller, const BattleFilter& filter) {
  BattleReader reader = JOUST_TRY(BattleReader::For(store_, caller, owners_read_));
  BattleFilter narrowed = JOUST_TRY(reader.Narrow(filter));
  // A file has no place for a warning, and must not pass for whole.
  if (const std::optional<std::string> warning = JOUST_TRY(CatchUpFor(store_, narrowed))) {
    return Fail({.code = Code::kUnavailable, .retry_after = Seconds(60)}, "{}", *warning);
  }
  return [&store = store_, reader = std::move(reader), narrowed = std::move(narrowed),
          paging = BattlePaging{.limit = kLargestPage},
          ended = false] mutable -> Result<std::optional<std::string>> {
    if (ended) return std::nullopt;
    const Page<StoredBattle> page = JOUST_TRY(FindReadable(store, reader, narrowed, paging));
    paging.before = page.cursor;
    ended = page.cursor == 0;
    std::string lines;
    for (const StoredBattle& each : page.items)
      lines += DumpJson(JOUST_TRY(reader.Show(each))) + '\n';
    return lines;
  };
}

Result<Json> Battles::Slices(const Principal& caller, const std::string& by) {
  BattleReader reader = JOUST_TRY(BattleReader::For(store_, caller, owners_read_));
  const BattleFilter voted = JOUST_TRY(reader.Narrow({.outcomes = {BattleOutcome::kVoted}}));
  const std::optional<std::string> warning = JOUST_TRY(CatchUpIndex(store_));
  SliceReport report(reader.reads_conversations());
  JOUST_TRY(report.CheckSplit(by));
  BattlePaging paging{.limit = kPageRows, .with_texts = false};
  size_t battles_read = 0;
  do {
    const Page<StoredBattle> page = JOUST_TRY(FindReadable(store_, reader, voted, paging));
    for (const StoredBattle& each : page.items) report.Add(each);
    paging.before = page.cursor;
    battles_read += paging.limit;
  } while (paging.before != 0 && battles_read < SliceReport::kMostBattles);

  std::map<std::string, std::string> names;
  for (const std::string& id : report.models())
    names[id] = DisplayName(*JOUST_TRY(reader.SubmissionOf(id)));
  Json shown = report.Show(by, names);
  if (warning) shown["warnings"].push_back(*warning);
  if (paging.before != 0) {
    shown["warnings"].push_back(fmt::format("Only the latest {} voted battles are used.",
                                            fmt::group_digits(SliceReport::kMostBattles)));
  }
  return shown;
}

Result<> Battles::Index(const std::stop_token& stop) {
  for (bool more = true; more;) {
    const Stopwatch stopwatch;
    more = JOUST_TRY(store_.battle_search().IndexSome()) && SleepFor(2 * stopwatch.Elapsed(), stop);
  }
  return {};
}

}  // namespace joust::control
