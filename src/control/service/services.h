#pragma once

#include <string>

#include "control/service/arena.h"
#include "control/service/battles.h"
#include "control/service/champion.h"
#include "control/service/characters.h"
#include "control/service/chats.h"
#include "control/service/diagnosis.h"
#include "control/service/downloads.h"
#include "control/service/experiments.h"
#include "control/service/health.h"
#include "control/service/keys.h"
#include "control/service/monitor.h"
#include "control/service/privacy_options.h"
#include "control/service/record.h"
#include "control/service/retirements.h"
#include "control/service/rewards.h"
#include "control/service/submissions.h"
#include "control/service/trial_votes.h"
#include "control/service/trials.h"
#include "control/service/users.h"
#include "control/service/voter_rules.h"
#include "control/service/votes.h"
#include "control/service/webhooks.h"

namespace joust::control {

// All that a front end may call. The store is not among it.
struct Services {
  Keys keys;
  Submissions submissions;
  Experiments experiments;
  Trials trials;
  TrialVotes trial_votes;
  Rewards rewards;
  Chats chats;
  Leaderboard& leaderboard;
  Arena arena;
  Votes votes;
  VoterRules voter_rules;
  Champion champion;
  Retirements retirements;
  Monitor monitor;
  const Health& health;
  Battles battles;
  Diagnosis diagnosis;
  Users users;
  Characters characters;
  Webhooks webhooks;
  Downloads downloads;
  PrivacyOptions privacy;
  RecordOptions records;
  std::string salt;  // A secret that keeps a digest of a user or an address from being guessed.

  // The leaderboard's, with the champion marked.
  Result<std::vector<Standing>> Standings(std::vector<Submission> some) {
    return champion.Mark(JOUST_TRY(leaderboard.Rate(std::move(some))));
  }
  Result<std::vector<Standing>> AllStandings(const Viewer& viewer) {
    return Standings(JOUST_TRY(submissions.ListVisible(viewer)));
  }
};

}  // namespace joust::control
