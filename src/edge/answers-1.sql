-- The answers to API requests that came with an Idempotency-Key.
CREATE TABLE answers (key TEXT PRIMARY KEY, at INTEGER NOT NULL, record TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX answers_by_age ON answers (at);
