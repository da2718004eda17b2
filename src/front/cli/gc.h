// `joust gc`.
#pragma once

#include "control/server/config.h"

namespace joust::front {

Result<> RunGc(const control::ServerConfig& config, bool dry_run);

}  // namespace joust::front
