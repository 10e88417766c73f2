CREATE TABLE audit (id INTEGER PRIMARY KEY, target TEXT NOT NULL, token TEXT NOT NULL, record TEXT NOT NULL);
CREATE INDEX audit_by_target ON audit (target);
CREATE INDEX audit_by_token ON audit (token);
