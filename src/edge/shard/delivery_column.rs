//! How a cancelled delivery is stored: as a failed one, with `cancelled` in its record.
//!
//! Old code cannot read another state, and would stop delivering after a rollback. This way it shows the delivery as
//! failed, and does not send it either.

/// The `record` of one row of `deliveries`, as a `Delivery` is read from it.
pub const SELECT: &str = "SELECT
    iif(state = 'failed' AND record ->> 'cancelled', json_set(record, '$.state', 'cancelled'), record) AS value
    FROM deliveries WHERE seq = ? AND endpoint = ?";

/// A row's `state`, likewise.
pub const STATE: &str = "iif(state = 'failed' AND record ->> 'cancelled', 'cancelled', state)";

pub const SAVE: &str =
    "INSERT OR REPLACE INTO deliveries (seq, endpoint, state, due, subject, record) VALUES (?, ?, ?, ?, ?, ?)";

pub const SAVE_CANCELLED: &str = "INSERT OR REPLACE INTO deliveries (seq, endpoint, state, due, subject, record)
    VALUES (?, ?, ?, ?, ?, json_set(?, '$.state', 'failed', '$.cancelled', 1))";
