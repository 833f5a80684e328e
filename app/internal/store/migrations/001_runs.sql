-- Types and statements here are those that SQLite and PostgreSQL share.
-- Times are Unix nanoseconds.

-- +goose Up
CREATE TABLE deliveries (
    guid        TEXT PRIMARY KEY,
    subject     TEXT NOT NULL,
    action      TEXT NOT NULL,
    event       TEXT, -- NULL once there is nothing left to do
    received_at BIGINT NOT NULL
);
CREATE INDEX deliveries_pending ON deliveries (subject, received_at) WHERE event IS NOT NULL;
CREATE INDEX deliveries_age ON deliveries (received_at);

CREATE TABLE tasks (
    repo_id  BIGINT NOT NULL,
    issue    INTEGER NOT NULL,
    branch   TEXT NOT NULL DEFAULT '',
    head     TEXT NOT NULL DEFAULT '',
    has_work BOOLEAN NOT NULL DEFAULT FALSE,
    title    TEXT NOT NULL DEFAULT '',
    versions TEXT NOT NULL DEFAULT '',
    yielded  BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (repo_id, issue)
);

CREATE TABLE runs (
    id         TEXT PRIMARY KEY,
    repo_id    BIGINT NOT NULL,
    issue      INTEGER NOT NULL,
    number     INTEGER NOT NULL,
    state      TEXT NOT NULL,
    cause      TEXT NOT NULL,
    cancelled  BOOLEAN NOT NULL DEFAULT FALSE,
    request    TEXT NOT NULL,
    record     TEXT,
    cost_usd   DOUBLE PRECISION NOT NULL DEFAULT 0,
    spent_at   BIGINT NOT NULL DEFAULT 0,
    UNIQUE (repo_id, issue, number),
    FOREIGN KEY (repo_id, issue) REFERENCES tasks (repo_id, issue)
);
CREATE INDEX runs_spend ON runs (repo_id, spent_at);

CREATE TABLE writes (
    name   TEXT PRIMARY KEY,
    detail TEXT NOT NULL,
    done   BOOLEAN NOT NULL DEFAULT FALSE
);

-- +goose Down
DROP TABLE writes;
DROP TABLE runs;
DROP TABLE tasks;
DROP TABLE deliveries;
