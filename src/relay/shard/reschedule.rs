//! Gives new times to the deliveries that wait for a retry, after their endpoint is switched on or gets another schedule.

use super::Engine;
use super::ledger::Rescheduling;
use super::tables::Tables;
use crate::relay::delivery::{Delivery, State};
use crate::relay::endpoint::Endpoint;
use crate::relay::retry::spread;
use crate::relay::stats::Counts;
use crate::relay::{EndpointId, Millis, Result, Seq};

const EVENTS_PER_TURN: usize = 200;

impl<T: Tables> Engine<T> {
    pub(super) fn is_rescheduling(&self) -> bool {
        self.ledger.lanes.values().any(|lane| lane.rescheduling.is_some())
    }

    /// Does a share of the walk that has come least far, so that a short one does not wait for a long one.
    pub(super) fn reschedule(&mut self, now: Millis) -> Result<()> {
        let assignment = self.assignment.clone();
        let walks = assignment.endpoints().filter_map(|endpoint| {
            let walk = self.ledger.lanes.get(&endpoint.id)?.rescheduling?;
            Some((endpoint, walk))
        });
        let Some((endpoint, walk)) = walks.min_by_key(|(_, walk)| walk.position) else { return Ok(()) };
        self.atomically(now, |engine| {
            let seqs = engine.tables.with_open_deliveries(walk.position, EVENTS_PER_TURN)?;
            for seq in &seqs {
                if let Some(delivery) = engine.tables.delivery(*seq, endpoint.id)? {
                    engine.give_new_time(delivery, endpoint, walk, now)?;
                }
            }
            if let Some(lane) = engine.ledger.lanes.get_mut(&endpoint.id) {
                lane.rescheduling = seqs.get(EVENTS_PER_TURN - 1).map(|last| Rescheduling { position: *last, ..walk });
            }
            Ok(())
        })
    }

    fn is_in_flight(&self, id: EndpointId, seq: Seq) -> bool {
        self.live_lanes.get(&id).is_some_and(|live| live.flights.contains_key(&seq))
    }

    fn give_new_time(
        &mut self,
        delivery: Delivery,
        endpoint: &Endpoint,
        walk: Rescheduling,
        now: Millis,
    ) -> Result<()> {
        let is_waiting = matches!(delivery.state, State::Due(at) if at > walk.began_at);
        // One that is due for any other reason than a retry, such as a replay, keeps its time.
        let is_retry = delivery.owed == 0 && delivery.deferrals == 0;
        let Some(last) = delivery.last_attempt() else { return Ok(()) };
        if !is_waiting || !(is_retry || walk.is_switch_on) || self.is_in_flight(endpoint.id, delivery.seq) {
            return Ok(());
        }
        if walk.is_switch_on {
            return self.save_delivery(&delivery.in_state(State::Due(now)));
        }
        // Whoever shortens a schedule expects a retry sooner, not none. So a delivery that is already beyond the end
        // of the new one gets its last wait, and one more attempt.
        let retry = &endpoint.settings.retry;
        if let Some(wait) = retry.wait(delivery.tries.min(retry.length()), None, spread(delivery.seq, last.number)) {
            let due = State::Due(last.ended_at() + wait);
            return self.save_delivery(&delivery.in_state(due));
        }
        let mut failed = delivery.in_state(State::Failed);
        self.count_for(endpoint, &Counts { failed: 1, ..Counts::default() }, now);
        self.close_delivery(&mut failed, now)?;
        self.save_delivery(&failed)?;
        self.call_next_in_line(endpoint.id, failed.subject.as_deref(), now)
    }
}
