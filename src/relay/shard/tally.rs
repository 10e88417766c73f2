//! Adds stored events to the counts and backlogs, which is what makes them eligible for delivery.

use super::Engine;
use super::queue::READ_AHEAD;
use super::tables::{Entry, Span, Tables};
use crate::relay::stats::Counts;
use crate::relay::{Result, received_at};

/// The most that one call reads to catch up. There are more only if a crash came after a very large batch.
pub const MOST_CAUGHT_UP: usize = 100 * READ_AHEAD;

impl<T: Tables> Engine<T> {
    /// Events are tallied as they are stored, so this is true only after a restart.
    pub(super) fn is_behind(&self) -> bool {
        self.ledger.tallied < self.head
    }

    /// Reads back up to `most` of the events that the stored ledger had not counted.
    pub(super) fn catch_up(&mut self, most: usize) -> Result<()> {
        for _ in 0..most / READ_AHEAD {
            if !self.is_behind() {
                break;
            }
            let entries = self.tables.entries(Span::oldest_between(self.ledger.tallied, self.head + 1, READ_AHEAD))?;
            for entry in &entries {
                self.tally(entry);
            }
        }
        Ok(())
    }

    /// `entry` must be the first event beyond the tally.
    pub(super) fn tally(&mut self, entry: &Entry) {
        self.ledger.count(received_at(entry.seq), &Counts { accepted: 1, ..Counts::default() });
        self.await_expiry();
        self.ledger.layouts.insert(entry.layout, entry.seq);
        if entry.targets.iter().any(|id| self.ledger.lanes.contains_key(id)) {
            self.ledger.census.add_arrival(entry.seq);
        }
        for (id, lane) in &mut self.ledger.lanes {
            let is_for_lane = entry.targets.contains(id);
            if is_for_lane {
                lane.add_new_delivery(entry.subject.as_deref());
            }
            if let Some(live) = self.live_lanes.get_mut(id) {
                live.queue.follow(entry, self.ledger.tallied, is_for_lane);
            }
        }
        self.ledger.tallied = entry.seq;
    }
}
