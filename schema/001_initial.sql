-- problem revision <- submission -> judging -> run. Times are microseconds since 1970.
-- A figure that was not measured is NULL.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO settings VALUES ('instance', lower(hex(randomblob(8)))), ('callback_secret', lower(hex(randomblob(32))));

CREATE TABLE tokens (
    id INTEGER PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    created_us INTEGER NOT NULL,
    revoked_us INTEGER
) STRICT;

CREATE TABLE problems (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    revision INTEGER NOT NULL,
    version INTEGER NOT NULL DEFAULT 0 -- rises with every change to the ranking
) STRICT, WITHOUT ROWID;

CREATE TABLE revisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    problem TEXT, -- NULL for the tests of a single submission
    number INTEGER NOT NULL,
    created_us INTEGER NOT NULL,
    machine_class TEXT, -- set by the first machine to take a job
    rank_by TEXT NOT NULL,
    checker_language TEXT,
    hash TEXT NOT NULL,
    definition TEXT NOT NULL
) STRICT;

CREATE TABLE revision_blobs (
    hash TEXT NOT NULL,
    revision INTEGER NOT NULL REFERENCES revisions ON DELETE CASCADE,
    PRIMARY KEY (hash, revision)
) STRICT, WITHOUT ROWID;
CREATE INDEX revision_blobs_by_revision ON revision_blobs (revision);

CREATE TABLE contests (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    problems TEXT NOT NULL, -- a JSON array of ids
    start_us INTEGER NOT NULL,
    end_us INTEGER NOT NULL,
    freeze_us INTEGER,
    thaw_us INTEGER
) STRICT, WITHOUT ROWID;

CREATE TABLE submissions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    problem TEXT REFERENCES problems,
    contestant TEXT NOT NULL,
    language TEXT NOT NULL,
    created_us INTEGER NOT NULL,
    token INTEGER NOT NULL,
    judging INTEGER, -- the current one
    result INTEGER,  -- the last one that finished, which is what ranks
    changed INTEGER, -- the problem's version when the result last changed
    disqualified INTEGER NOT NULL DEFAULT 0,
    idempotency_key TEXT,
    request_hash TEXT,
    callback_url TEXT,
    alias TEXT, -- its name in the Judge0 interface
    attributes TEXT -- and what that interface was given, as JSON
) STRICT;
CREATE INDEX submissions_by_problem ON submissions (problem);
CREATE INDEX submissions_by_contestant ON submissions (contestant, problem);
CREATE INDEX submissions_by_change ON submissions (problem, changed) WHERE changed IS NOT NULL;
CREATE UNIQUE INDEX submissions_by_key ON submissions (token, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE UNIQUE INDEX submissions_by_alias ON submissions (alias) WHERE alias IS NOT NULL;

CREATE TABLE sources (
    submission INTEGER PRIMARY KEY REFERENCES submissions ON DELETE CASCADE,
    content BLOB NOT NULL
) STRICT;

CREATE TABLE rejudges (
    id INTEGER PRIMARY KEY,
    scope TEXT NOT NULL, -- as JSON
    created_us INTEGER NOT NULL,
    created_by TEXT NOT NULL
) STRICT;

CREATE TABLE judgings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    submission INTEGER NOT NULL REFERENCES submissions ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    kind TEXT NOT NULL, -- live, rejudge or final
    rejudge INTEGER,
    repeats INTEGER, -- where they are not the problem's
    created_us INTEGER NOT NULL,
    finished_us INTEGER,
    status TEXT NOT NULL DEFAULT 'queued',
    step INTEGER NOT NULL DEFAULT 0, -- a result is taken only for this step, and so only once
    faults INTEGER NOT NULL DEFAULT 0,
    verdict TEXT,
    machine_class TEXT,
    cycles_source TEXT,
    method INTEGER,
    identity TEXT, -- of the built program
    value INTEGER,
    low INTEGER,
    high INTEGER,
    reach INTEGER,
    cycles INTEGER,
    instructions INTEGER,
    task_clock_ns INTEGER,
    peak_memory_bytes INTEGER,
    avg_ghz REAL,
    flags TEXT NOT NULL DEFAULT '[]', -- the kinds of its open flags
    toolchain TEXT,
    reason TEXT,
    public_reason TEXT, -- says nothing of a secret test
    next TEXT, -- the runs that are due, as JSON; NULL before the first
    compile_output BLOB
) STRICT;
CREATE INDEX judgings_by_submission ON judgings (submission);
CREATE INDEX judgings_by_rejudge ON judgings (rejudge, finished_us) WHERE rejudge IS NOT NULL;
CREATE INDEX judgings_unfinished ON judgings (id) WHERE finished_us IS NULL;
CREATE INDEX judgings_flagged ON judgings (id) WHERE flags != '[]';

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    judging INTEGER NOT NULL REFERENCES judgings ON DELETE CASCADE,
    scored INTEGER NOT NULL DEFAULT 0,
    ruling TEXT,
    test_index INTEGER NOT NULL,
    repeat INTEGER NOT NULL,
    verdict TEXT NOT NULL,
    cause TEXT NOT NULL,
    reason TEXT,
    checker_message TEXT,
    exit_code INTEGER,
    signal INTEGER,
    machine TEXT,
    core INTEGER,
    ended_us INTEGER,
    cycles_source TEXT NOT NULL,
    cycles INTEGER,
    kernel_cycles INTEGER,
    ref_cycles INTEGER,
    instructions INTEGER,
    branches INTEGER,
    branch_misses INTEGER,
    cache_references INTEGER,
    cache_misses INTEGER,
    one_thread_active INTEGER,
    smt_companion INTEGER,
    task_clock_ns INTEGER,
    cpu_ns INTEGER,
    user_ns INTEGER,
    system_ns INTEGER,
    wall_ns INTEGER,
    peak_memory_bytes INTEGER,
    page_faults INTEGER,
    context_switches INTEGER,
    migrations INTEGER,
    avg_ghz REAL,
    start_ghz REAL,
    smt_share REAL,
    smt_source TEXT,
    issue_width REAL,
    memory_latency_ns REAL,
    preempted_ns INTEGER,
    steal_ns INTEGER,
    throttle_events INTEGER,
    conditions TEXT NOT NULL,
    noise REAL
) STRICT;
CREATE INDEX runs_by_judging ON runs (judging);

