//! Takes back the sends that a bulk replay had queued when it was stopped. What is owed for another reason stays owed.

use super::Engine;
use super::tables::Tables;
use crate::relay::assignment::Replay;
use crate::relay::delivery::Delivery;
use crate::relay::{Millis, Result, Seq};

const EVENTS_PER_TURN: usize = 100;

impl<T: Tables> Engine<T> {
    /// One that is stopped, and still has deliveries.
    pub(super) fn stopping_replay(&self) -> Option<Replay> {
        self.stopping_replays().next().cloned()
    }

    pub(super) fn take_back_share(&mut self, replay: &Replay, now: Millis) -> Result<()> {
        let position = self.ledger.replays.get(&replay.id).map_or(0, |progress| progress.taken_back_to);
        let seqs = self.tables.with_open_deliveries(position, EVENTS_PER_TURN)?;
        self.atomically(now, |engine| {
            for seq in &seqs {
                for delivery in engine.queued_by(replay, *seq)? {
                    engine.take_back(delivery, replay, now)?;
                }
            }
            if let Some(progress) = engine.ledger.replays.get_mut(&replay.id) {
                match seqs.get(EVENTS_PER_TURN - 1) {
                    Some(last) => progress.taken_back_to = *last,
                    // Whatever the count says, there is no more to find.
                    None => progress.pending.clear(),
                }
            }
            Ok(())
        })
    }

    /// For an event that is wanted before the walk has come to it. Says whether there was anything to take back.
    pub(super) fn take_back_early(&mut self, seq: Seq, now: Millis) -> Result<bool> {
        let mut has_changed = false;
        for replay in Vec::from_iter(self.stopping_replays().cloned()) {
            for delivery in self.queued_by(&replay, seq)? {
                self.atomically(now, |engine| engine.take_back(delivery, &replay, now))?;
                has_changed = true;
            }
        }
        Ok(has_changed)
    }

    fn stopping_replays(&self) -> impl Iterator<Item = &Replay> {
        let has_pending = |id| self.ledger.replays.get(id).is_some_and(|progress| progress.pending_in_all() > 0);
        self.assignment.replays.iter().filter(move |replay| replay.is_stopped && has_pending(&replay.id))
    }

    fn queued_by(&self, replay: &Replay, seq: Seq) -> Result<Vec<Delivery>> {
        let mut queued = Vec::new();
        for id in self.ledger.replays.get(&replay.id).iter().flat_map(|progress| progress.pending.keys()) {
            queued.extend(self.tables.delivery(seq, *id)?.filter(|delivery| delivery.replays.contains(&replay.id)));
        }
        Ok(queued)
    }

    fn take_back(&mut self, mut delivery: Delivery, replay: &Replay, now: Millis) -> Result<()> {
        if let Some(progress) = self.ledger.replays.get_mut(&replay.id) {
            progress.cancelled += 1;
            progress.end_pending(delivery.endpoint);
        }
        delivery.replays.retain(|id| *id != replay.id);
        delivery.forced.retain(|mark| Some(mark) != replay.forced_mark().as_ref());
        match delivery.reopened_from {
            Some(former) if delivery.replays.is_empty() => self.withdraw(delivery, former, now),
            _ => {
                // The last send that is owed may be the one that somebody else asked for.
                delivery.owed -= u32::from(!replay.merges && delivery.owed > 1);
                self.save_delivery(&delivery)
            }
        }
    }
}
