#pragma once

#include <array>

namespace joust::control::sqlite {

// Add to the end; never change a released one. A change takes a migration in postgres_schema.h too,
// and an entry in tables.h. Times are milliseconds since 1970, and enums are stored by name.
inline constexpr std::array kMigrations{R"sql(
  CREATE TABLE keys (
    hash    TEXT PRIMARY KEY,  -- SHA-256 of the key
    name    TEXT NOT NULL,
    role    TEXT NOT NULL,
    created INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE submissions (
    number      INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    stem        TEXT NOT NULL,
    developer   TEXT NOT NULL,
    created     INTEGER NOT NULL,
    settings    TEXT NOT NULL,  -- JSON: a submit request
    hub_token   TEXT NOT NULL,
    status      TEXT NOT NULL DEFAULT 'pending',
    stage       TEXT NOT NULL DEFAULT 'convert',
    progress    TEXT NOT NULL DEFAULT 'null',  -- JSON
    findings    TEXT NOT NULL DEFAULT '{}',    -- JSON
    lease       INTEGER NOT NULL DEFAULT 0,
    lease_until INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX submissions_by_status ON submissions (status);

  CREATE TABLE log (
    number     INTEGER PRIMARY KEY,
    submission TEXT NOT NULL REFERENCES submissions (id),
    time       INTEGER NOT NULL,
    level      TEXT NOT NULL,
    text       TEXT NOT NULL
  ) STRICT;
  CREATE INDEX log_by_submission ON log (submission);

  CREATE TABLE battles (
    id           TEXT PRIMARY KEY,
    created      INTEGER NOT NULL,
    owner        TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    conversation TEXT NOT NULL,  -- JSON: a chat body
    a            TEXT NOT NULL REFERENCES submissions (id),
    a_reply      TEXT NOT NULL,
    b            TEXT NOT NULL REFERENCES submissions (id),
    b_reply      TEXT NOT NULL,
    verdict      TEXT,
    voted        INTEGER
  ) STRICT;

  -- The votes in `battles`, counted, so that a fit does not read them all.
  CREATE TABLE tallies (
    a       TEXT NOT NULL,
    b       TEXT NOT NULL,
    verdict TEXT NOT NULL,
    votes   INTEGER NOT NULL,
    PRIMARY KEY (a, b, verdict)
  ) STRICT, WITHOUT ROWID;
)sql",
                                        R"sql(
  ALTER TABLE submissions ADD previous_status TEXT NOT NULL DEFAULT 'pending';
  ALTER TABLE submissions ADD status_changed INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE submissions ADD reserved TEXT NOT NULL DEFAULT 'null';  -- JSON: a worker
  -- Grace periods start now, and what is deployed gets its evaluation.
  UPDATE submissions SET status_changed = unixepoch() * 1000;
  UPDATE submissions SET stage = iif(status = 'deployed', 'latency_profile', 'done')
    WHERE status != 'pending';

  CREATE TABLE flagged (
    submission   TEXT NOT NULL REFERENCES submissions (id),
    conversation TEXT NOT NULL,  -- JSON: a chat body
    reply        TEXT NOT NULL,
    unsafe       REAL NOT NULL,
    label        TEXT NOT NULL
  ) STRICT;
  CREATE INDEX flagged_by_submission ON flagged (submission);

  CREATE TABLE experiments (
    number   INTEGER PRIMARY KEY,
    name     TEXT NOT NULL UNIQUE,
    arms     TEXT NOT NULL,  -- JSON
    duration REAL NOT NULL,  -- Seconds
    owner    TEXT NOT NULL,
    created  INTEGER NOT NULL,
    state    TEXT NOT NULL DEFAULT 'queued',
    started  INTEGER,
    ended    INTEGER,
    waiting  TEXT NOT NULL DEFAULT ''
  ) STRICT;

  CREATE TABLE replies (
    id              TEXT PRIMARY KEY,
    created         INTEGER NOT NULL,
    owner           TEXT NOT NULL,
    user_id         TEXT NOT NULL,
    conversation_id TEXT NOT NULL,
    submission      TEXT NOT NULL REFERENCES submissions (id),
    experiment      TEXT NOT NULL,  -- Empty outside one
    arm             TEXT NOT NULL,
    thumbs_up       INTEGER,
    retried         INTEGER,
    public          INTEGER,
    comment         TEXT,
    text            TEXT NOT NULL,
    conversation    TEXT NOT NULL  -- JSON: a chat body
  ) STRICT;
  CREATE INDEX replies_by_experiment ON replies (experiment, user_id) WHERE experiment != '';
  CREATE INDEX reviewed_replies ON replies (submission, created)
    WHERE thumbs_up IS NOT NULL OR comment != '';

  -- The thumbs in `replies`, counted, so that the leaderboard does not read them all.
  CREATE TABLE thumbs (
    submission TEXT PRIMARY KEY,
    up         INTEGER NOT NULL,
    down       INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;
  CREATE TRIGGER count_thumbs AFTER UPDATE OF thumbs_up ON replies BEGIN
    INSERT INTO thumbs VALUES (NEW.submission, (NEW.thumbs_up IS 1) - (OLD.thumbs_up IS 1),
                               (NEW.thumbs_up IS 0) - (OLD.thumbs_up IS 0))
      ON CONFLICT DO UPDATE SET up = up + excluded.up, down = down + excluded.down;
  END;
)sql",
                                        R"sql(
  ALTER TABLE battles ADD conversation_id TEXT NOT NULL DEFAULT '';
  ALTER TABLE battles ADD voter TEXT NOT NULL DEFAULT '';
  ALTER TABLE battles ADD length INTEGER NOT NULL DEFAULT 0;  -- LengthBucket() of the replies
  UPDATE battles SET
    voter = owner || iif(owner = '' OR user_id = '', '', '/') || user_id,
    length = round(10.0 * (length(a_reply) - length(b_reply))
                   / max(1, length(a_reply) + length(b_reply)));
  CREATE INDEX battles_by_voter ON battles (voter);

  CREATE TABLE salt (value TEXT NOT NULL) STRICT;
  INSERT INTO salt VALUES (hex(randomblob(32)));

  CREATE TABLE exclusions (
    voter  TEXT PRIMARY KEY,
    time   INTEGER NOT NULL,
    admin  TEXT NOT NULL,
    reason TEXT NOT NULL
  ) STRICT;

  -- The votes in `battles` that count. A row that changes gets the next version.
  DROP TABLE tallies;
  CREATE TABLE tallies (
    a        TEXT NOT NULL,
    b        TEXT NOT NULL,
    length   INTEGER NOT NULL,
    a_wins   INTEGER NOT NULL,
    b_wins   INTEGER NOT NULL,
    ties     INTEGER NOT NULL,
    both_bad INTEGER NOT NULL,
    version  INTEGER NOT NULL,
    PRIMARY KEY (a, b, length)
  ) STRICT, WITHOUT ROWID;
  INSERT INTO tallies
    SELECT a, b, length, sum(verdict = 'a'), sum(verdict = 'b'), sum(verdict = 'tie'),
           sum(verdict = 'both_bad'), row_number() OVER ()
    FROM battles WHERE verdict IS NOT NULL GROUP BY a, b, length;
  CREATE INDEX tallies_by_version ON tallies (version);

  CREATE TABLE reliability (
    submission TEXT PRIMARY KEY,
    attempts   INTEGER NOT NULL,
    failures   INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE rating_history (
    number     INTEGER PRIMARY KEY,
    submission TEXT NOT NULL REFERENCES submissions (id),
    time       INTEGER NOT NULL,
    battles    INTEGER NOT NULL,
    rating     REAL NOT NULL,
    se         REAL NOT NULL
  ) STRICT;
  CREATE INDEX rating_history_by_submission ON rating_history (submission);
)sql",
                                        R"sql(
  CREATE TABLE rewards (
    number  INTEGER PRIMARY KEY,
    name    TEXT NOT NULL UNIQUE,
    owner   TEXT NOT NULL,
    created INTEGER NOT NULL,
    report  TEXT NOT NULL,  -- JSON
    head    TEXT NOT NULL   -- JSON
  ) STRICT;
)sql",
                                        R"sql(
  CREATE TABLE logins (
    hash     TEXT PRIMARY KEY,  -- SHA-256 of the cookie
    key_hash TEXT NOT NULL REFERENCES keys (hash) ON DELETE CASCADE,
    expires  INTEGER NOT NULL
  ) STRICT;
)sql",
                                        R"sql(
  -- See revisions.h. It is no data, so a backup leaves it out.
  CREATE TABLE revisions (subject TEXT PRIMARY KEY, revision INTEGER NOT NULL) STRICT;
  INSERT INTO revisions VALUES ('keys', random()), ('serving', random());
  CREATE TRIGGER key_added AFTER INSERT ON keys BEGIN
    UPDATE revisions SET revision = random() WHERE subject = 'keys';
  END;
  CREATE TRIGGER key_changed AFTER UPDATE ON keys BEGIN
    UPDATE revisions SET revision = random() WHERE subject = 'keys';
  END;
  CREATE TRIGGER key_removed AFTER DELETE ON keys BEGIN
    UPDATE revisions SET revision = random() WHERE subject = 'keys';
  END;
  CREATE TRIGGER submission_added AFTER INSERT ON submissions WHEN NEW.status != 'pending' BEGIN
    UPDATE revisions SET revision = random() WHERE subject = 'serving';
  END;
  CREATE TRIGGER submission_changed
    AFTER UPDATE OF developer, settings, hub_token, status, stage, progress, findings, reserved
    ON submissions WHEN OLD.status != 'pending' OR NEW.status != 'pending' BEGIN
    UPDATE revisions SET revision = random() WHERE subject = 'serving';
  END;
)sql",
                                        R"sql(
  CREATE TABLE jobs (
    number    INTEGER PRIMARY KEY,
    kind      TEXT NOT NULL,
    subject   TEXT NOT NULL,
    owner     TEXT NOT NULL,
    requested INTEGER NOT NULL,
    queued    INTEGER NOT NULL,              -- Its request, or the end of its owner's last job
    progress  TEXT NOT NULL DEFAULT 'null',  -- JSON
    lease     TEXT UNIQUE,                   -- The token of its last claim, unless it was released
    available INTEGER NOT NULL DEFAULT 0,    -- When it may be claimed
    UNIQUE (subject, kind)
  ) STRICT;
  INSERT INTO jobs (kind, subject, owner, requested, queued, progress)
    SELECT CASE status WHEN 'pending' THEN 'deployment' ELSE 'evaluation' END, id, developer,
           status_changed, status_changed, progress
    FROM submissions
    WHERE status = 'pending' OR (status IN ('deployed', 'protected') AND stage != 'done')
    ORDER BY number;

  -- Not for findings alone, which a job saves as it goes.
  DROP TRIGGER submission_changed;
  CREATE TRIGGER submission_changed
    AFTER UPDATE OF developer, settings, hub_token, status, stage, reserved
    ON submissions WHEN OLD.status != 'pending' OR NEW.status != 'pending' BEGIN
    UPDATE revisions SET revision = random() WHERE subject = 'serving';
  END;
  ALTER TABLE submissions DROP progress;
  ALTER TABLE submissions DROP lease;
  ALTER TABLE submissions DROP lease_until;

  -- A row is added when a battle is dealt to a voter, and gets its verdict when they vote.
  CREATE TABLE votes (
    number  INTEGER PRIMARY KEY,
    battle  TEXT NOT NULL,
    voter   TEXT NOT NULL,
    source  TEXT NOT NULL,
    dealt   INTEGER NOT NULL,
    verdict TEXT,
    voted   INTEGER
  ) STRICT;
  INSERT INTO votes (battle, voter, source, dealt, verdict, voted)
    SELECT id, voter, 'person', created, verdict, voted FROM battles ORDER BY rowid;
  CREATE UNIQUE INDEX votes_by_battle ON votes (battle, source, voter);
  CREATE INDEX votes_by_voter ON votes (voter);
  DROP INDEX battles_by_voter;
  ALTER TABLE battles DROP verdict;
  ALTER TABLE battles DROP voted;

  -- The rows of `votes` that count. A row that changes gets the next version.
  ALTER TABLE tallies RENAME TO old_tallies;
  CREATE TABLE tallies (
    a        TEXT NOT NULL,
    b        TEXT NOT NULL,
    length   INTEGER NOT NULL,
    source   TEXT NOT NULL,
    a_wins   INTEGER NOT NULL,
    b_wins   INTEGER NOT NULL,
    ties     INTEGER NOT NULL,
    both_bad INTEGER NOT NULL,
    version  INTEGER NOT NULL,
    PRIMARY KEY (a, b, length, source)
  ) STRICT, WITHOUT ROWID;
  INSERT INTO tallies
    SELECT a, b, length, 'person', a_wins, b_wins, ties, both_bad, version FROM old_tallies;
  DROP TABLE old_tallies;
  CREATE INDEX tallies_by_version ON tallies (version);
)sql",
                                        R"sql(
  CREATE TABLE trials (
    number  INTEGER PRIMARY KEY,
    id      TEXT NOT NULL UNIQUE,
    owner   TEXT NOT NULL,
    created INTEGER NOT NULL,
    digest  TEXT NOT NULL,
    invite  TEXT NOT NULL UNIQUE,
    state   TEXT NOT NULL,
    ended   INTEGER,
    plan    TEXT NOT NULL  -- JSON
  ) STRICT;

  CREATE TABLE trial_parts (
    trial   TEXT NOT NULL REFERENCES trials (id),
    number  INTEGER NOT NULL,
    done    INTEGER NOT NULL,
    content TEXT NOT NULL,  -- JSON
    secret  TEXT NOT NULL,
    PRIMARY KEY (trial, number)
  ) STRICT;

  CREATE TABLE trial_log (
    number INTEGER PRIMARY KEY,
    trial  TEXT NOT NULL REFERENCES trials (id),
    time   INTEGER NOT NULL,
    level  TEXT NOT NULL,
    text   TEXT NOT NULL
  ) STRICT;
  CREATE INDEX trial_log_by_trial ON trial_log (trial);

  CREATE TABLE trial_conversations (
    trial   TEXT NOT NULL REFERENCES trials (id),
    number  INTEGER NOT NULL,
    content TEXT NOT NULL,  -- JSON
    PRIMARY KEY (trial, number)
  ) STRICT;

  CREATE TABLE trial_messages (
    trial        TEXT NOT NULL REFERENCES trials (id),
    conversation INTEGER NOT NULL,
    contender    INTEGER NOT NULL,
    turn         INTEGER NOT NULL,
    digest       TEXT NOT NULL,
    guard_digest TEXT NOT NULL,
    content      TEXT NOT NULL,  -- JSON
    PRIMARY KEY (trial, conversation, contender, turn)
  ) STRICT;
  CREATE INDEX trial_messages_by_digest ON trial_messages (digest);
  CREATE INDEX trial_messages_by_guard_digest ON trial_messages (guard_digest);

  CREATE TABLE trial_verdicts (
    trial        TEXT NOT NULL REFERENCES trials (id),
    conversation INTEGER NOT NULL,
    a            INTEGER NOT NULL,
    b            INTEGER NOT NULL,
    digest       TEXT NOT NULL,
    content      TEXT NOT NULL,  -- JSON
    PRIMARY KEY (trial, conversation, a, b)
  ) STRICT;
  CREATE INDEX trial_verdicts_by_digest ON trial_verdicts (digest);

  -- Each has a row in `votes`, like a battle of the arena, but adds to no tally.
  CREATE TABLE trial_battles (
    id           TEXT PRIMARY KEY,
    trial        TEXT NOT NULL REFERENCES trials (id),
    conversation INTEGER NOT NULL,
    a            INTEGER NOT NULL,
    b            INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX trial_battles_by_trial ON trial_battles (trial);
  ALTER TABLE votes ADD note TEXT NOT NULL DEFAULT '';
)sql",
                                        R"sql(
  -- By this a running server finds the arena's new votes. It is no data, so a backup leaves it out.
  ALTER TABLE votes ADD cast_order INTEGER;
  CREATE INDEX votes_by_cast_order ON votes (cast_order) WHERE cast_order IS NOT NULL;

  ALTER TABLE exclusions ADD whole_key INTEGER NOT NULL DEFAULT 0;  -- The voter is KEY/*
  CREATE TABLE approvals (
    voter    TEXT PRIMARY KEY,
    standing TEXT NOT NULL,
    time     INTEGER NOT NULL,
    admin    TEXT NOT NULL
  ) STRICT;

  ALTER TABLE submissions ADD retired INTEGER NOT NULL DEFAULT 0;  -- Votes gave it its status
  UPDATE submissions SET retired = 1 WHERE status = 'inactive' AND EXISTS (
    SELECT 1 FROM log WHERE submission = submissions.id AND time >= status_changed
      AND text LIKE '%It has lost, as it %The status is now inactive.');

  CREATE TABLE priors (
    submission TEXT PRIMARY KEY REFERENCES submissions (id),
    content    TEXT NOT NULL  -- JSON
  ) STRICT;

  -- The last row names the champion. One without a submission asks for the former rule's choice.
  CREATE TABLE champions (
    number      INTEGER PRIMARY KEY,
    submission  TEXT NOT NULL,
    time        INTEGER NOT NULL,
    cause       TEXT NOT NULL,
    admin       TEXT NOT NULL,
    pinned      INTEGER NOT NULL,
    explanation TEXT NOT NULL
  ) STRICT;
  INSERT INTO champions SELECT 1, '', 0, 'upgrade', '', 0, ''
    WHERE EXISTS (SELECT 1 FROM submissions);
)sql",
                                        R"sql(
  ALTER TABLE battles ADD given_conversation_id TEXT NOT NULL DEFAULT '';
  ALTER TABLE battles ADD tags TEXT NOT NULL DEFAULT '{}';  -- JSON
  ALTER TABLE battles ADD has_texts INTEGER NOT NULL DEFAULT 1;
  ALTER TABLE battles ADD bot_name TEXT NOT NULL DEFAULT '';
  ALTER TABLE battles ADD depth INTEGER;  -- NULL until the indexer has checked an older battle
  ALTER TABLE battles ADD a_flaws INTEGER NOT NULL DEFAULT 0;  -- BitsOf() its flaws
  ALTER TABLE battles ADD b_flaws INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX battles_by_time ON battles (created);
  CREATE INDEX battles_with_texts ON battles (created) WHERE has_texts = 1;

  ALTER TABLE replies ADD given_conversation_id TEXT NOT NULL DEFAULT '';
  ALTER TABLE replies ADD tags TEXT NOT NULL DEFAULT '{}';  -- JSON
  ALTER TABLE replies ADD has_texts INTEGER NOT NULL DEFAULT 1;
  CREATE INDEX replies_by_user ON replies (owner, substr(user_id, 1, 200)) WHERE user_id != '';
  CREATE INDEX replies_with_texts ON replies (created) WHERE has_texts = 1;

  ALTER TABLE trial_conversations ADD has_texts INTEGER NOT NULL DEFAULT 1;
  CREATE INDEX trial_conversations_with_texts ON trial_conversations (trial) WHERE has_texts = 1;

  CREATE TABLE metric_events (
    id         TEXT PRIMARY KEY,
    experiment TEXT NOT NULL,
    owner      TEXT NOT NULL,
    user_id    TEXT NOT NULL,
    metric     TEXT NOT NULL,
    value      REAL NOT NULL,
    created    INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX metric_events_by_experiment ON metric_events (experiment, metric);
  CREATE INDEX metric_events_by_user ON metric_events (owner, substr(user_id, 1, 200));

  CREATE TABLE characters (
    name    TEXT PRIMARY KEY,
    content TEXT NOT NULL  -- JSON
  ) STRICT;

  CREATE TABLE webhooks (
    id      TEXT PRIMARY KEY,
    created INTEGER NOT NULL,
    content TEXT NOT NULL  -- JSON
  ) STRICT;
  CREATE TABLE deliveries (
    id       TEXT PRIMARY KEY,
    webhook  TEXT NOT NULL REFERENCES webhooks (id) ON DELETE CASCADE,
    created  INTEGER NOT NULL,
    event    TEXT NOT NULL,
    body     TEXT NOT NULL,
    state    TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    error    TEXT NOT NULL
  ) STRICT;
  CREATE INDEX deliveries_by_webhook ON deliveries (webhook, created);

  -- The index by which battles are searched, and the battles that it has yet to take in. Both know
  -- a battle by its rowid. They are no data, so a backup leaves them out.
  CREATE VIRTUAL TABLE battle_terms USING fts5 (
    terms, content = '', contentless_delete = 1, detail = none, tokenize = ascii
  );
  CREATE TABLE unindexed (battle INTEGER NOT NULL) STRICT;
  INSERT INTO unindexed SELECT rowid FROM battles;
  CREATE INDEX unindexed_by_battle ON unindexed (battle);
  CREATE TRIGGER battle_added AFTER INSERT ON battles BEGIN
    INSERT INTO unindexed VALUES (NEW.rowid);
  END;
  CREATE TRIGGER vote_cast AFTER UPDATE OF verdict ON votes BEGIN
    INSERT INTO unindexed SELECT rowid FROM battles WHERE id = NEW.battle;
  END;

  INSERT INTO revisions VALUES ('removals', 0);  -- Of texts, since the file was last rewritten
)sql",
                                        R"sql(
  -- An earlier battle stays even without a vote. So does a restored one, as a backup leaves this out.
  ALTER TABLE battles ADD may_expire INTEGER NOT NULL DEFAULT 0;
  INSERT INTO revisions VALUES
    ('expired_until', unixepoch() * 1000),  -- The time of the last battle that expiry has looked at
    ('expired', 0),  -- Whether any has gone since the file was last rewritten
    ('probe', 0);    -- The health check writes it
  -- Whose event it is, for sharing a full backlog. A backup leaves this out too.
  ALTER TABLE deliveries ADD developer TEXT NOT NULL DEFAULT '';
)sql"};

}  // namespace joust::control::sqlite
