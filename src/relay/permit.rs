//! What a shard and the control object say to each other about an endpoint that several shards send to.
//!
//! A shard sees only its own attempts, so it cannot tell whether the endpoint as a whole is within its `concurrency`
//! and `rateLimit`. It therefore states its demand, and sends only what the permit in the answer allows.

use serde::{Deserialize, Serialize};

use super::{EndpointId, Millis, SECOND};

/// For how long after asking a shard may start attempts under a permit. So one that falls silent soon starts no more,
/// and its share can go to others once its last attempts have timed out.
pub const PERMIT_LIFE: Millis = 3 * SECOND;

/// Whether two intervals between starts come from one rate limit. JSON can round the last digit.
pub fn is_same_interval(one: f64, other: f64) -> bool {
    (one / other - 1.0).abs() < 1e-9
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Demand {
    pub endpoint: EndpointId,
    /// The most attempts that the shard will have in flight until it has an answer.
    pub in_use: usize,
    /// How many it would like to have in flight.
    pub wanted: usize,
    /// How many starts it could use under the rate limit, beyond those that it has been given.
    pub starts_wanted: usize,
    /// From a shard that kept to the rate limit alone until now: how long its last start still counts.
    pub paced_for: Millis,
    /// Whether it has found that the server only fails.
    pub is_slowed: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Permit {
    pub endpoint: EndpointId,
    /// The most attempts that the shard may have in flight.
    pub concurrency: usize,
    /// What `concurrency` will be once other shards have given back what they hold beyond their own shares.
    pub fair_share: usize,
    /// The first is counted from the answer's arrival, so that no two clocks need agree.
    pub starts: Option<Starts>,
    /// How many shards have found that the server only fails, and so divide the few requests that it gets.
    pub slowed_shards: u32,
}

/// Evenly spaced times at which attempts may start. They have fractions of a millisecond.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Starts {
    pub first: f64,
    pub interval: f64,
    pub count: usize,
}

/// What a server asked of one shard, and all must heed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerWish {
    pub endpoint: EndpointId,
    /// The endpoint's count when the server answered. If it has risen since, an operator has overruled the server.
    pub fresh_starts: u32,
    pub wish: Wish,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Wish {
    PauseUntil(Millis),
    SwitchOff,
}
