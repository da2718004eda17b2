#pragma once

#include <set>
#include <span>

#include "control/trial/parts.h"

namespace joust::control {

// A stopped trial's converted models are kept for so long, for a second run or a wider grid.
inline constexpr std::chrono::hours kTrialArtifactsKept{24};

// The part of the Store that holds trials, and the state of their work.
class TrialStore {
 public:
  virtual ~TrialStore() = default;

  virtual Result<> Add(const Trial& trial, std::span<const TrialPart> parts) = 0;
  virtual Result<Trial> Get(const std::string& id) = 0;  // Both fail with kNotFound.
  virtual Result<Trial> GetByInvite(const std::string& invite) = 0;
  // Newest first. Of each plan, only the name is given. No owner means everyone's.
  virtual Result<std::vector<Trial>> List(const std::optional<std::string>& owner) = 0;
  // Its parts are then all done, and their secrets erased.
  virtual Result<> End(const std::string& id, TrialState state, Time now) = 0;
  // With its texts, verdicts and votes. It must have ended.
  virtual Result<> Remove(const std::string& id) = 0;

  virtual Result<std::vector<TrialPart>> Parts(const std::string& id) = 0;  // By number.
  virtual Result<std::vector<TrialPart>> UnfinishedParts() = 0;             // Of all trials.
  // The secret of a part that is done is erased.
  virtual Result<> SavePart(const TrialPart& part) = 0;
  // Those that trials name, unless they ended before `since`.
  virtual Result<std::set<std::string>> ArtifactsInUse(Time since) = 0;

  virtual Result<> AppendLog(const std::string& id, Level level, const std::string& text) = 0;
  virtual Result<std::vector<LogEntry>> ReadLog(const std::string& id) = 0;
};

// The part of the Store that holds what trials have written, and what was made of it. To add a row
// that is there already changes nothing, so work that is repeated after a crash does no harm. Nor
// is a message stored once the texts of its conversation have been removed.
class TrialTextStore {
 public:
  virtual ~TrialTextStore() = default;

  virtual Result<> AddConversation(const std::string& id, size_t number,
                                   const TrialConversation& conversation) = 0;
  virtual Result<> AddMessage(const std::string& id, const TrialMessage& message) = 0;
  virtual Result<> SaveModeration(const std::string& id, const TrialMessage& message) = 0;
  // With the messages of all contenders, or of one.
  virtual Result<AnsweredConversation> Read(const std::string& id, size_t number,
                                            std::optional<size_t> contender) = 0;

  // Calls `take` with each conversation and its number, without the messages.
  virtual Result<> ReadConversations(
      const std::string& id, const std::function<void(size_t, const TrialConversation&)>& take) = 0;

  virtual Result<> AddVerdict(const std::string& id, const TrialVerdict& verdict) = 0;
  virtual Result<std::vector<TrialVerdict>> Verdicts(const std::string& id) = 0;

  // These look in all trials, for work that need not be done again.
  virtual Result<std::optional<TrialMessage>> FindMessage(const std::string& key) = 0;
  virtual Result<std::optional<TrialMessage>> FindModerated(const std::string& guard_key) = 0;
  virtual Result<std::vector<TrialVerdict>> FindVerdicts(const std::string& key) = 0;

  // Deals a battle to its voter, who then votes through VoteStore::Cast().
  virtual Result<> Deal(const std::string& id, const TrialBattle& battle, Time now) = 0;
  virtual Result<std::vector<TrialBattle>> Battles(const std::string& id) = 0;  // Oldest first.

  // Calls `take` with the conversations of the latest `limit` chats and as many battles that were
  // made with the owner's keys. No owner means anyone's. Each has its tags and its user.
  virtual Result<> ReadStoredChats(const std::optional<std::string>& owner, size_t limit,
                                   const std::function<void(TrialConversation)>& take) = 0;
};

}  // namespace joust::control
