#include "control/service/users.h"

#include <deque>
#include <nlohmann/json.hpp>
#include <set>

#include "arena/console_voters.h"
#include "base/text.h"
#include "control/experiment/feedback_json.h"
#include "control/service/keys.h"
#include "control/trial/conversations.h"
#include "control/trial/request.h"
#include "wire/chat.h"
#include "wire/nullable.h"

namespace joust::control {
namespace {

// A key's name may have a slash of its own, so an admin's name for a user can mean several.
Result<std::vector<User>> UsersNamed(const Principal& caller, const std::string& name) {
  constexpr size_t kLongestKeyName = 64;
  JOUST_TRY(RequireRole(caller, Role::kApp, "export or erase users"));
  std::vector<User> users;
  for (size_t slash = name.find('/', 1); slash <= kLongestKeyName && slash + 1 < name.size();
       slash = name.find('/', slash + 1)) {
    users.push_back({name.substr(0, slash), name.substr(slash + 1)});
  }
  if (name.starts_with(arena::kVisitorPrefix) || name.starts_with(arena::kAccountPrefix))
    users.push_back({"", name});
  if (users.empty()) {
    return Fail({.code = Code::kInvalid, .subject = "user"},
                "'{}' names no user. Write KEY_NAME/USER_ID, such as {}/42, or a console voter's "
                "name as their battles show it.",
                Excerpt(name), caller.name);
  }
  // A login has also chatted on submissions' pages, as a user of its own key.
  if (name.starts_with(arena::kAccountPrefix) && name.size() > arena::kAccountPrefix.size()) {
    users.push_back({name.substr(arena::kAccountPrefix.size()), std::string(kUserInConsole)});
  }
  std::erase_if(users, [&](const User& user) { return !Owns(caller, user.key); });
  if (!users.empty()) return users;
  return Fail(Code::kForbidden,
              "This key has only the users that start with {}/. Ask an admin about any other.",
              caller.name);
}

// As a trial would hold it.
std::string DigestInTrial(model::Conversation conversation) {
  CutToLastMessage(conversation);
  return DigestOfTexts(conversation);
}

Result<std::set<std::string>> DigestsOfConversations(Store& store, const UserRows& rows) {
  std::set<std::string> digests;
  for (const std::string& id : rows.battles) {
    digests.insert(DigestInTrial(JOUST_TRY(store.battle_search().Get(id)).battle.conversation));
  }
  for (const std::string& id : rows.replies) {
    digests.insert(DigestInTrial(JOUST_TRY(store.replies().Get(id)).conversation));
  }
  return digests;
}

struct PlaceInTrial {
  std::string trial_id;
  size_t conversation = 0;
  std::string_view matched_by;
};

// Why a trial's conversation is the user's, or "" if it is not. One from a file has no key, so it
// may be another application's: only a caller who has the trial decides that it is the user's.
std::string_view MatchOf(const TrialConversation& each, const User& user,
                         const std::set<std::string>& digests, bool owns_trial) {
  const bool is_stored = each.origin == kStoredSource;
  if (is_stored && each.user_id == user.id && each.user_key == user.key) return "key_and_id";
  if (!each.user_key.empty() || each.origin.starts_with(kBuiltInSource)) return "";
  if (each.user_id == user.id && !is_stored && owns_trial) return "id";
  // A trial from before conversations had users names nobody, even for the server's own chats.
  const bool may_be_theirs =
      each.user_id == user.id || (each.user_id.empty() && (is_stored || owns_trial));
  return may_be_theirs && each.has_texts && digests.contains(DigestOfTexts(each.conversation))
             ? "text"
             : "";
}

Result<std::vector<PlaceInTrial>> PlacesInTrials(Store& store, const Principal& caller,
                                                 const User& user, const UserRows& rows) {
  const std::vector<Trial> trials = JOUST_TRY(store.trials().List(std::nullopt));
  std::vector<PlaceInTrial> places;
  if (trials.empty()) return places;
  const std::set<std::string> digests = JOUST_TRY(DigestsOfConversations(store, rows));
  for (const Trial& trial : trials) {
    JOUST_TRY(store.trial_texts().ReadConversations(
        trial.id, [&](size_t number, const TrialConversation& each) {
          const std::string_view match = MatchOf(each, user, digests, Owns(caller, trial.owner));
          if (!match.empty()) places.push_back({trial.id, number, match});
        }));
  }
  return places;
}

// Returns how many conversations that was.
Result<size_t> EraseFromTrials(Store& store, const Principal& caller, const User& user,
                               const UserRows& rows) {
  const std::vector<PlaceInTrial> places = JOUST_TRY(PlacesInTrials(store, caller, user, rows));
  for (const PlaceInTrial& place : places)
    JOUST_TRY(store.privacy().EraseFromTrial(place.trial_id, place.conversation));
  return places.size();
}

// Nothing if no byte of what was erased can be left in the database's files.
std::optional<std::string> WarningOfRemains(const PrivacyStore& store,
                                            const Result<bool>& compacted) {
  if (!store.can_compact()) {
    return "PostgreSQL keeps the old rows in its files until VACUUM FULL, and in its write-ahead "
           "log until that is reused.";
  }
  if (compacted.value_or(false)) return std::nullopt;
  return fmt::format(
      "The database's files may still hold bytes of the user's data. {} The server will rewrite "
      "them within a day, or at once if an admin erases the user again.",
      compacted ? "They are being read by a backup, or were rewritten a short time ago."
                : compacted.error().message);
}

Json ExportedReply(const Reply& reply) {
  return {{"type", "reply"},
          {"reply_id", reply.id},
          {"timestamp", FormatTime(reply.created)},
          {"model", reply.submission_id},
          {"experiment", wire::OrNull(reply.experiment)},
          {"arm", wire::OrNull(reply.arm)},
          {"conversation_id", wire::OrNull(reply.given_conversation_id)},
          {"tags", reply.tags},
          {"has_texts", reply.has_texts},
          {"conversation", reply.has_texts ? wire::ToJson(reply.conversation) : Json()},
          {"text", reply.has_texts ? Json(reply.text) : Json()},
          {"feedback", ToJson(reply.feedback)}};
}

Json ExportedEvent(const MetricEvent& event) {
  return {{"type", "metric"},
          {"timestamp", FormatTime(event.created)},
          {"experiment", event.experiment},
          {"metric", event.metric},
          {"value", event.value}};
}

// Without the contenders' replies, which are the trial's owner's.
Result<Json> ExportedPlace(Store& store, const PlaceInTrial& place) {
  const AnsweredConversation read =
      JOUST_TRY(store.trial_texts().Read(place.trial_id, place.conversation, 0));
  return Json{{"type", "trial_conversation"},
              {"trial_id", place.trial_id},
              {"matched_by", place.matched_by},
              {"tags", read.tags},
              {"has_texts", read.has_texts},
              {"conversation", read.has_texts ? wire::ToJson(read.conversation) : Json()}};
}

Result<Json> ExportedBattle(Store& store, const Principal& caller, const std::string& id) {
  BattleReader reader = JOUST_TRY(BattleReader::For(store, caller, OwnerReading::kNone));
  Json shown = JOUST_TRY(reader.Show(JOUST_TRY(store.battle_search().Get(id))));
  shown["type"] = "battle";
  return shown;
}

}  // namespace

Result<Battles::Lines> Users::Export(const Principal& caller, const std::string& name) {
  std::deque<std::function<Result<Json>()>>
      lines;  // Each reads its texts only when its turn comes.
  Store* store = &store_;
  for (const User& user : JOUST_TRY(UsersNamed(caller, name))) {
    const UserRows rows = JOUST_TRY(store->privacy().RowsOf(user));
    for (const std::string& id : rows.battles) {
      lines.emplace_back([=] { return ExportedBattle(*store, caller, id); });
    }
    for (const std::string& id : rows.replies) {
      lines.emplace_back([=] { return store->replies().Get(id).transform(ExportedReply); });
    }
    for (const MetricEvent& event : rows.events)
      lines.emplace_back([=] { return ExportedEvent(event); });
    for (const PlaceInTrial& place : JOUST_TRY(PlacesInTrials(*store, caller, user, rows))) {
      lines.emplace_back([=] { return ExportedPlace(*store, place); });
    }
  }
  return [lines = std::move(lines)] mutable -> Result<std::optional<std::string>> {
    if (lines.empty()) return std::nullopt;
    const Json line = JOUST_TRY(lines.front()());
    lines.pop_front();
    return DumpJson(line) + '\n';
  };
}

Result<Json> Users::Erase(const Principal& caller, const std::string& name) {
  std::map<std::string, size_t> erased;
  for (const User& user : JOUST_TRY(UsersNamed(caller, name))) {
    // The trials come first: their copies are found by the texts that go next. So after a failure,
    // a second call finds all that is left.
    const UserRows known = JOUST_TRY(store_.privacy().RowsOf(user));
    erased["trial_conversations"] += JOUST_TRY(EraseFromTrials(store_, caller, user, known));
    const UserRows rows = JOUST_TRY(store_.privacy().Erase(user));
    // A trial may have started meanwhile.
    erased["trial_conversations"] += JOUST_TRY(EraseFromTrials(store_, caller, user, {}));
    erased["battles"] += rows.battles.size();
    erased["replies"] += rows.replies.size();
    erased["metric_events"] += rows.events.size();
  }
  if (erased["battles"] > 0) JOUST_TRY(audit_.Screen());  // Its findings name voters.

  const std::optional<std::string> warning =
      WarningOfRemains(store_.privacy(), caller.role == Role::kAdmin ? compactor_.CompactNow()
                                                                     : compactor_.CompactIfDue());
  return Json{{"erased", erased},
              {"files_are_clean", !warning},
              {"warnings", warning ? Json::array({*warning}) : Json::array()}};
}

Result<> RemoveWhatHasExpired(Store& store, const PrivacyOptions& options,
                              const std::stop_token& stop) {
  for (const auto& [lifetime, remove_some] :
       {std::pair(options.unvoted_retention, &PrivacyStore::RemoveUnvotedBefore),
        std::pair(options.text_retention, &PrivacyStore::RemoveTextsBefore)}) {
    if (!lifetime) continue;
    const Time oldest_kept = After(Now(), -*lifetime);
    for (bool more = true; more;) {
      const Stopwatch stopwatch;
      more = JOUST_TRY((store.privacy().*remove_some)(oldest_kept)) &&
             SleepFor(stopwatch.Elapsed(), stop);
    }
  }
  return {};
}

}  // namespace joust::control
