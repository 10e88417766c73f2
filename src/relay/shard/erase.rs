//! Removes all that an event says of anyone. Its key stays, so that the sender's retry does not bring it back.

use super::Engine;
use super::tables::{Entry, Tables};
use crate::relay::delivery::State;
use crate::relay::filter::email_terms;
use crate::relay::{Millis, Result};

impl<T: Tables> Engine<T> {
    /// Within a transaction, once the event's open deliveries have been cancelled.
    pub(super) fn erase(&mut self, entry: &Entry, now: Millis) -> Result<()> {
        self.erase_deliveries(entry, now)?;
        if let Some(labels) = self.tables.email_labels(entry.seq)? {
            self.tables.delete_email_terms(entry.seq, &email_terms(&labels))?;
        }
        self.tables.erase_event(entry)
    }

    pub(super) fn erase_deliveries(&mut self, entry: &Entry, now: Millis) -> Result<()> {
        for id in &entry.targets {
            let Some(mut delivery) = self.tables.delivery(entry.seq, *id)? else { continue };
            let former = delivery.clone();
            // A failure could never be cleared, since there is nothing left to replay.
            if !matches!(delivery.state, State::Delivered | State::Cancelled) {
                delivery.state = State::Cancelled;
                self.note_change(&mut delivery, now)?;
            }
            if std::mem::take(&mut delivery.exhausted)
                && let Some(lane) = self.ledger.lanes.get_mut(id)
            {
                lane.health.remove_exhausted();
            }
            delivery.erase_texts();
            if delivery != former {
                self.tables.save_delivery(&delivery)?;
            }
        }
        self.ledger.interventions += 1;
        Ok(())
    }
}
