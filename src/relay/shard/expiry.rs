//! Removes events and their keys once they are old and nothing more is owed for them.
//!
//! Each event is examined once, when it reaches the retention. If it must stay, it is not read again until something
//! changes, so a parked backlog of any length costs later passes nothing.

use super::Engine;
use super::tables::{Entry, Span, Tables};
use super::tally::MOST_CAUGHT_UP;
use crate::relay::delivery::{Delivery, State};
use crate::relay::filter::email_terms;
use crate::relay::{MINUTE, Millis, Result, first_seq_at, received_at};

/// Between passes in a shard that runs often. An idle one has a pass when the cron visits, every five minutes.
const INTERVAL: Millis = 4 * MINUTE;

const EVENTS_PER_TURN: usize = 128;

impl<T: Tables> Engine<T> {
    /// The cron's visit. Returns the layouts under which events or tokens are still stored.
    pub(super) fn sweep(&mut self, now: Millis) -> Result<Vec<u16>> {
        self.expire_at = 0;
        self.catch_up(MOST_CAUGHT_UP)?;
        self.measure()?;
        let cutoff = now - self.retention();
        let has_old =
            !self.tables.entries(Span::oldest_between(self.ledger.examined, first_seq_at(cutoff), 1))?.is_empty()
                || !self.tables.postponed_before(cutoff, 1)?.is_empty();
        if has_old || self.has_work() {
            // The cron is the remedy for a lost alarm, so it does not trust what is believed of it.
            self.alarm = None;
            self.wake(now, now)?;
        }
        // Only the tally knows each event's layout.
        if self.is_behind() {
            return Ok(self.assignment.layouts.iter().copied().collect());
        }
        // The first release kept a token in the shard that its layout gave, so that layout must outlive the token.
        let source = self.config.sources.get(&self.assignment.source);
        let signed_since = source.and_then(|source| source.settings.token_window).map(|time| first_seq_at(now - time));
        let oldest = self.tables.oldest_seq()?.into_iter().chain(signed_since).min();
        let live = self.ledger.layouts.iter().filter(|(_, last)| oldest.is_some_and(|oldest| oldest <= **last));
        Ok(live.map(|(layout, _)| *layout).collect())
    }

    /// Does a share of the pass, if one is due. Returns when to go on, if there is more.
    pub(super) fn expire(&mut self, now: Millis) -> Option<Millis> {
        if now < self.expire_at {
            return None;
        }
        match self.expire_share(now) {
            Ok(true) => return Some(now),
            Ok(false) => self.expire_at = now + INTERVAL,
            Err(problem) => self.expire_at = self.pause_after("expiry_failed", &problem, now),
        }
        None
    }

    /// For a delivery that has just ended. If expiry passed over its event while it was open, it must come back.
    pub(super) fn note_ended(&mut self, delivery: &Delivery) -> Result<()> {
        self.await_expiry();
        if delivery.seq > self.ledger.examined {
            return Ok(());
        }
        self.tables.postpone(delivery.used_at(), delivery.seq)
    }

    /// The cron visits an application only if it has asked, which this brings about.
    pub(super) fn await_expiry(&mut self) {
        self.ledger.awaits_expiry = self.assignment.application.is_some();
    }

    /// A deleted application keeps nothing, not even what arrived in this very moment.
    pub(super) fn retention(&self) -> Millis {
        let is_deleted = self.assignment.application.as_ref().is_some_and(|application| application.is_deleted);
        if is_deleted { -MINUTE } else { self.config.retention }
    }

    fn expire_share(&mut self, now: Millis) -> Result<bool> {
        let cutoff = now - self.retention();
        let token_cutoff = now - self.config.token_life(&self.assignment.source);
        let had_tokens = self.tables.delete_tokens_before(token_cutoff, EVENTS_PER_TURN)?;
        // Within the tally, since an event that is deleted before it is counted would never be.
        let end = first_seq_at(cutoff).min(self.ledger.tallied + 1);
        let aged = self.tables.entries(Span::oldest_between(self.ledger.examined, end, EVENTS_PER_TURN))?;
        let postponed = self.tables.postponed_before(cutoff, EVENTS_PER_TURN)?;
        if aged.is_empty() && postponed.is_empty() {
            return Ok(had_tokens || self.is_behind());
        }
        self.atomically(now, |engine| {
            for entry in &aged {
                // Moving the mark is a write, and past an event that is gone there is no need.
                if !engine.delete_if_unused(entry, cutoff, now)? {
                    engine.ledger.examined = entry.seq;
                }
            }
            for (used_at, seq) in &postponed {
                engine.tables.delete_postponed(*used_at, *seq)?;
                if let Some(entry) = engine.tables.entry(*seq)? {
                    engine.delete_if_unused(&entry, cutoff, now)?;
                }
            }
            Ok(())
        })?;
        self.measure()?;
        self.queue_replays_at = 0;
        Ok(had_tokens || self.is_behind() || aged.len() == EVENTS_PER_TURN || postponed.len() == EVENTS_PER_TURN)
    }

    /// An event is kept for the full retention after its last attempt or its cancellation, to be read or replayed.
    fn delete_if_unused(&mut self, entry: &Entry, cutoff: Millis, now: Millis) -> Result<bool> {
        let (mut used_at, mut has_failure) = (received_at(entry.seq), false);
        for id in &entry.targets {
            let delivery = self.tables.delivery(entry.seq, *id)?;
            let is_open = delivery.as_ref().is_none_or(|delivery| delivery.state.is_open());
            if is_open && self.assignment.endpoint(*id).is_some() {
                return Ok(false);
            }
            has_failure |= delivery.as_ref().is_some_and(|delivery| delivery.state == State::Failed);
            used_at = used_at.max(delivery.as_ref().map_or(0, Delivery::used_at));
        }
        if self.reports.may_have_outbox() && self.tables.is_in_outbox(entry.seq)? {
            used_at = now;
        }
        if used_at >= cutoff {
            self.tables.postpone(used_at, entry.seq)?;
            return Ok(false);
        }
        if has_failure {
            self.note_expiry(entry.seq)?;
        }
        if let Some(labels) = self.tables.email_labels(entry.seq)? {
            self.tables.delete_email_terms(entry.seq, &email_terms(&labels))?;
        }
        self.tables.delete_event(entry)?;
        for live in self.live_lanes.values_mut() {
            live.queue.remove(entry.seq);
        }
        Ok(true)
    }
}
