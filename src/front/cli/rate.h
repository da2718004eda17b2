#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arena/snapshot.h"
#include "base/file.h"

namespace joust::front {

struct RateOptions {
  Path votes;
  std::vector<std::string> columns;
  std::optional<arena::Anchor> anchor;
  Path judged;  // A judge's verdicts, or empty.
  std::vector<std::string> judged_columns;
  std::vector<std::string> clusters;  // The names of up to two columns.
  bool screen = false;
  bool json = false;
};

// `joust rate`: prints the ratings for a file of votes.
Result<> RateFile(const RateOptions& options);

}  // namespace joust::front
