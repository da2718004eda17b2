// The database that the settings name, and the commands that copy it.
#pragma once

#include "app/config.h"
#include "store/store.h"
#include "store/survey.h"

namespace joust {

// For SQLite, this creates the data folder if it is not there.
Result<std::unique_ptr<Store>> OpenStore(const ServerConfig& config);
Result<sql::Survey> SurveyDatabase(const ServerConfig& config);  // This creates nothing.

Result<> BackUp(const ServerConfig& config, const Path& file);
Result<> Restore(const ServerConfig& config, const Path& file);
// From the data folder's SQLite file, which stays as it is.
Result<> MoveToPostgres(const ServerConfig& config);

}  // namespace joust
