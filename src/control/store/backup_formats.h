// What the backups of each release hold.
#pragma once

#include <array>
#include <span>

#include "control/store/tables.h"

namespace joust::control::sql {

struct BackupFormat {
  std::span<const Table> tables;
  // The last schema of each kind that has those tables.
  size_t sqlite_version = 0;
  size_t postgres_version = 0;
};

inline constexpr auto kTablesOfFormat1 = std::to_array<Table>({
    {"salt", "value"},
    {"keys", "hash,name,role,created"},
    {"logins", "hash,key_hash,expires"},
    {"submissions",
     "number,id,stem,developer,created,settings,hub_token,status,stage,progress,findings,lease,"
     "lease_until,previous_status,status_changed,reserved"},
    {"log", "number,submission,time,level,text"},
    {"flagged", "rowid,submission,conversation,reply,unsafe,label"},
    {"battles",
     "rowid,id,created,owner,user_id,conversation,a,a_reply,b,b_reply,verdict,voted,"
     "conversation_id,voter,length"},
    {"exclusions", "voter,time,admin,reason"},
    {"tallies", "a,b,length,a_wins,b_wins,ties,both_bad,version"},
    kReliability,
    {"rating_history", "number,submission,time,battles,rating,se"},
    {"experiments", "number,name,arms,duration,owner,created,state,started,ended,waiting"},
    {"replies",
     "id,created,owner,user_id,conversation_id,submission,experiment,arm,thumbs_up,retried,public,"
     "comment,text,conversation"},
    {"thumbs", "submission,up,down"},
    {"rewards", "number,name,owner,created,report,head"},
});

inline constexpr auto kTablesOfFormat2 = std::to_array<Table>({
    {"salt", "value"},
    {"keys", "hash,name,role,created"},
    {"logins", "hash,key_hash,expires"},
    {"submissions",
     "number,id,stem,developer,created,settings,hub_token,status,stage,findings,previous_status,"
     "status_changed,reserved"},
    {"jobs", "number,kind,subject,owner,requested,queued,progress,lease,available"},
    {"log", "number,submission,time,level,text"},
    {"flagged", "rowid,submission,conversation,reply,unsafe,label"},
    {"battles",
     "rowid,id,created,owner,user_id,conversation,a,a_reply,b,b_reply,conversation_id,voter,"
     "length"},
    {"votes", "number,battle,voter,source,dealt,verdict,voted"},
    {"exclusions", "voter,time,admin,reason"},
    {"tallies", "a,b,length,a_wins,b_wins,ties,both_bad,version,source"},
    kReliability,
    {"rating_history", "number,submission,time,battles,rating,se"},
    {"experiments", "number,name,arms,duration,owner,created,state,started,ended,waiting"},
    {"replies",
     "id,created,owner,user_id,conversation_id,submission,experiment,arm,thumbs_up,retried,public,"
     "comment,text,conversation"},
    {"thumbs", "submission,up,down"},
    {"rewards", "number,name,owner,created,report,head"},
});

inline constexpr auto kTablesOfFormat3 = std::to_array<Table>({
    {"salt", "value"},
    {"keys", "hash,name,role,created"},
    {"logins", "hash,key_hash,expires"},
    {"submissions",
     "number,id,stem,developer,created,settings,hub_token,status,stage,findings,previous_status,"
     "status_changed,reserved"},
    {"jobs", "number,kind,subject,owner,requested,queued,progress,lease,available"},
    {"log", "number,submission,time,level,text"},
    {"flagged", "rowid,submission,conversation,reply,unsafe,label"},
    {"battles",
     "rowid,id,created,owner,user_id,conversation,a,a_reply,b,b_reply,conversation_id,voter,"
     "length"},
    {"votes", "number,battle,voter,source,dealt,verdict,voted,note"},
    {"exclusions", "voter,time,admin,reason"},
    {"tallies", "a,b,length,a_wins,b_wins,ties,both_bad,version,source"},
    kReliability,
    {"rating_history", "number,submission,time,battles,rating,se"},
    {"experiments", "number,name,arms,duration,owner,created,state,started,ended,waiting"},
    {"replies",
     "id,created,owner,user_id,conversation_id,submission,experiment,arm,thumbs_up,retried,public,"
     "comment,text,conversation"},
    {"thumbs", "submission,up,down"},
    {"rewards", "number,name,owner,created,report,head"},
    {"trials", "number,id,owner,created,digest,invite,state,ended,plan"},
    {"trial_parts", "trial,number,done,content,secret"},
    {"trial_log", "number,trial,time,level,text"},
    {"trial_conversations", "trial,number,content"},
    {"trial_messages", "trial,conversation,contender,turn,digest,guard_digest,content"},
    {"trial_verdicts", "trial,conversation,a,b,digest,content"},
    {"trial_battles", "id,trial,conversation,a,b"},
});

inline constexpr auto kTablesOfFormat4 = std::to_array<Table>({
    {"salt", "value"},
    {"keys", "hash,name,role,created"},
    {"logins", "hash,key_hash,expires"},
    {"submissions",
     "number,id,stem,developer,created,settings,hub_token,status,stage,findings,previous_status,"
     "status_changed,reserved,retired"},
    {"jobs", "number,kind,subject,owner,requested,queued,progress,lease,available"},
    {"log", "number,submission,time,level,text"},
    {"flagged", "rowid,submission,conversation,reply,unsafe,label"},
    {"battles",
     "rowid,id,created,owner,user_id,conversation,a,a_reply,b,b_reply,conversation_id,voter,"
     "length"},
    {"votes", "number,battle,voter,source,dealt,verdict,voted,note"},
    {"exclusions", "voter,time,admin,reason,whole_key"},
    {"approvals", "voter,standing,time,admin"},
    {"tallies", "a,b,length,a_wins,b_wins,ties,both_bad,version,source"},
    kReliability,
    {"rating_history", "number,submission,time,battles,rating,se"},
    {"experiments", "number,name,arms,duration,owner,created,state,started,ended,waiting"},
    {"replies",
     "id,created,owner,user_id,conversation_id,submission,experiment,arm,thumbs_up,retried,public,"
     "comment,text,conversation"},
    {"thumbs", "submission,up,down"},
    {"rewards", "number,name,owner,created,report,head"},
    {"trials", "number,id,owner,created,digest,invite,state,ended,plan"},
    {"trial_parts", "trial,number,done,content,secret"},
    {"trial_log", "number,trial,time,level,text"},
    {"trial_conversations", "trial,number,content"},
    {"trial_messages", "trial,conversation,contender,turn,digest,guard_digest,content"},
    {"trial_verdicts", "trial,conversation,a,b,digest,content"},
    {"trial_battles", "id,trial,conversation,a,b"},
    {"priors", "submission,content"},
    {"champions", "number,submission,time,cause,admin,pinned,explanation"},
});

// Format i + 1 is at index i. When kTables changes, keep a copy of it here and add a format.
inline constexpr auto kBackupFormats = std::to_array<BackupFormat>({{kTablesOfFormat1, 6, 2},
                                                                    {kTablesOfFormat2, 7, 3},
                                                                    {kTablesOfFormat3, 8, 4},
                                                                    {kTablesOfFormat4, 9, 5},
                                                                    {kTables, 11, 7}});

// Any older schema has the tables of no format.
inline constexpr size_t kOldestSqliteVersionOfFormat1 = 5;

}  // namespace joust::control::sql
