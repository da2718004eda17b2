#pragma once

#include "base/file.h"
#include "runtime/reward/preferences.h"
#include "wire/api_client.h"

namespace joust::front {

// The pairs of a file, or of the server's votes if `file` is empty.
Result<std::vector<runtime::reward::Preference>> ReadPreferences(
    const Path& file, const std::vector<std::string>& columns, const wire::ApiClient& client,
    const Reporter& reporter);

}  // namespace joust::front
