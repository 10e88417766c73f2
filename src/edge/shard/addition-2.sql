-- The request's headers that no endpoint gets. They are apart from `headers`, all of which earlier releases forward.
ALTER TABLE events ADD COLUMN shown_headers TEXT;
