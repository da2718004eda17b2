#pragma once

#include <array>

namespace joust::sqlite {

// Migration i takes a database from version i to i + 1. Add to the end; never change a released
// one. Times are milliseconds since 1970, and enums are stored by name.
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
)sql"};

}  // namespace joust::sqlite
