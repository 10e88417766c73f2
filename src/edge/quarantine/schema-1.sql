CREATE TABLE quarantine (
  seq INTEGER PRIMARY KEY,
  code TEXT NOT NULL,
  size INTEGER NOT NULL,
  head TEXT NOT NULL,
  -- Last, so that reading the rest never touches it.
  body BLOB NOT NULL
);