CREATE TABLE run_streams (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    output BLOB NOT NULL,
    errors BLOB NOT NULL
) STRICT;

CREATE TABLE flags (
    id INTEGER PRIMARY KEY,
    judging INTEGER NOT NULL REFERENCES judgings ON DELETE CASCADE,
    submission INTEGER NOT NULL,
    problem TEXT,
    run INTEGER NOT NULL,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    observed REAL,
    expected REAL,
    UNIQUE (judging, run, kind)
) STRICT;
CREATE INDEX flags_by_state ON flags (state);
CREATE INDEX flags_by_problem ON flags (problem, state);
CREATE INDEX flags_by_submission ON flags (submission);

CREATE TABLE reviews (
    id INTEGER PRIMARY KEY,
    submission INTEGER NOT NULL REFERENCES submissions ON DELETE CASCADE,
    flag INTEGER, -- NULL where the decision is on the submission itself
    decision TEXT NOT NULL,
    note TEXT NOT NULL,
    created_us INTEGER NOT NULL,
    created_by TEXT NOT NULL
) STRICT;
CREATE INDEX reviews_by_submission ON reviews (submission, flag);

CREATE TABLE callbacks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    submission INTEGER NOT NULL REFERENCES submissions ON DELETE CASCADE,
    attempts INTEGER NOT NULL DEFAULT 0,
    due_us INTEGER, -- NULL once it is given up; a delivered one is deleted
    last_error TEXT
) STRICT;
CREATE INDEX callbacks_by_due ON callbacks (due_us) WHERE due_us IS NOT NULL;
CREATE INDEX callbacks_by_submission ON callbacks (submission);

CREATE TABLE drained_workers (name TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
