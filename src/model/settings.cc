#include "model/settings.h"

#include <fmt/ranges.h>

#include "model/source_kind.h"

namespace joust::model {

bool Settings::is_hosted() const { return KindOfSource(model_repo) == SourceKind::kUpstream; }

std::string Describe(const Settings& settings) {
  if (!settings.is_blend()) return settings.model_repo;
  return fmt::format("a blend of {}", fmt::join(settings.members, ", "));
}

std::string Describe(const Audience& audience) {
  if (!audience.is_private) return "public";
  if (audience.readers.empty()) return "private, for its owner and the admins";
  return fmt::format("private, for its owner, the admins and {}",
                     fmt::join(audience.readers, ", "));
}

}  // namespace joust::model
