#include "front/worker_cli/preference_source.h"

namespace joust::front {

Result<std::vector<runtime::reward::Preference>> ReadPreferences(
    const Path& file, const std::vector<std::string>& columns, const wire::ApiClient& client,
    const Reporter& reporter) {
  if (!file.empty()) {
    return runtime::reward::ParsePreferences(
        {JOUST_TRY(ReadFile(file)), file.string(), columns, reporter});
  }
  constexpr std::string_view kExport = "preferences.jsonl";
  std::string votes;
  JOUST_TRY(
      client.ReadLines(fmt::format("exports/{}", kExport), [&](std::string_view page) -> Result<> {
        votes += page;
        return {};
      }));
  return runtime::reward::ParsePreferences(
      {votes, fmt::format("the server's {}", kExport), {}, reporter});
}

}  // namespace joust::front
