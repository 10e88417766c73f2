//! Ends an open delivery without an attempt: for a cancellation, an erasure, or a replay that is stopped.

use super::Engine;
use super::errand::FlightId;
use super::tables::{Entry, Tables};
use crate::relay::delivery::{Delivery, State};
use crate::relay::{EndpointId, Millis, Result};

impl<T: Tables> Engine<T> {
    /// Within a transaction, as is `withdraw`. The delivery must be open, and its event tallied.
    pub(super) fn cancel(&mut self, entry: &Entry, id: EndpointId, now: Millis) -> Result<()> {
        let assignment = self.assignment.clone();
        let Some(endpoint) = assignment.endpoint(id) else { return Ok(()) };
        let stored = self.tables.delivery(entry.seq, id)?;
        let delivery = stored.unwrap_or_else(|| Delivery::new(entry.seq, endpoint, entry.subject.clone()));
        self.withdraw(delivery, State::Cancelled, now)
    }

    pub(super) fn withdraw(&mut self, mut delivery: Delivery, ending: State, now: Millis) -> Result<()> {
        (delivery.state, delivery.owed, delivery.deferrals) = (ending, 0, 0);
        delivery.forced.clear();
        if delivery.last_attempt().is_none()
            && let Some(lane) = self.ledger.lanes.get_mut(&delivery.endpoint)
        {
            lane.note_first_attempt(delivery.subject.as_deref());
        }
        self.close_delivery(&mut delivery, now)?;
        self.ledger.interventions += 1;
        self.space.add(2 * delivery.size() as u64);
        self.withdrawn.push(FlightId { endpoint: delivery.endpoint, seq: delivery.seq });
        self.save_delivery(&delivery)?;
        self.call_next_in_line(delivery.endpoint, delivery.subject.as_deref(), now)
    }

    /// After a commit. A request that is under way cannot be called back, but its outcome must not open anything again.
    pub(super) fn mark_withdrawn_flights(&mut self) {
        for FlightId { endpoint, seq } in self.withdrawn.drain(..) {
            if let Some(flight) = self.live_lanes.get_mut(&endpoint).and_then(|live| live.flights.get_mut(&seq)) {
                flight.is_withdrawn = true;
            }
        }
    }
}
