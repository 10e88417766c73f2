//! The gateway's decisions: what is stored where, and what is sent when. docs/gateway-internals.md is the guide.
//!
//! Nothing here does I/O or reads a clock. The time is an argument, and storage and calls are behind traits, so the
//! same code runs on Cloudflare and in a simulation in which days of retries take milliseconds.

pub mod access;
pub mod address;
pub mod alerts;
pub mod assignment;
pub mod attempt;
pub mod audit;
pub mod body_search;
pub mod calls;
pub mod carried;
pub mod cleanup;
pub mod config;
pub mod control;
pub mod count;
pub mod courier;
pub mod cursor;
pub mod delivery;
pub mod email_search;
pub mod endpoint;
pub mod event;
mod expectation;
pub mod export;
mod extra_headers;
pub mod fields;
pub mod filter;
pub mod idempotency;
pub mod ingest;
pub mod jq;
pub mod listing;
pub mod log;
pub mod memory;
pub mod message;
pub mod network;
mod page_text;
pub mod parcel;
pub mod patterns;
pub mod permit;
pub mod placement;
pub mod preview;
mod privacy;
mod problem;
pub mod prometheus;
pub mod quarantine;
pub mod quarantined;
pub mod refusals;
pub mod registry;
pub mod replay;
pub mod retry;
pub mod sending;
pub mod sending_api;
pub mod shard;
pub mod sign_in;
mod source;
pub mod source_book;
pub mod source_status;
pub mod stats;
pub mod storage;
pub mod stored_source;
pub mod summary;
pub mod suppression;
pub mod suppression_csv;
pub mod test_event;
pub mod text;
pub mod tokens;
mod variables;
pub mod warnings;

pub(crate) use problem::invalid;
pub use problem::{Problem, ProblemCode, Result};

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
pub type CleanupId = u32;
pub type ShardNumber = u16;

pub fn first_seq_at(time: Millis) -> Seq {
    time.saturating_mul(1000)
}

pub fn received_at(seq: Seq) -> Millis {
    seq / 1000
}
