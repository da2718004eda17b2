// `joust pack`: a submission as a folder that other servers can run.
#pragma once

#include <functional>
#include <string>

#include "base/file.h"
#include "base/json.h"
#include "base/progress.h"
#include "wire/api_client.h"

namespace joust::front::pack {

// Fills `folder`, which must be absent or empty, and leaves it empty after a failure. Returns
// {submission_id, folder, files, not_carried_over}.
Result<Json> WritePack(const wire::ApiClient& client, const std::string& id, const Path& folder,
                       const std::function<void(const Progress&)>& report);

}  // namespace joust::front::pack
