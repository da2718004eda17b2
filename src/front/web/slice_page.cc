#include <nlohmann/json.hpp>

#include "front/web/chart.h"
#include "front/web/visit.h"

namespace joust::front::web {
namespace {

std::string LinkToSlice(const std::string& by, const std::string& value, const std::string& model) {
  net::Form query{{"model", model}, {"outcome", "voted"}};
  if (by.starts_with("tag:")) {
    query.emplace("tag", by.substr(by.find(':') + 1) + ":" + value);
  } else {
    query.emplace(by, value);
  }
  return "/battles?" + net::EncodeForm(query);
}

// All slices of a split share one scale.
Axis ScaleOfSplit(const Json& split) {
  std::vector<double> ends;
  for (const Json& slice : split["slices"]) {
    for (const Json& rating : slice["ratings"])
      ends.append_range(rating["interval"].get<std::vector<double>>());
  }
  return Axis(ends);
}

// Gives each slice `rows`, with the best model first.
void AddRowsToSplit(const Json& names, Json& split) {
  const Axis scale = ScaleOfSplit(split);
  for (Json& slice : split["slices"]) {
    for (const std::string id : slice["ranking"]) {
      const Json& rating = slice["ratings"][id];
      Json& row = slice["rows"].emplace_back(rating);
      row["name"] = names[id];
      row["link"] = LinkToSlice(split["by"], slice["value"], id);
      row["bar"] = {{"low", scale.Percent(rating["interval"][0])},
                    {"at", scale.Percent(rating["rating"])},
                    {"high", scale.Percent(rating["interval"][1])}};
    }
  }
}

Page ShowSlices(const Visit& visit) {
  Json report =
      JOUST_TRY(visit.services.battles.Slices(JOUST_TRY(visit.Account()), visit.Field("by")));
  for (Json& split : report["splits"]) AddRowsToSplit(report["model_names"], split);
  for (Json& each : report["differences"])
    each["link"] = LinkToSlice(each["by"], each["value"], each["model"]);
  return visit.Render("slices.html", {{"report", std::move(report)}, {"by", visit.Field("by")}});
}

}  // namespace

std::vector<ConsoleRoute> SlicePageRoutes() {
  return {{ConsoleRoute::Kind::kView, "/slices", ShowSlices}};
}

}  // namespace joust::front::web
