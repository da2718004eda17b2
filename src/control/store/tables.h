// All that a database holds, in the form that both kinds have in common.
#pragma once

#include <array>
#include <string_view>

namespace joust::control::sql {

struct Table {
  std::string_view name;
  std::string_view columns;
  std::string_view counter;  // The column that the database numbers by itself, if there is one.
  std::string_view source;   // What to select from, if that is not the table itself.
};

// PostgreSQL spreads a submission's counts over several rows.
inline constexpr Table kReliability{
    "reliability", "submission,attempts,failures", "",
    "(SELECT submission, sum(attempts) AS attempts, sum(failures) AS failures FROM reliability "
    "GROUP BY submission) AS sums"};

// A table comes after those that it refers to.
inline constexpr auto kTables = std::to_array<Table>({
    {"salt", "value"},
    {"keys", "hash,name,role,created"},
    {"logins", "hash,key_hash,expires"},
    {"submissions",
     "number,id,stem,developer,created,settings,hub_token,status,stage,findings,previous_status,"
     "status_changed,reserved,retired",
     "number"},
    {"jobs", "number,kind,subject,owner,requested,queued,progress,lease,available", "number"},
    {"log", "number,submission,time,level,text", "number"},
    {"flagged", "rowid,submission,conversation,reply,unsafe,label", "rowid"},
    {"battles",
     "rowid,id,created,owner,user_id,conversation,a,a_reply,b,b_reply,conversation_id,voter,length,"
     "given_conversation_id,tags,has_texts,bot_name,depth,a_flaws,b_flaws",
     "rowid"},
    {"votes", "number,battle,voter,source,dealt,verdict,voted,note", "number"},
    {"exclusions", "voter,time,admin,reason,whole_key"},
    {"approvals", "voter,standing,time,admin"},
    {"tallies", "a,b,length,a_wins,b_wins,ties,both_bad,version,source", "version"},
    kReliability,
    {"rating_history", "number,submission,time,battles,rating,se", "number"},
    {"experiments", "number,name,arms,duration,owner,created,state,started,ended,waiting",
     "number"},
    {"replies",
     "id,created,owner,user_id,conversation_id,submission,experiment,arm,thumbs_up,retried,public,"
     "comment,text,conversation,given_conversation_id,tags,has_texts"},
    {"thumbs", "submission,up,down"},
    {"rewards", "number,name,owner,created,report,head", "number"},
    {"trials", "number,id,owner,created,digest,invite,state,ended,plan", "number"},
    {"trial_parts", "trial,number,done,content,secret"},
    {"trial_log", "number,trial,time,level,text", "number"},
    {"trial_conversations", "trial,number,content,has_texts"},
    {"trial_messages", "trial,conversation,contender,turn,digest,guard_digest,content"},
    {"trial_verdicts", "trial,conversation,a,b,digest,content"},
    {"trial_battles", "id,trial,conversation,a,b"},
    {"priors", "submission,content"},
    {"champions", "number,submission,time,cause,admin,pinned,explanation"},
    {"metric_events", "id,experiment,owner,user_id,metric,value,created"},
    {"characters", "name,content"},
    {"webhooks", "id,created,content"},
    {"deliveries", "id,webhook,created,event,body,state,attempts,error"},
});

}  // namespace joust::control::sql
