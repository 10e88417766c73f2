//! What a shard keeps about its log as a whole. It is one row, so all its counters together cost one write.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::alerts::{Health, Trouble};
use super::delivery::Attempt;
use super::stats::{Counts, Histogram, Series, floor};
use super::{EndpointId, HOUR, MINUTE, Millis, ReplayId, Seq};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Ledger {
    /// Events up to here are in the counts. Ingest writes none, so they are taken from the log afterwards.
    pub tallied: Seq,
    pub lanes: BTreeMap<EndpointId, Lane>,
    pub replays: BTreeMap<ReplayId, Progress>,
    /// The last event stored under each layout.
    pub layouts: BTreeMap<u16, Seq>,
    pub totals: Counts,
    /// By minute, until their hour is over and they are archived.
    pub recent: Series,
    /// Where the search for expired events goes on. Old events that are still owed make it more than a prefix.
    pub expiry: Seq,
    /// The troubles that the control object has been told of.
    pub reported: BTreeSet<Trouble>,
}

/// An endpoint's place in the log.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Lane {
    /// Every event for this endpoint up to here has a stored delivery.
    pub cursor: Seq,
    /// Deliveries that are neither delivered nor failed, stored or not.
    pub backlog: u64,
    /// Under a rate limit, when the last attempt was allowed. It has fractions of a millisecond.
    pub paced_at: f64,
    pub totals: Counts,
    pub response_time: Histogram,
    pub health: Health,
}

/// One shard's part in a bulk replay.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Progress {
    pub position: Seq,
    /// The newest event when the replay began.
    pub until: Seq,
    pub events: u64,
    pub delivered: u64,
    pub failed: u64,
    pub pending: BTreeMap<EndpointId, u64>,
}

impl Ledger {
    pub fn count(&mut self, at: Millis, counts: &Counts) {
        self.totals += counts;
        *self.recent.entry(floor(at, MINUTE)).or_default() += counts;
    }

    /// Counts a request that was passed straight through, whose one attempt is its last.
    pub fn count_proxied(&mut self, endpoint: EndpointId, attempt: &Attempt, now: Millis) {
        let succeeded = attempt.succeeded();
        let mut counts = Counts { delivered: succeeded.into(), failed: (!succeeded).into(), ..Counts::default() };
        if succeeded {
            counts.latency.record(attempt.duration_ms);
        }
        if let Some(lane) = self.lanes.get_mut(&endpoint) {
            lane.totals += &counts;
            lane.response_time.record(attempt.duration_ms);
            lane.health.record(succeeded, false, false, now);
        }
        self.count(now, &Counts { accepted: 1, ..counts });
    }

    /// Removes the minutes of hours that are over.
    pub fn take_past_hours(&mut self, now: Millis) -> Series {
        let current = self.recent.split_off(&floor(now, HOUR));
        std::mem::replace(&mut self.recent, current)
    }

    /// Rises with each delivery that is opened and with each that ends, so a change in any status changes it.
    pub fn change_count(&self) -> u64 {
        let of_lane = |lane: &Lane| lane.backlog + 2 * (lane.totals.delivered + lane.totals.failed);
        self.lanes.values().map(of_lane).sum()
    }

    /// The layouts under which it may still hold events, given its oldest.
    pub fn live_layouts(&self, oldest: Option<Seq>) -> Vec<u16> {
        let is_live = |last: Seq| oldest.is_some_and(|oldest| oldest <= last);
        self.layouts.iter().filter(|(_, last)| is_live(**last)).map(|(layout, _)| *layout).collect()
    }
}

impl Progress {
    pub fn is_queueing(&self) -> bool {
        self.position < self.until
    }
}
