// The parts of the SQL store. The database must outlive them.
#pragma once

#include <memory>

#include "store/battle_store.h"
#include "store/experiment_store.h"
#include "store/key_store.h"
#include "store/reply_store.h"
#include "store/revisions.h"
#include "store/reward_store.h"
#include "store/sql.h"

namespace joust::sql {

std::unique_ptr<KeyStore> MakeKeyStore(Database& db, Revisions& revisions);
std::unique_ptr<BattleStore> MakeBattleStore(Database& db);
std::unique_ptr<ReplyStore> MakeReplyStore(Database& db);
std::unique_ptr<ExperimentStore> MakeExperimentStore(Database& db);
std::unique_ptr<RewardStore> MakeRewardStore(Database& db);

}  // namespace joust::sql
