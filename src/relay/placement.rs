//! Which of a source's shards holds an event.
//!
//! A layout is a number of shards that a source has had. Old events stay where they are when it changes, so while
//! several layouts are live, an event has a home in each, and all of them are asked before it is stored.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// A listing calls every shard, of the 1,000 calls that a request may make, and its cursor names each.
pub const MAX_SHARDS_IN_ALL: usize = 400;

/// Also names the other objects of a shard's class: couriers, and those that hold tokens.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ShardName {
    pub source: String,
    pub index: u16,
}

/// A shard, as one layout gives it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Home {
    pub layout: u16,
    pub index: u16,
}

/// Where an event goes, unless another shard knows it better.
#[derive(Debug, PartialEq, Eq)]
pub struct Homes {
    pub current: Home,
    /// Empty for nearly every event, which then takes one call.
    pub to_ask: BTreeSet<Home>,
}

/// What a shard knows of an event that is about to be stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum LookUpAnswer {
    #[serde(rename = "stranger")]
    Unknown,
    /// It has yet to deliver an event about the same subject to an ordered endpoint.
    BusyWithSubject,
    HoldsKey,
}

impl fmt::Display for ShardName {
    /// The object's name, on which all that it has stored depends.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.source, self.index)
    }
}

impl Homes {
    /// `former_key` is the routing key that the first release gave this event, if its subject has been corrected.
    pub fn of(routing_key: &str, former_key: Option<&str>, layout: u16, live_layouts: &BTreeSet<u16>) -> Self {
        let current = home(routing_key, layout);
        let keys = [routing_key].into_iter().chain(former_key);
        let mut to_ask: BTreeSet<_> =
            keys.flat_map(|key| live_layouts.iter().map(|layout| home(key, *layout))).collect();
        // Storing finds a copy there anyway. It is asked only to compare it with another layout's.
        if live_layouts.len() == 1 {
            to_ask.remove(&current);
        }
        Self { current, to_ask }
    }
}

/// Events about one subject share a shard, which is what lets that shard keep them in order. But under the user's own
/// dedup key, copies of an event may differ in subject, and they must meet in one shard to be known as copies.
pub fn routing_key<'a>(dedup_key: &'a str, subject: Option<&'a str>, has_own_key: bool) -> &'a str {
    if has_own_key { dedup_key } else { subject.unwrap_or(dedup_key) }
}

/// Stored events depend on this, so it can never change.
pub fn home(routing_key: &str, layout: u16) -> Home {
    if layout <= 1 {
        return Home { layout, index: 0 };
    }
    let hash = Sha256::digest(routing_key);
    Home { layout, index: u16::from_be_bytes([hash[0], hash[1]]) % layout }
}

/// The home that knows the event best, and the current one among equals.
pub fn choose(current: Home, answers: impl Iterator<Item = (Home, LookUpAnswer)>) -> Home {
    let answers = answers.chain([(current, LookUpAnswer::Unknown)]);
    answers.max_by_key(|(home, known)| (*known, *home == current)).map_or(current, |(home, _)| home)
}
