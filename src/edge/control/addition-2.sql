CREATE TABLE applications (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  uid TEXT UNIQUE,
  former_uid TEXT,
  is_deleted INTEGER NOT NULL,
  is_troubled INTEGER NOT NULL,
  due_at INTEGER,
  search_text TEXT NOT NULL,
  record TEXT NOT NULL
);
CREATE INDEX applications_by_former_uid ON applications (former_uid) WHERE former_uid IS NOT NULL;
CREATE INDEX applications_troubled ON applications (number) WHERE is_troubled;
CREATE INDEX applications_due ON applications (due_at) WHERE due_at IS NOT NULL;

-- The schemas are last, so that a list without them never touches them.
CREATE TABLE event_types (name TEXT PRIMARY KEY, record TEXT NOT NULL, schemas TEXT);
