#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "control/service/battle_reader.h"

namespace joust::control {

// Reads and searches past battles, for those whom a BattleReader allows. Thread-safe.
class Battles {
 public:
  static constexpr size_t kUsualPage = 50;
  static constexpr size_t kLargestPage = 200;

  Battles(Store& store, OwnerReading owners_read) : store_(store), owners_read_(owners_read) {}

  bool AreOpenTo(const Viewer& viewer) const;

  Result<Json> Get(const Principal& caller, const std::string& id);
  // {battles, next, warnings}, newest first. `next` is the cursor of the next page, or null.
  Result<Json> Find(const Principal& caller, const BattleFilter& filter,
                    const BattlePaging& paging);

  // Each call gives some more lines of JSON, one for each battle, and at last nothing.
  using Lines = std::function<Result<std::optional<std::string>>()>;
  Result<Lines> Export(const Principal& caller, const BattleFilter& filter);

  // The ratings in each slice of the caller's latest voted battles, as docs/reference/slices.md has
  // them. `by` is "character", "depth", "tag:KEY", or empty for all.
  Result<Json> Slices(const Principal& caller, const std::string& by);

  // Empties the index's queue, with a third of one processor.
  Result<> Index(const std::stop_token& stop);

 private:
  Store& store_;
  OwnerReading owners_read_;
};

// Indexes what has happened lately, so that a search sees it. Returns a warning if older battles
// are still waiting, as they are after an upgrade or a restore.
Result<std::optional<std::string>> CatchUpIndex(Store& store);

}  // namespace joust::control
