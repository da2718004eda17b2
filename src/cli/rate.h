#pragma once

#include "base/file.h"

namespace joust {

// `joust rate`: prints the ratings for a file of votes.
Result<> RateFile(const Path& votes, bool json);

}  // namespace joust
