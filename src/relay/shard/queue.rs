//! What a lane could send next, read ahead from the tables. It is only a cache: a crash loses the reading, no more.

use std::collections::VecDeque;

use super::tables::{Entry, Span, Tables};
use crate::relay::{EndpointId, Millis, Result, Seq};

/// Events read from the log at a time.
pub const READ_AHEAD: usize = 128;

/// Scheduled deliveries read at a time, beyond those in flight.
const DUE_AHEAD: usize = 16;

pub struct Queue {
    /// Events for the endpoint beyond its cursor, oldest first.
    oldest: VecDeque<Entry>,
    read_to: Seq,
    /// Stored deliveries that are due: retries, replays, and those whose turn in an ordered line has come.
    due: VecDeque<Seq>,
    /// No other stored delivery is due before this, unless it is in flight.
    next_due: Millis,
    /// The far end of the backlog, which is read only while the server fails.
    newest: Option<Newest>,
    last_pick: Pick,
}

struct Newest {
    /// Oldest first.
    entries: VecDeque<Entry>,
    read_back_to: Seq,
}

/// Where an attempt's event comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pick {
    Due,
    Oldest,
    Newest,
}

impl Queue {
    pub fn starting_at(cursor: Seq) -> Self {
        let (oldest, due) = (VecDeque::new(), VecDeque::new());
        Self { oldest, read_to: cursor, due, next_due: 0, newest: None, last_pick: Pick::Oldest }
    }

    /// Every event for the endpoint up to here is in flight or has a stored delivery.
    pub fn position(&self) -> Seq {
        self.oldest.front().map_or(self.read_to, |entry| entry.seq - 1)
    }

    /// Goes on from the event after `seq`.
    pub fn move_to(&mut self, seq: Seq) {
        self.oldest.clear();
        self.read_to = seq;
    }

    /// Takes an event as it is tallied, so that a lane that has kept up need not read it back.
    pub fn follow(&mut self, entry: &Entry, previous: Seq, is_for_lane: bool) {
        if self.read_to == previous && self.oldest.len() < READ_AHEAD {
            self.read_to = entry.seq;
            if is_for_lane {
                self.oldest.push_back(entry.clone());
            }
        }
        if is_for_lane && let Some(newest) = &mut self.newest {
            if newest.entries.len() >= READ_AHEAD {
                newest.entries.pop_front();
            }
            newest.entries.push_back(entry.clone());
        }
    }

    pub fn note_due(&mut self, at: Millis) {
        self.next_due = self.next_due.min(at);
    }

    /// For an event that is being deleted. Without its deliveries it would seem never to have been sent.
    pub fn remove(&mut self, seq: Seq) {
        self.oldest.retain(|entry| entry.seq != seq);
        if let Some(newest) = &mut self.newest {
            newest.entries.retain(|entry| entry.seq != seq);
        }
    }

    pub fn next_due(&self) -> Option<Millis> {
        if self.next_due == Millis::MAX { None } else { Some(self.next_due) }
    }

    /// How many candidates it has in hand. Some may prove to need no attempt.
    pub fn len(&self) -> usize {
        self.due.len() + self.oldest.len()
    }

    /// Whether the tables may hold more that could be sent now.
    pub fn has_unread(&self, tallied: Seq, now: Millis) -> bool {
        self.read_to < tallied || self.next_due <= now
    }

    /// Reads on if it has run out of events, and says whether it did.
    pub fn read_oldest(&mut self, tables: &impl Tables, endpoint: EndpointId, tallied: Seq) -> Result<bool> {
        if !self.oldest.is_empty() || self.read_to >= tallied {
            return Ok(false);
        }
        let entries = tables.entries(Span::oldest_between(self.read_to, tallied + 1, READ_AHEAD))?;
        self.read_to = entries.get(READ_AHEAD - 1).map_or(tallied, |last| last.seq);
        self.oldest.extend(entries.into_iter().filter(|entry| entry.targets.contains(&endpoint)));
        Ok(true)
    }

    /// A delivery stays due in the tables while it is in flight, so `flying` lists those to pass over.
    pub fn read_due(&mut self, tables: &impl Tables, endpoint: EndpointId, flying: &[Seq], now: Millis) -> Result<()> {
        let limit = 2 * flying.len() + DUE_AHEAD;
        let scheduled = tables.soonest(endpoint, limit)?;
        self.next_due = if scheduled.len() == limit { now } else { Millis::MAX };
        for (at, seq) in scheduled.into_iter().filter(|(_, seq)| flying.binary_search(seq).is_err()) {
            if at > now {
                self.next_due = at;
                break;
            }
            self.due.push_back(seq);
        }
        Ok(())
    }

    pub fn should_read_due(&self, now: Millis) -> bool {
        self.due.is_empty() && self.next_due <= now
    }

    pub fn read_newest(&mut self, tables: &impl Tables, endpoint: EndpointId, tallied: Seq) -> Result<()> {
        let position = self.position();
        let newest = self.newest.get_or_insert(Newest { entries: VecDeque::new(), read_back_to: tallied + 1 });
        newest.entries.retain(|entry| entry.seq > position);
        if newest.entries.is_empty() && newest.read_back_to > position + 1 {
            let entries = tables.entries(Span::newest_between(position, newest.read_back_to, READ_AHEAD))?;
            newest.read_back_to = entries.get(READ_AHEAD - 1).map_or(0, |last| last.seq);
            newest.entries.extend(entries.into_iter().rev().filter(|entry| entry.targets.contains(&endpoint)));
        }
        Ok(())
    }

    /// The backlog is gone, so a later one starts afresh.
    pub fn forget_newest(&mut self) {
        self.newest = None;
    }

    /// The kinds take turns, so that none starves the others. A server may be failing only because of the events at
    /// the front, so while it does, the newest have a turn too.
    pub fn next_pick(&self, is_probe: bool) -> Option<Pick> {
        let order = match self.last_pick {
            Pick::Due => [Pick::Oldest, Pick::Newest, Pick::Due],
            Pick::Oldest => [Pick::Newest, Pick::Due, Pick::Oldest],
            Pick::Newest => [Pick::Due, Pick::Oldest, Pick::Newest],
        };
        order.into_iter().find(|pick| match pick {
            Pick::Due => !self.due.is_empty(),
            Pick::Oldest => !self.oldest.is_empty(),
            Pick::Newest => is_probe && self.newest.as_ref().is_some_and(|newest| !newest.entries.is_empty()),
        })
    }

    pub fn take(&mut self, pick: Pick, tables: &impl Tables) -> Result<Option<Entry>> {
        Ok(match pick {
            Pick::Due => match self.due.pop_front() {
                Some(seq) => tables.entry(seq)?,
                None => None,
            },
            Pick::Oldest => self.oldest.pop_front(),
            Pick::Newest => self.newest.as_mut().and_then(|newest| newest.entries.pop_back()),
        })
    }

    pub fn note_started(&mut self, pick: Pick) {
        self.last_pick = pick;
    }
}
