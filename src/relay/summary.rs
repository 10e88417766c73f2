//! What shards and the control object tell the API about themselves, and how a bulk replay stands over all shards.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::assignment::Replay;
use super::filter::Filter;
use super::placement::ShardName;
use super::registry::MAX_REPLAYS;
use super::stats::{Counts, Histogram, Series};
use super::text::format_time;
use super::{EndpointId, Millis, ReplayId, Seq, ShardNumber};

/// One shard's figures.
#[derive(Debug, Serialize, Deserialize)]
pub struct Summary {
    pub revision: u32,
    #[serde(rename = "ledger")]
    pub counters: Counters,
    pub series: Series,
    pub bytes: u64,
    /// Room that is set aside for recording the deliveries that are still to be made.
    #[serde(default)]
    pub reserved: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Counters {
    pub totals: Counts,
    pub lanes: BTreeMap<EndpointId, LaneSummary>,
    pub replays: BTreeMap<ReplayId, Progress>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LaneSummary {
    pub totals: Counts,
    pub response_time: Histogram,
    pub backlog: u64,
    pub paused_until: Millis,
    pub is_slowed: bool,
}

/// One shard's part in a bulk replay.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Progress {
    /// Events up to here have been queued, if they match.
    pub position: Seq,
    /// The newest event when the replay began.
    pub until: Seq,
    pub events: u64,
    pub delivered: u64,
    pub failed: u64,
    pub pending: BTreeMap<EndpointId, u64>,
}

/// What the API needs from the control object before it asks the shards.
#[derive(Serialize, Deserialize)]
pub struct Directory {
    /// A shard's number is its place here.
    pub shards: Vec<ShardName>,
    pub endpoints: Vec<DirectoryEntry>,
    pub replays: Vec<Replay>,
}

#[derive(Serialize, Deserialize)]
pub struct DirectoryEntry {
    pub id: EndpointId,
    pub name: String,
    pub enabled: bool,
}

/// A bulk replay as the API shows it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReplayView {
    pub id: String,
    pub filter: Value,
    pub created_at: Option<String>,
    pub status: ReplayStatus,
    pub events: u64,
    pub queued: u64,
    pub delivered: u64,
    pub failed: u64,
    pub pending: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ReplayStatus {
    Queueing,
    Sending,
    Done,
}

impl Progress {
    pub fn is_queueing(&self) -> bool {
        self.position < self.until
    }

    pub fn pending_in_all(&self) -> u64 {
        self.pending.values().sum()
    }
}

impl Directory {
    pub fn shards_for(&self, filter: &Filter) -> Vec<(ShardNumber, &ShardName)> {
        (0..).zip(&self.shards).filter(|(_, shard)| filter.includes_source(&shard.source)).collect()
    }

    /// The replay that the next one would push off the list. Shards stop queueing one that is no longer listed.
    pub fn replay_to_drop(&self) -> Option<&Replay> {
        if self.replays.len() >= MAX_REPLAYS { self.replays.first() } else { None }
    }
}

impl ReplayView {
    pub fn id_of(replay: &Replay) -> String {
        format!("rpl_{}", replay.id)
    }

    pub fn of(replay: &Replay, summaries: &[Summary]) -> Self {
        let parts = || summaries.iter().filter_map(|summary| summary.counters.replays.get(&replay.id));
        let sum = |count: fn(&Progress) -> u64| parts().map(count).sum::<u64>();
        let (delivered, failed, pending) =
            (sum(|part| part.delivered), sum(|part| part.failed), sum(Progress::pending_in_all));
        // A replay's id is the revision that brought it, so a shard with an earlier one has yet to hear of it.
        let is_unheard_of = summaries.iter().any(|summary| summary.revision < replay.id);
        let status = if is_unheard_of || parts().any(Progress::is_queueing) {
            ReplayStatus::Queueing
        } else if pending > 0 {
            ReplayStatus::Sending
        } else {
            ReplayStatus::Done
        };
        Self {
            id: Self::id_of(replay),
            filter: replay.filter.view(),
            created_at: format_time(replay.created_at),
            status,
            events: sum(|part| part.events),
            queued: delivered + failed + pending,
            delivered,
            failed,
            pending,
        }
    }
}
