#include "arena/preference_export.h"
#include "arena/vote_export.h"
#include "base/text.h"
#include "front/api/handler.h"
#include "front/api/queries.h"

namespace joust::front {
namespace {

struct ExportFormat {
  std::string_view file;
  std::string_view content_type;
  std::string (*line)(const arena::Battle&, const arena::Vote&);
  std::string (*header)() = [] { return std::string(); };
};

constexpr auto kExportFormats = std::to_array<ExportFormat>({
    {"votes.csv", "text/csv; charset=utf-8", arena::VoteCsvLine, arena::VoteCsvHeader},
    {"votes.jsonl", "application/jsonl", arena::VoteJsonLine},
    {"preferences.jsonl", "application/jsonl", arena::PreferenceLine},
});

// It holds one page of votes at a time, however many there are.
auto StreamOf(control::Votes& votes, const ExportFormat& format) {
  return [&votes, &format, unsent = format.header(),
          cursor = int64_t{0}] mutable -> Result<std::optional<std::string>> {
    const control::Page<control::VotedBattle> page = JOUST_TRY(votes.After(cursor));
    if (page.items.empty() && unsent.empty()) return std::nullopt;
    cursor = page.cursor;
    for (const auto& [battle, vote] : page.items) unsent += format.line(battle, vote);
    return std::exchange(unsent, {});
  };
}

Result<net::Response> Export(const KeyedCall& call) {
  const auto& [services, request, caller] = call;
  if (request.parameter == "battles.jsonl") {
    const control::BattleFilter filter = JOUST_TRY(ReadBattleQuery(request.query)).filter;
    return services.battles.Export(caller, filter).transform(JsonLinesResponse);
  }
  JOUST_TRY(control::RequireRole(caller, control::Role::kAdmin, "export votes"));
  const auto* format = std::ranges::find(kExportFormats, request.parameter, &ExportFormat::file);
  if (format == kExportFormats.end()) {
    return Fail(Code::kNotFound,
                "There is no export '{}'. Choose votes.csv, votes.jsonl, preferences.jsonl or "
                "battles.jsonl.",
                Excerpt(request.parameter));
  }
  return net::Response{.headers = {{"content-type", std::string(format->content_type)}},
                       .stream = StreamOf(services.votes, *format)};
}

}  // namespace

std::vector<net::Route> VoteRoutes(Services& services) {
  return {{"GET", "/api/exports/{}", KeyedResponse(services, Export)}};
}

}  // namespace joust::front
