//! What the Worker decides about a request to `/in/<source>`, from reading its body to finding its events their shards.

pub mod deposit;
pub mod groups;
pub mod keys;
pub mod notes;
pub mod proxy;
pub mod quarantine;
pub mod retry;
pub mod tokens;
pub mod upload;
pub mod visitor;

use super::config::{Config, SourceSettings};
use crate::Verified;

/// A request that has been verified.
#[derive(Clone, Copy)]
pub struct Arrival<'a> {
    pub config: &'a Config,
    pub source: &'a str,
    pub settings: &'a SourceSettings,
    pub verified: &'a Verified<'a>,
}
