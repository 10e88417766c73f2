//! Couriers: objects without storage that make requests for a shard.
//!
//! Cloudflare lets an object await the headers of only six fetches at once. A courier answers its shard with headers
//! straight away, and then streams a line for each outcome, so its six cost the shard none of its own.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::attempt::Outcome;
use super::parcel::Post;
use super::placement::ShardName;
use super::{Millis, Result, SECOND, Seq};

/// Beyond the longest time-out in its load, for a courier to be reached and to report.
const TRIP_GRACE: Millis = 10 * SECOND;

/// The requests that a courier is to make at once. The bodies that travel with it follow in order.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Load {
    /// Where stored bodies are. `None` from a shard that has had no assignment since an upgrade.
    pub shard: Option<ShardName>,
    /// When the shard's engine started. If it changes, the shard has forgotten the earlier requests and will make them
    /// again, so the courier drops them rather than let them take up its connections.
    pub engine_started_at: Millis,
    pub items: Vec<LoadItem>,
}

#[derive(Serialize, Deserialize)]
pub struct LoadItem {
    pub post: Post,
    pub body: BodyPlace,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum BodyPlace {
    /// This many bytes after the load.
    Enclosed(usize),
    /// Too large to hold in memory: the courier streams it from the shard.
    Stored(Seq),
}

/// One line of a courier's answer.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CourierReport {
    /// The item's place in the load.
    pub index: usize,
    /// `None` if the request was not made.
    pub outcome: Option<Outcome>,
}

/// Splits a courier's answer into reports, wherever its chunks happen to end.
#[derive(Default)]
pub struct ReportReader {
    unread: Vec<u8>,
}

/// `shard` is its number, or its application's id. No source can have such a name.
pub fn courier_name(shard: impl Display, index: u16) -> ShardName {
    ShardName { source: format!("~courier/{shard}"), index }
}

impl Load {
    /// After this long the courier has surely finished, if it ever began.
    pub fn longest_time(&self) -> Millis {
        self.items.iter().map(|item| item.post.timeout).max().unwrap_or(0) + TRIP_GRACE
    }

    /// Where each item's body starts among those that are enclosed.
    pub fn offsets(&self) -> Vec<usize> {
        let (mut offsets, mut next) = (Vec::new(), 0);
        for item in &self.items {
            offsets.push(next);
            if let BodyPlace::Enclosed(size) = item.body {
                next += size;
            }
        }
        offsets
    }
}

impl CourierReport {
    pub fn to_line(&self) -> Result<Vec<u8>> {
        let mut line = serde_json::to_vec(self)?;
        line.push(b'\n');
        Ok(line)
    }
}

impl ReportReader {
    pub fn read(&mut self, chunk: &[u8]) -> Result<Vec<CourierReport>> {
        self.unread.extend(chunk);
        let whole = memchr::memrchr(b'\n', &self.unread).map_or(0, |end| end + 1);
        let lines: Vec<_> = self.unread.drain(..whole).collect();
        Ok(serde_json::Deserializer::from_slice(&lines).into_iter().collect::<Result<_, _>>()?)
    }
}
