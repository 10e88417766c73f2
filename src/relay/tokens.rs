//! Mailgun and PayPal sign a token rather than the event, so whoever captures one can send it with other content.
//!
//! Each token is therefore bound to the content that it first came with. Whoever reuses it chooses the event and the
//! source, so its place depends on the token alone: one of a few objects that hold nothing else.
//!
//! The first release bound a token to a dedup key instead, in a shard of its source. Those are its former homes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::placement::{self, ShardName};
use super::{DAY, HOUR, Millis, Problem, ProblemCode};

/// Twice the longest window of any preset, PayPal's, so that a mistake in a source cannot shorten it.
pub const MIN_TOKEN_LIFE: Millis = 8 * DAY;

/// Stored tokens depend on these two. No source can have that name.
const OBJECT_NAME: &str = "~tokens";
const OBJECTS: u16 = 8;

/// Allows for a sender whose clock is ahead, and for old Workers that run on beside new ones during a deploy.
const CHANGEOVER: Millis = HOUR;

/// What a token's object says of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Standing {
    /// It was free, and is now to be bound to this content.
    New,
    Retry,
    Reused,
    /// It is old enough for the first release to have seen it. Ask again once its former homes have no objection.
    AskFormerHomes,
}

/// What a shard holds from the first release about one token.
#[derive(Serialize, Deserialize)]
pub struct FormerToken {
    pub key: Option<String>,
    /// Its source's live layouts. The token had a home in each.
    pub layouts: BTreeSet<u16>,
}

/// What the first release stored for a token at one source.
pub struct FormerBinding {
    /// Whether its key is that of the request in hand. `None` if the two sources make their keys differently.
    pub has_same_key: Option<bool>,
    /// Whether the event with its key has the same content. `None` if no such event is stored.
    pub has_same_content: Option<bool>,
    /// Whether the request would be stored at that same source.
    pub is_own_source: bool,
}

/// What is to become of a request whose token has not been reused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admission {
    Proceed,
    /// Its event is stored already, perhaps under a key or in a shard where it would not be looked for now.
    Duplicate,
}

pub fn home(token: &str) -> ShardName {
    ShardName { source: OBJECT_NAME.into(), index: placement::home(token, OBJECTS).index }
}

/// `first_used_at` is when the object got its first token. `signed_at` is `None` once the former homes were asked.
pub fn standing(bound_to: Option<&str>, content: &str, signed_at: Option<Millis>, first_used_at: Millis) -> Standing {
    match bound_to {
        Some(first) if first == content => Standing::Retry,
        Some(_) => Standing::Reused,
        None if signed_at.is_some_and(|signed_at| signed_at < first_used_at + CHANGEOVER) => Standing::AskFormerHomes,
        None => Standing::New,
    }
}

impl FormerBinding {
    pub fn admit(&self) -> Result<Admission, Problem> {
        let has_same_key = self.has_same_key == Some(true);
        match self.has_same_content {
            // The stored copy may have come with another token, so its content can differ from a genuine retry's.
            Some(is_same) if self.is_own_source && (is_same || has_same_key) => Ok(Admission::Duplicate),
            Some(true) => Ok(Admission::Proceed),
            None if self.has_same_key != Some(false) => Ok(Admission::Proceed),
            _ => Err(reused()),
        }
    }
}

pub fn reused() -> Problem {
    Problem::new(ProblemCode::TokenReused, "This signature has already come with other content.")
}
