//! The part of a lane that is only in memory.

use std::collections::BTreeMap;

use super::held_permit::HeldPermit;
use super::queue::{Pick, Queue};
use super::quota::Quota;
use super::tables::Entry;
use crate::relay::memory::SMALL_BODY_BYTES;
use crate::relay::{Millis, Seq};

/// About what a request's headers and bookkeeping take.
const REQUEST_BYTES: usize = 1024;

pub struct LiveLane {
    pub queue: Queue,
    pub flights: BTreeMap<Seq, Flight>,
    /// About how many more attempts it could start now if nothing held it back, as of the last turn.
    pub ready: usize,
    /// The engine's `start_count` at its last start.
    pub last_start: u64,
    /// When it last sent a request to a server that only fails.
    pub probed_at: Millis,
    /// When its server last took or refused an event.
    pub answered_at: Millis,
    pub surge_starts: Quota,
    pub permit: HeldPermit,
    /// The end of the pause, and whether of the 410, that the control object has been told.
    pub told_pause: Millis,
    pub told_gone: bool,
}

/// An attempt from its start until its outcome is recorded. Starting one stores nothing, so a crash forgets it, and it
/// is simply made again.
#[derive(Clone)]
pub struct Flight {
    pub entry: Entry,
    pub pick: Pick,
    pub number: u32,
    pub is_stale: bool,
    /// It is one of the sends that its delivery is owed, and not a retry.
    pub is_owed: bool,
    /// The endpoint's count when it started.
    pub fresh_starts: u32,
    /// The mark of the forced replay under whose id it goes.
    pub forced: Option<String>,
    /// Where it goes, if to a customer's endpoint, whose attempts show that.
    pub url: Option<String>,
    /// Its delivery has been ended since it started.
    pub is_withdrawn: bool,
    /// Of the body that is sent in place of the stored one. Before that is made, the most that a transform may give.
    pub rewritten_bytes: usize,
}

impl LiveLane {
    pub fn starting_at(cursor: Seq) -> Self {
        Self {
            queue: Queue::starting_at(cursor),
            flights: BTreeMap::new(),
            ready: 0,
            last_start: 0,
            probed_at: 0,
            answered_at: 0,
            surge_starts: Quota::default(),
            permit: HeldPermit::default(),
            told_pause: 0,
            told_gone: false,
        }
    }

    /// Where its cursor may be. An attempt that came from the log has no row that would bring it back after a crash,
    /// so the cursor stays behind it.
    pub fn safe_cursor(&self) -> Seq {
        let first = self.flights.values().find(|flight| flight.pick != Pick::Due);
        self.queue.position().min(first.map_or(Seq::MAX, |flight| flight.entry.seq - 1))
    }

    /// Ends a flight that has no outcome, so that its event is picked again.
    pub fn abandon(&mut self, seq: Seq) {
        let Some(flight) = self.flights.remove(&seq) else { return };
        // A replay during the flight may have made it due, even if it came from the log.
        self.queue.note_due(0);
        if flight.pick != Pick::Due && self.queue.position() >= seq {
            self.queue.move_to(seq - 1);
        }
    }

    pub fn bytes_in_flight(&self) -> usize {
        self.flights.values().map(Flight::bytes).sum()
    }
}

impl Flight {
    /// The memory that it takes. A large body is streamed, a piece at a time.
    pub fn bytes(&self) -> usize {
        self.entry.size.min(SMALL_BODY_BYTES).max(self.rewritten_bytes) + REQUEST_BYTES
    }
}
