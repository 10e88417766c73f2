//! What a shard keeps about its log as a whole. It is one row, so all its cursors and counters cost one write.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::census::Census;
use crate::relay::alerts::{Health, Trouble};
use crate::relay::cleanup::CleanupProgress;
use crate::relay::permit::Starts;
use crate::relay::sending::standing::{Outage, Standing};
use crate::relay::stats::{Counts, Histogram, Series, floor};
use crate::relay::summary::Progress;
use crate::relay::{CleanupId, EndpointId, HOUR, MINUTE, Millis, ReplayId, Seq};

/// Room that is set aside for a delivery's row and index entries, until its first attempt has written them.
const FIRST_RECORD_BYTES: u64 = 600;

/// A subject stands in the row twice and in an index, and a long one makes SQLite give the row a page of its own.
const BYTES_PER_SUBJECT_BYTE: u64 = 8;

/// Room that is set aside for the later attempts of a delivery, in their brief form, while it is open.
const LATER_ATTEMPTS_BYTES: u64 = 400;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Ledger {
    /// Events up to here are in the counts and backlogs. Storing an event does not write the ledger, so after a crash
    /// the later ones are counted again from the log.
    pub tallied: Seq,
    pub lanes: BTreeMap<EndpointId, Lane>,
    pub replays: BTreeMap<ReplayId, Progress>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub cleanups: BTreeMap<CleanupId, CleanupProgress>,
    /// Deliveries withdrawn and events erased.
    pub interventions: u64,
    /// The last event stored under each layout.
    pub layouts: BTreeMap<u16, Seq>,
    pub totals: Counts,
    /// When a request last passed verification. Earlier releases did not note it.
    pub verified_at: Option<Millis>,
    pub census: Census,
    /// By minute, until their hour is over and they move to the history.
    pub recent: Series,
    /// Expiry has looked at every event up to here. Those that are left are still owed, or are noted as postponed.
    pub examined: Seq,
    /// The troubles that the control object has been told of.
    pub reported: BTreeSet<Trouble>,
    /// A later report has had no answer, so the control object may believe either.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_report_in_doubt: bool,
    /// The source is refusing, and the control object waits to hear that it has accepted something.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_awaited: bool,
    /// An application's, in place of `reported`.
    #[serde(skip_serializing_if = "Standing::is_at_rest")]
    pub reported_standing: Standing,
    /// An application has had messages to expire since the cron last found that it had none.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub awaits_expiry: bool,
}

/// One endpoint's account in this shard.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Lane {
    /// Every event for this endpoint up to here has a stored delivery.
    pub cursor: Seq,
    /// Deliveries that are open, stored or not.
    pub backlog: u64,
    /// Room for the deliveries that have had no attempt. `None` only in a ledger from before any was set aside.
    pub first_records: Option<u64>,
    pub totals: Counts,
    pub response_time: Histogram,
    pub health: Health,
    /// Attempts since the last success that got a 5xx or no answer.
    pub failures_in_a_row: usize,
    pub paused_until: Millis,
    /// The server answered 410. The control object switches the endpoint off once it hears of it.
    pub is_gone: bool,
    /// Under a rate limit that this shard keeps to alone, when the last attempt was allowed.
    pub paced_at: f64,
    /// Under a rate limit that is shared, the starts that this shard has been given. They are stored since they can be
    /// minutes away, and an object that sleeps forgets all else.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    pub starts: VecDeque<Starts>,
    /// It had the endpoint's limits to itself until now, and others must wait until it has said how much it is using.
    pub must_hand_over: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rescheduling: Option<Rescheduling>,
    /// Only of a customer's endpoint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outage: Option<Outage>,
}

/// A walk over the deliveries that wait for a retry, to give them new times.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rescheduling {
    pub position: Seq,
    pub began_at: Millis,
    /// The endpoint was switched on, so they are due at once. Otherwise its retry schedule has changed.
    pub is_switch_on: bool,
}

impl Ledger {
    /// Fills in what earlier releases did not keep.
    pub fn upgrade(&mut self) {
        for lane in self.lanes.values_mut() {
            lane.first_records.get_or_insert(lane.backlog * FIRST_RECORD_BYTES);
        }
    }

    pub fn count(&mut self, at: Millis, counts: &Counts) {
        self.totals += counts;
        if counts.accepted + counts.duplicates > 0 {
            self.verified_at = self.verified_at.max(Some(at));
            // Any report has it look.
            self.is_report_in_doubt |= std::mem::take(&mut self.is_awaited);
        }
        *self.recent.entry(floor(at, MINUTE)).or_default() += counts;
    }

    /// Removes the minutes of hours that are over.
    pub fn take_past_hours(&mut self, now: Millis) -> Series {
        let current = self.recent.split_off(&floor(now, HOUR));
        std::mem::replace(&mut self.recent, current)
    }

    /// Rises with each delivery that is opened and with each that ends, so a change in any status changes it.
    pub fn change_count(&self) -> u64 {
        let of_lane = |lane: &Lane| lane.backlog + 2 * (lane.totals.delivered + lane.totals.failed);
        self.lanes.values().map(of_lane).sum::<u64>() + 2 * self.interventions
    }

    /// The room that recording its open deliveries may yet take.
    pub fn reserved_bytes(&self) -> u64 {
        self.lanes.values().map(|lane| lane.first_records.unwrap_or(0) + lane.backlog * LATER_ATTEMPTS_BYTES).sum()
    }
}

impl Lane {
    /// For a delivery that has had no attempt.
    pub fn add_new_delivery(&mut self, subject: Option<&str>) {
        self.backlog += 1;
        self.first_records = Some(self.first_records.unwrap_or(0) + first_record_bytes(subject));
    }

    pub fn note_first_attempt(&mut self, subject: Option<&str>) {
        self.first_records = Some(self.first_records.unwrap_or(0).saturating_sub(first_record_bytes(subject)));
    }

    pub fn end_delivery(&mut self) {
        self.backlog = self.backlog.saturating_sub(1);
        // The room for an earlier release's backlog was a guess, of which some may be left over.
        if self.backlog == 0 {
            self.first_records = Some(0);
        }
    }
}

/// The room that is set aside for a delivery that has had no attempt.
pub fn new_delivery_bytes(subject: Option<&str>) -> u64 {
    first_record_bytes(subject) + LATER_ATTEMPTS_BYTES
}

fn first_record_bytes(subject: Option<&str>) -> u64 {
    FIRST_RECORD_BYTES + BYTES_PER_SUBJECT_BYTE * subject.map_or(0, str::len) as u64
}
