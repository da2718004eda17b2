// Accounts with one vote each cannot be told from honest ones, but a crowd of them can be noticed.
#pragma once

#include <string>
#include <vector>

#include "arena/vote_log.h"

namespace joust::arena {

struct NewcomerAlarm {
  std::string model;
  bool in_favour = false;  // Newcomers like it more.
  std::string evidence;    // Whole sentences.
};

// The models that fare far better or worse with voters who have few votes than with the others.
std::vector<NewcomerAlarm> FindNewcomerAlarms(const VoteLog& log);

}  // namespace joust::arena
