#include "control/service/users.h"

#include <deque>
#include <nlohmann/json.hpp>
#include <set>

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
  if (name.starts_with("visitor-") || name.starts_with("account-")) users.push_back({"", name});
  if (users.empty()) {
    return Fail({.code = Code::kInvalid, .subject = "user"},
                "'{}' names no user. Write KEY_NAME/USER_ID, such as {}/42, or a console voter's "
                "name as their battles show it.",
                Excerpt(name), caller.name);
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
};

// A conversation that names no user is theirs if it is, word for word, one that they had here. One
// from a log file has an id and no key, so an application reaches those only in its own name's
// trials.
Result<std::vector<PlaceInTrial>> PlacesInTrials(Store& store, const Principal& caller,
                                                 const User& user, const UserRows& rows) {
  const std::vector<Trial> trials = JOUST_TRY(store.trials().List(std::nullopt));
  std::vector<PlaceInTrial> places;
  if (trials.empty()) return places;
  const std::set<std::string> digests = JOUST_TRY(DigestsOfConversations(store, rows));
  for (const Trial& trial : trials) {
    const auto is_theirs = [&](const TrialConversation& each) {
      if (each.user_id == user.id && each.user_key == user.key) return true;
      const bool is_from_file = each.user_key.empty() && each.origin != kStoredSource;
      if (each.user_id == user.id && is_from_file && Owns(caller, trial.owner)) return true;
      const bool may_be = each.user_id.empty() || (each.user_id == user.id && is_from_file);
      return may_be && each.has_texts && !each.origin.starts_with(kBuiltInSource) &&
             digests.contains(DigestOfTexts(each.conversation));
    };
    JOUST_TRY(store.trial_texts().ReadConversations(
        trial.id, [&](size_t number, const TrialConversation& each) {
          if (is_theirs(each)) places.push_back({trial.id, number});
        }));
  }
  return places;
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
    const std::vector<PlaceInTrial> places = JOUST_TRY(PlacesInTrials(store_, caller, user, known));
    for (const auto& [trial_id, number] : places)
      JOUST_TRY(store_.privacy().EraseFromTrial(trial_id, number));
    const UserRows rows = JOUST_TRY(store_.privacy().Erase(user));
    erased["trial_conversations"] += places.size();
    erased["battles"] += rows.battles.size();
    erased["replies"] += rows.replies.size();
    erased["metric_events"] += rows.events.size();
  }
  if (erased["battles"] > 0) JOUST_TRY(audit_.Screen());  // Its findings name voters.

  Json answer{{"erased", erased}, {"warnings", Json::array()}};
  const Result<bool> is_clean =
      caller.role == Role::kAdmin ? compactor_.CompactNow() : compactor_.CompactIfDue();
  answer["files_are_clean"] = is_clean.value_or(false);
  if (!is_clean.value_or(false)) {
    answer["warnings"].push_back(fmt::format(
        "Nothing can read the user's data now, but the database's files may still hold bytes of "
        "it. {} The server will rewrite them within a day, or at once if an admin erases the user "
        "again.",
        is_clean ? "They are being read by a backup, or were rewritten a short time ago."
                 : is_clean.error().message));
  }
  return answer;
}

Result<> RemoveExpiredTexts(Store& store, Seconds retention, const std::stop_token& stop) {
  const Time oldest_kept = After(Now(), -retention);
  for (bool more = true; more;) {
    const Stopwatch stopwatch;
    more = JOUST_TRY(store.privacy().RemoveTextsBefore(oldest_kept)) &&
           SleepFor(stopwatch.Elapsed(), stop);
  }
  return {};
}

}  // namespace joust::control
