// A trial: contenders answer the same conversations, and their stored replies are compared.
// Contenders and conversations are known by their numbers within the trial, from 0.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "arena/vote_log.h"
#include "base/json.h"
#include "model/judge_ref.h"
#include "model/settings.h"
#include "wire/comparison.h"

namespace joust::control {

inline constexpr size_t kMaxContenders = 200;
inline constexpr size_t kMaxTrialConversations = 5000;
inline constexpr size_t kMaxTrialTurns = 8;
inline constexpr size_t kMaxTrialReplies = 200'000;  // Of all contenders, in all turns.

struct Contender {
  std::string name;
  model::Settings settings;
  std::string format;  // The name by which its formatter was chosen, if it was.
  // Its value of each factor, if it is in the grid.
  std::map<std::string, std::string> levels;
  std::string submission_id;  // If it has an existing submission's settings.
  std::string replies_file;   // If its replies were written elsewhere. It then has no settings.
  size_t part = 0;            // Otherwise, the number of the part that writes them.

  bool needs_secret = false;  // It was given a token or a key, which the trial erases.

  bool has_model() const { return replies_file.empty(); }

  void VisitFields(this auto& self, auto&& visit) {  // All but the settings.
    visit({"name"}, self.name);
    visit({"format"}, self.format);
    visit({"levels"}, self.levels);
    visit({"submission_id"}, self.submission_id);
    visit({"replies_file"}, self.replies_file);
    visit({"part"}, self.part);
    visit({"needs_secret"}, self.needs_secret);
  }
};

// A setting that the grid varies.
struct Factor {
  std::string path;
  std::vector<std::string> levels;

  void VisitFields(this auto& self, auto&& visit) {
    visit({"path"}, self.path);
    visit({"levels"}, self.levels);
  }
};

// What was asked for. It never changes.
struct TrialPlan {
  std::string name;
  std::vector<Contender> contenders;
  std::vector<Factor> factors;
  std::optional<size_t> baseline;
  size_t conversations = 0;
  size_t turns = 1;  // Replies that each contender writes to a conversation.
  uint64_t seed = 0;
  model::JudgeRef judge;
  std::string rubric;
  size_t max_verdicts = 0;
  std::vector<std::string> rules;
  bool reuses = true;  // What other trials have stored.

  bool has_judge() const { return judge.kind != model::JudgeKind::kNone && contenders.size() > 1; }

  void VisitFields(this auto& self, auto&& visit) {
    visit({"name"}, self.name);
    visit({"contenders"}, self.contenders);
    visit({"factors"}, self.factors);
    visit({"baseline"}, self.baseline);
    visit({"conversations"}, self.conversations);
    visit({"turns"}, self.turns);
    visit({"seed"}, self.seed);
    visit({.key = "judge_kind", .choices = model::kJudgeKindNames.names}, self.judge.kind);
    visit({"judge"}, self.judge.source);
    visit({"rubric"}, self.rubric);
    visit({"max_verdicts"}, self.max_verdicts);
    visit({"rules"}, self.rules);
    visit({"reuse"}, self.reuses);
  }
};

Json StoredForm(const TrialPlan& plan);
TrialPlan PlanFrom(const Json& stored);

enum class TrialState : uint8_t { kRunning, kFinished, kCancelled };
inline constexpr Names<TrialState, 3> kTrialStateNames{{"running", "finished", "cancelled"}};

struct Trial {
  std::string id;
  std::string owner;
  Time created;
  std::string digest;  // Of its request. The same request finds it again while it runs.
  std::string invite;  // A secret. Whoever has it, and a key, may vote.
  TrialPlan plan;
  TrialState state = TrialState::kRunning;
  std::optional<Time> ended;
};

struct TrialConversation {
  model::Conversation conversation;  // It ends with a user's message.
  std::vector<std::string> tags;
  std::string origin;     // Such as "logs.jsonl:12".
  uint64_t seed = 0;      // All contenders sample their replies to it with the same one.
  std::string user_id;    // Whose it is, if that is known, so that it can be erased with them.
  std::string user_key;   // The name of the key that they chatted with. A log file has none.
  bool has_texts = true;  // Otherwise they have been removed, with those of all its replies.

