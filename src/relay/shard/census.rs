//! Keeps count of the events that are failed or owed now, as the lists of those would show them.
//!
//! To count them afresh for each look would read them all, and an open dashboard looks often. So they are counted
//! once, by a walk that starts when the figures are first asked for, and each later change adjusts them. The walk is
//! made again after an endpoint is added or deleted, which can change many events at once.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Engine;
use super::fate::Fate;
use super::tables::{Index, Span, Tables};
use crate::relay::cursor::MAX_SEQ;
use crate::relay::delivery::{Delivery, State, Status};
use crate::relay::summary::Unsettled;
use crate::relay::{Millis, Result, Seq};

const EVENTS_PER_READ: usize = 500;
const READS_PER_CALL: usize = 10;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Census {
    /// Events up to here are in the counts. It is the greatest seq once the walk is over.
    position: Seq,
    failed: u64,
    backlog: u64,
    failed_by_endpoint: BTreeMap<String, u64>,
}

impl Census {
    /// For an event that has just been tallied, and that an endpoint wants.
    pub fn add_arrival(&mut self, seq: Seq) {
        self.backlog += u64::from(self.covers(seq));
    }

    fn covers(&self, seq: Seq) -> bool {
        seq <= self.position
    }

    fn adjust(&mut self, fate: &Fate, change: i64) {
        let adjust = |count: &mut u64| *count = count.saturating_add_signed(change);
        if fate.status() == Status::Failed {
            adjust(&mut self.failed);
        }
        if fate.is_open() {
            adjust(&mut self.backlog);
        }
        for (name, _) in fate.by_name().into_iter().filter(|(_, status)| *status == Status::Failed) {
            adjust(self.failed_by_endpoint.entry(name).or_default());
        }
        self.failed_by_endpoint.retain(|_, count| *count > 0);
    }
}

impl<T: Tables> Engine<T> {
    /// Goes on with the walk first, if it is not over.
    pub(super) fn unsettled(&mut self, now: Millis) -> Result<Unsettled> {
        if !self.ledger.census.covers(MAX_SEQ) {
            self.walk()?;
            // If this fails, the worst is that the walk is made again.
            let _ = self.save_ledger(now);
        }
        let Census { failed, backlog, failed_by_endpoint, .. } = self.ledger.census.clone();
        let exact = self.ledger.census.covers(MAX_SEQ) && !self.is_behind();
        Ok(Unsettled { failed, backlog, failed_by_endpoint, exact })
    }

    /// For a delivery that has just been made, opened again or ended, before anything about that is stored.
    pub(super) fn note_change(&mut self, delivery: &mut Delivery, now: Millis) -> Result<()> {
        delivery.changed_at = Some(self.after_counts(now));
        if delivery.state == State::Cancelled {
            delivery.cancelled_at = delivery.changed_at;
        }
        if !self.ledger.census.covers(delivery.seq) {
            return Ok(());
        }
        let mut routing = self.tables.routing(delivery.seq)?.unwrap_or_default();
        let before = self.fate(delivery.seq, &routing)?;
        routing.set(delivery.endpoint, delivery.state);
        let after = self.fate(delivery.seq, &routing)?;
        self.ledger.census.adjust(&before, -1);
        self.ledger.census.adjust(&after, 1);
        Ok(())
    }

    /// For an event with a failed delivery, before it is deleted.
    pub(super) fn note_expiry(&mut self, seq: Seq) -> Result<()> {
        if self.ledger.census.covers(seq) {
            let fate = self.fate(seq, &self.tables.routing(seq)?.unwrap_or_default())?;
            self.ledger.census.adjust(&fate, -1);
        }
        Ok(())
    }

    fn walk(&mut self) -> Result<()> {
        let owed = self.ledger.lanes.values().filter(|lane| lane.backlog > 0);
        let index = Index::UnfinishedOrAfter(owed.map(|lane| lane.cursor).min().unwrap_or(self.head));
        for _ in 0..READS_PER_CALL {
            let span = Span::oldest_between(self.ledger.census.position, self.ledger.tallied + 1, EVENTS_PER_READ);
            let chunk = self.search(&index, span)?;
            for found in &chunk {
                self.ledger.census.adjust(&found.fate, 1);
            }
            self.ledger.census.position = chunk.get(EVENTS_PER_READ - 1).map_or(MAX_SEQ, |last| last.seq);
            if chunk.len() < EVENTS_PER_READ {
                break;
            }
        }
        Ok(())
    }
}
