//! How a cancelled delivery is stored: as a failed one, with `cancelled` in its record.
//!
//! Old code cannot read another state, and would stop delivering after a rollback. This way it shows the delivery as
//! failed, and does not send it either.

/// The `record` of a row of `deliveries`, as a `Delivery` is read from it.
pub const RECORD: &str =
    "iif(state = 'failed' AND record ->> 'cancelled', json_set(record, '$.state', 'cancelled'), record)";

/// Its `state`, likewise.
pub const STATE: &str = "iif(state = 'failed' AND record ->> 'cancelled', 'cancelled', state)";

/// What to store as the `record` of a cancelled delivery, whose JSON is a parameter.
pub const CANCELLED_RECORD: &str = "json_set(?, '$.state', 'failed', '$.cancelled', 1)";
