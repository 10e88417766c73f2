//! The gateway's policy: what goes where, when, and in which order.
//!
//! Nothing here does I/O or reads a clock, so days of retries run natively on a virtual one.

pub mod alerts;
pub mod carried;
pub mod config;
pub mod cursor;
pub mod delivery;
pub mod dispatch;
pub mod endpoint;
pub mod fields;
pub mod filter;
pub mod ledger;
pub mod placement;
mod problem;
pub mod prometheus;
pub mod refusals;
pub mod registry;
pub mod retry;
mod source;
pub mod stats;
pub mod text;
pub mod tokens;
mod variables;

pub use problem::Problem;
pub(crate) use problem::invalid;

/// A time since the epoch, or a duration.
pub type Millis = i64;

pub const SECOND: Millis = 1000;
pub const MINUTE: Millis = 60 * SECOND;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

/// An event's place in its shard's log: its time of arrival in microseconds, raised if need be to exceed the last.
/// So a time range is a range of the primary key, and needs no index.
pub type Seq = i64;

/// Never reused, so an endpoint made again under an old name inherits nothing.
pub type EndpointId = u32;
pub type ReplayId = u32;
pub type ShardNumber = u16;

pub fn first_seq_at(time: Millis) -> Seq {
    time.saturating_mul(1000)
}

pub fn received_at(seq: Seq) -> Millis {
    seq / 1000
}
