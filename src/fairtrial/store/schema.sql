-- Text that users or models wrote is kept in blobs or as ASCII JSON, so that a NUL or a lone
-- surrogate survives. Attempts are never changed or deleted; findings and blobs only by `prune`.
-- A new table or column needs a new format: see docs/store.md.

CREATE TABLE IF NOT EXISTS blobs (
    hash TEXT PRIMARY KEY,     -- SHA-256 of the content
    data BLOB NOT NULL         -- zlib
);

CREATE TABLE IF NOT EXISTS attempts (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    made TEXT NOT NULL,
    reusable INTEGER NOT NULL,
    input TEXT NOT NULL,       -- blob: the task's prompt and starting files
    body TEXT NOT NULL,        -- blob: the attempt
    usage TEXT NOT NULL,       -- JSON, repeated here so that a report reads no blob
    seconds REAL NOT NULL,
    exit_code INTEGER,
    files_changed INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS attempts_by_key ON attempts (key);

CREATE TABLE IF NOT EXISTS not_kept (        -- repeated from the attempt, so that a report reads no blob
    attempt INTEGER PRIMARY KEY REFERENCES attempts,
    what TEXT NOT NULL         -- JSON: in words, the changes that were too large to keep
);

CREATE TABLE IF NOT EXISTS findings (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    reusable INTEGER NOT NULL,
    summary TEXT NOT NULL,     -- JSON
    evidence TEXT              -- blob: output and the result of each test
);
CREATE INDEX IF NOT EXISTS findings_by_key ON findings (key);

CREATE TABLE IF NOT EXISTS runs (
    number INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    suite_file TEXT NOT NULL,  -- JSON
    started TEXT NOT NULL,
    status TEXT NOT NULL,
    stop_reason TEXT NOT NULL, -- JSON
    plan TEXT NOT NULL         -- blob
);

CREATE TABLE IF NOT EXISTS cells (
    run INTEGER NOT NULL REFERENCES runs,
    task TEXT NOT NULL,
    arm TEXT NOT NULL,
    repeat INTEGER NOT NULL,
    position INTEGER NOT NULL,
    attempt INTEGER REFERENCES attempts,
    reused INTEGER NOT NULL DEFAULT 0,
    second_try INTEGER NOT NULL DEFAULT 0,
    result TEXT,               -- JSON: outcome, score, detail and the grades, by finding id
    answer TEXT,               -- blob
    PRIMARY KEY (run, task, arm, repeat)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS memos (           -- results that can be worked out again, such as a task's audit
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL        -- JSON
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS analyses (
    attempt INTEGER NOT NULL REFERENCES attempts,
    outcome TEXT NOT NULL,     -- the one that it explains
    run INTEGER NOT NULL REFERENCES runs,  -- earlier runs do not show it
    text TEXT NOT NULL,        -- blob
    PRIMARY KEY (attempt, outcome, run)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS questions (       -- put to an arm that is not on trial, such as the writer
    run INTEGER NOT NULL REFERENCES runs,
    role TEXT NOT NULL,
    attempt INTEGER NOT NULL REFERENCES attempts,
    reused INTEGER NOT NULL,
    failure TEXT NOT NULL      -- JSON
);

CREATE TABLE IF NOT EXISTS run_notes (
    run INTEGER NOT NULL REFERENCES runs,
    note TEXT NOT NULL         -- JSON: the task that it is about, or null, and the user's words
);

CREATE TABLE IF NOT EXISTS exposures (  -- each look at a holdout task
    task TEXT NOT NULL,
    prompt TEXT,               -- digest
    kind TEXT NOT NULL,        -- 'shown', 'reported' or 'scored'
    why TEXT NOT NULL,         -- JSON
    run INTEGER NOT NULL REFERENCES runs,
    made TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS skill_results (   -- what `skill compete`, `assemble` and `spawn` found
    suite TEXT NOT NULL,
    kind TEXT NOT NULL,        -- the command
    result TEXT NOT NULL       -- JSON
);

CREATE TABLE IF NOT EXISTS labels (          -- people's rulings; a later row replaces an earlier one
    attempt INTEGER NOT NULL REFERENCES attempts,
    label TEXT NOT NULL        -- JSON
);
CREATE INDEX IF NOT EXISTS labels_by_attempt ON labels (attempt);
