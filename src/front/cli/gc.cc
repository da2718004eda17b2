#include "front/cli/gc.h"

#include "base/env.h"
#include "base/text.h"
#include "control/server/garbage.h"
#include "front/cli/terminal.h"

namespace joust::front {

Result<> RunGc(const control::ServerConfig& config, bool dry_run) {
  std::vector<std::vector<std::string>> table{{"Kind", "Name", "Size", "Outcome"}};
  const char* removed = dry_run ? "Can be removed" : "Removed";
  uint64_t freed = 0;
  for (const auto& [kind, name, bytes, why_kept] :
       JOUST_TRY(control::CollectGarbage(config, GetEnv, dry_run))) {
    table.push_back(
        {kind, name, FormatBytes(bytes), why_kept.empty() ? removed : "Kept. " + why_kept});
    if (why_kept.empty()) freed += bytes;
  }
  if (table.size() > 1) PrintTable(table);
  PrintLine(fmt::format("{} {}.", dry_run ? "It would free" : "Freed", FormatBytes(freed)));
  return {};
}

}  // namespace joust::front
