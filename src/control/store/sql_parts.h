// The parts of the SQL store. The database must outlive them.
#pragma once

#include <memory>

#include "control/store/battle_search.h"
#include "control/store/battle_store.h"
#include "control/store/champion_store.h"
#include "control/store/character_store.h"
#include "control/store/experiment_store.h"
#include "control/store/job_store.h"
#include "control/store/key_store.h"
#include "control/store/privacy_store.h"
#include "control/store/reply_store.h"
#include "control/store/revisions.h"
#include "control/store/reward_store.h"
#include "control/store/sql.h"
#include "control/store/trial_store.h"
#include "control/store/vote_store.h"
#include "control/store/voter_store.h"
#include "control/store/webhook_store.h"

namespace joust::control::sql {

// Under load, 100 commits a second for battles and as many for votes.
inline constexpr Seconds kCommitPace{0.01};

std::unique_ptr<KeyStore> MakeKeyStore(Database& db, Revisions& revisions);
std::unique_ptr<JobStore> MakeJobStore(Database& db);
std::unique_ptr<VoteStore> MakeVoteStore(Database& db);
std::unique_ptr<VoterStore> MakeVoterStore(Database& db);
std::unique_ptr<ChampionStore> MakeChampionStore(Database& db);
std::unique_ptr<BattleStore> MakeBattleStore(Database& db);
std::unique_ptr<ReplyStore> MakeReplyStore(Database& db);
std::unique_ptr<ExperimentStore> MakeExperimentStore(Database& db);
std::unique_ptr<RewardStore> MakeRewardStore(Database& db);
std::unique_ptr<TrialStore> MakeTrialStore(Database& db);
std::unique_ptr<TrialTextStore> MakeTrialTextStore(Database& db);
std::unique_ptr<BattleSearch> MakeBattleSearch(Database& db);
std::unique_ptr<CharacterStore> MakeCharacterStore(Database& db);
std::unique_ptr<PrivacyStore> MakePrivacyStore(Database& db, TrialStore& trials,
                                               TrialTextStore& trial_texts);
std::unique_ptr<WebhookStore> MakeWebhookStore(Database& db, JobStore& jobs);

}  // namespace joust::control::sql