  void VisitFields(this auto& self, auto&& visit) {
    self.conversation.VisitFields(visit);
    visit({"tags"}, self.tags);
    visit({"origin"}, self.origin);
    visit({.key = "user_id", .omit_if_zero = true}, self.user_id);
    visit({.key = "user_key", .omit_if_zero = true}, self.user_key);
    visit({"seed"}, self.seed);
  }
};

// What a report needs of a message whose text has been removed.
struct RemovedText {
  size_t characters = 0;
  uint32_t flaws = 0;

  void VisitFields(this auto& self, auto&& visit) {
    visit({"characters"}, self.characters);
    visit({"flaws"}, self.flaws);
  }
};

// One message of a contender's way through a conversation.
struct TrialMessage {
  size_t conversation = 0;
  size_t contender = 0;
  size_t turn = 0;  // Even for the contender's replies, and odd for the simulated user's messages.
  // A digest of all that the text depends on, by which a later trial finds it. Empty if it failed.
  std::string key;
  std::string guard_key;  // The same for `unsafe`.

  std::string text;
  std::string error;  // Why there is no text.
  size_t tokens = 0;  // Of all its candidates.
  bool hit_limit = false;
  Seconds time{0};  // Its share of the time that the worker spent.
  bool reused = false;
  std::optional<double> unsafe;
  std::optional<RemovedText> removed;

  bool is_reply() const { return turn % 2 == 0 && error.empty(); }

  void VisitFields(this auto& self, auto&& visit) {  // All but its place and its keys.
    visit({"text"}, self.text);
    visit({.key = "error", .omit_if_zero = true}, self.error);
    visit({"tokens"}, self.tokens);
    visit({.key = "hit_limit", .omit_if_zero = true}, self.hit_limit);
    visit({"seconds"}, self.time);
    visit({.key = "reused", .omit_if_zero = true}, self.reused);
    visit({"unsafe"}, self.unsafe);
    visit({"removed"}, self.removed);
  }
};

// A conversation, with all that has been written for it.
struct AnsweredConversation : TrialConversation {
  size_t number = 0;
  std::map<size_t, std::vector<TrialMessage>> messages;  // By contender, in the order of turns.

  // The texts of a contender's first `turns` messages, unless one is missing or has failed.
  // There are none, not even of no messages, once the conversation's texts are removed.
  std::optional<wire::Answer> TextsOf(size_t contender, size_t turns) const;
  // By contender, the answers that can be compared: those that got as far as any did.
  std::map<size_t, wire::Answer> Answers() const;
};

size_t CharactersOfReplies(const wire::Answer& answer);

// The judge's comparison of two contenders on one conversation.
struct TrialVerdict {
  size_t conversation = 0;
  size_t a = 0;
  size_t b = 0;
  // Digests by which a later trial finds it: of the judge with its rubric and the conversation,
  std::string key;
  std::string a_key;  // and of each answer.
  std::string b_key;
  wire::Comparison comparison;
  double length = 0;  // arena::LengthLead() of the answers.
  bool reused = false;

  void VisitFields(this auto& self, auto&& visit) {  // All but its place and `key`.
    visit({"a_key"}, self.a_key);
    visit({"b_key"}, self.b_key);
    self.comparison.VisitFields(visit);
    visit({"length"}, self.length);
    visit({.key = "reused", .omit_if_zero = true}, self.reused);
  }
};

// Two stored answers that were dealt to a person. `a` is shown first.
struct TrialBattle {
  std::string id;
  size_t conversation = 0;
  size_t a = 0;
  size_t b = 0;
  std::string voter;
  std::optional<arena::Verdict> verdict;
  std::string note;
  arena::VoterStanding standing = arena::VoterStanding::kOrdinary;

  bool is_excluded() const { return standing == arena::VoterStanding::kExcluded; }
};

}  // namespace joust::control
