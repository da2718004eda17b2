// Reads the queries of addresses, for the API and for the console. An empty value is an absent one.
#pragma once

#include <initializer_list>

#include "base/time_range.h"
#include "control/service/battles.h"
#include "net/form.h"

namespace joust::front {

// From start_date and end_date.
Result<TimeRange> ReadDates(const net::Form& query);

// A mistyped filter would otherwise pass for one that matches everything.
Result<> RejectUnknown(const net::Form& query, std::initializer_list<std::string_view> known);

struct BattleQuery {
  control::BattleFilter filter;
  control::BattlePaging paging;
};
Result<BattleQuery> ReadBattleQuery(const net::Form& query);

}  // namespace joust::front
