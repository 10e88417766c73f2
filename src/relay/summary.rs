//! What shards and the control object tell the API about themselves.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::assignment::Replay;
use super::cleanup::{CleanupKind, CleanupProgress};
use super::filter::Filter;
use super::placement::ShardName;
use super::registry::MAX_REPLAYS;
use super::stats::{Counts, Histogram, Series};
use super::{CleanupId, EndpointId, Millis, ReplayId, Seq, ShardNumber};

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
    /// When a request last passed verification, if one ever has.
    pub verified_at: Option<Millis>,
    /// Only where a range was asked for.
    pub unsettled: Option<Unsettled>,
}

/// What the control object needs to know of a shard to end a cleanup or an alert.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Glance {
    pub verified_at: Option<Millis>,
    pub cleanups: BTreeMap<CleanupId, CleanupProgress>,
    pub queueing_replays: Vec<ReplayId>,
}

/// The events that are failed or owed now.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Unsettled {
    pub failed: u64,
    pub backlog: u64,
    /// By name.
    pub failed_by_endpoint: BTreeMap<String, u64>,
    /// False while they are still being counted.
    pub exact: bool,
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
    pub cancelled: u64,
    pub failed_attempts: u64,
    /// Once it is stopped: what it had queued up to here has been taken back.
    pub taken_back_to: Seq,
}

/// What the API needs from the control object before it asks the shards.
#[derive(Serialize, Deserialize)]
pub struct Directory {
    /// A shard's number is its place here.
    pub shards: Vec<ShardName>,
    pub endpoints: Vec<DirectoryEntry>,
    pub replays: Vec<Replay>,
    /// The sources that have ever had a request quarantined.
    #[serde(default)]
    pub quarantines: BTreeSet<String>,
    /// That of the stored sources.
    #[serde(default)]
    pub sources_revision: u32,
    /// An endpoint has a filter, so a count for a replay may have to read bodies.
    #[serde(default)]
    pub has_filters: bool,
}

#[derive(Serialize, Deserialize)]
pub struct DirectoryEntry {
    pub id: EndpointId,
    pub name: String,
    pub enabled: bool,
}

impl Unsettled {
    /// A shard that still runs an earlier release does not count them.
    pub fn in_all(summaries: &[Summary]) -> Self {
        let mut all = Self { exact: true, ..Self::default() };
        for part in summaries.iter().map(|summary| summary.unsettled.clone().unwrap_or_default()) {
            (all.failed, all.backlog, all.exact) =
                (all.failed + part.failed, all.backlog + part.backlog, all.exact && part.exact);
            for (name, count) in part.failed_by_endpoint {
                *all.failed_by_endpoint.entry(name).or_default() += count;
            }
        }
        all
    }
}

impl Progress {
    pub fn is_queueing(&self) -> bool {
        self.position < self.until
    }

    pub fn pending_in_all(&self) -> u64 {
        self.pending.values().sum()
    }

    pub fn end_pending(&mut self, endpoint: EndpointId) {
        if let Some(pending) = self.pending.get_mut(&endpoint) {
            *pending = pending.saturating_sub(1);
        }
    }
}

impl Directory {
    pub fn has_endpoint(&self, name: &str) -> bool {
        self.endpoints.iter().any(|endpoint| endpoint.name == name)
    }

    pub fn shards_for(&self, filter: &Filter) -> Vec<(ShardNumber, &ShardName)> {
        (0..).zip(&self.shards).filter(|(_, shard)| filter.includes_source(&shard.source)).collect()
    }

    pub fn quarantines_for(&self, filter: &Filter) -> impl Iterator<Item = &String> {
        self.quarantines.iter().filter(|source| filter.includes_source(source))
    }

    pub fn endpoints_for(&self, kind: CleanupKind, filter: &Filter) -> Vec<EndpointId> {
        kind.endpoints(filter, self.endpoints.iter().map(|one| (one.id, one.name.as_str(), one.enabled)))
    }

    /// The replay that the next one would push off the list. Shards stop queueing one that is no longer listed.
    pub fn replay_to_drop(&self) -> Option<&Replay> {
        if self.replays.len() >= MAX_REPLAYS { self.replays.first() } else { None }
    }
}
