-- Events beyond the retention that were still in use when expiry looked, by the time of that use.
CREATE TABLE postponed (used_at INTEGER NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (used_at, seq)) WITHOUT ROWID;
