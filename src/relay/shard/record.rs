//! Records what came of attempts, and what follows from it for the delivery, its lane and the counts.

use serde_json::json;

use super::Engine;
use super::lane::Flight;
use super::tables::{Entry, Tables};
use super::throttle;
use crate::relay::assignment::Replay;
use crate::relay::attempt::{Attempt, Outcome, Verdict};
use crate::relay::delivery::{Delivery, State};
use crate::relay::endpoint::Endpoint;
use crate::relay::log::LogLine;
use crate::relay::retry::spread;
use crate::relay::sending::standing::Outage;
use crate::relay::stats::Counts;
use crate::relay::{EndpointId, Millis, Result, received_at};

/// A server that puts a delivery off has not tried it, so that costs it no attempt. But one that does so for ever
/// would keep the event for ever, so beyond this many in a row they count like any failure.
const MAX_DEFERRALS: u32 = 50;

impl<T: Tables> Engine<T> {
    /// If storage fails, the outcomes are kept for the next turn.
    pub(super) fn record_outcomes(&mut self, now: Millis) -> Result<()> {
        if self.outcomes.is_empty() {
            return Ok(());
        }
        let mut landed = Vec::new();
        for (id, outcome) in std::mem::take(&mut self.outcomes) {
            // The flight is gone if its endpoint was deleted meanwhile.
            if let Some(flight) = self.live_lanes.get_mut(&id.endpoint).and_then(|live| live.flights.remove(&id.seq)) {
                landed.push((id, flight, outcome));
            }
        }
        let assignment = self.assignment.clone();
        let recorded = self.atomically(now, |engine| {
            for (id, flight, outcome) in &landed {
                let Some(endpoint) = assignment.endpoint(id.endpoint) else { continue };
                engine.record(endpoint, flight, outcome, now)?;
            }
            engine.advance_cursors();
            Ok(())
        });
        if recorded.is_err() {
            for (id, flight, outcome) in landed {
                if let Some(live) = self.live_lanes.get_mut(&id.endpoint) {
                    live.flights.insert(id.seq, flight);
                }
                self.outcomes.push((id, outcome));
            }
        }
        recorded
    }

    /// Takes a delivery that has just ended off every account that waits for it.
    pub(super) fn close_delivery(&mut self, delivery: &mut Delivery, now: Millis) -> Result<()> {
        self.note_change(delivery, now)?;
        delivery.reopened_from = None;
        if let Some(lane) = self.ledger.lanes.get_mut(&delivery.endpoint) {
            lane.end_delivery();
            if delivery.state == State::Failed && !delivery.exhausted {
                lane.health.add_exhausted(now);
                delivery.exhausted = true;
            }
        }
        for id in delivery.replays.drain(..) {
            let Some(progress) = self.ledger.replays.get_mut(&id) else { continue };
            match delivery.state {
                State::Delivered => progress.delivered += 1,
                State::Failed => progress.failed += 1,
                _ => progress.cancelled += 1,
            }
            progress.end_pending(delivery.endpoint);
            // A replay that was short of room may have been waiting for this.
            if progress.pending_in_all() == 0 {
                self.queue_replays_at = 0;
            }
        }
        self.note_ended(delivery)
    }

    /// Makes the first event in the subject's line due, if it was waiting. This is done whether or not the endpoint is
    /// ordered now, since it may have been when they lined up.
    pub(super) fn call_next_in_line(&mut self, id: EndpointId, subject: Option<&str>, now: Millis) -> Result<()> {
        if let Some(subject) = subject
            && let Some(next) = self.tables.first_open(id, subject)?
            && next.state == State::Waiting
        {
            self.save_delivery(&next.in_state(State::Due(now)))?;
        }
        Ok(())
    }

    pub(super) fn count_for(&mut self, endpoint: &Endpoint, counts: &Counts, now: Millis) {
        self.ledger.count(now, counts);
        if let Some(lane) = self.ledger.lanes.get_mut(&endpoint.id) {
            lane.totals += counts;
        }
    }

    fn record(&mut self, endpoint: &Endpoint, flight: &Flight, outcome: &Outcome, now: Millis) -> Result<()> {
        let Entry { seq, subject, .. } = &flight.entry;
        let stored = self.tables.delivery(*seq, endpoint.id)?;
        // A withdrawn delivery is not owed, so its event may have expired meanwhile.
        if stored.is_none() && flight.is_withdrawn {
            return self.call_next_in_line(endpoint.id, subject.as_deref(), now);
        }
        let mut delivery = stored.unwrap_or_else(|| Delivery::new(*seq, endpoint, subject.clone()));
        let (former_state, former_size) = (delivery.state, delivery.last_attempt().map(|_| delivery.lasting_size()));
        let is_erased = flight.is_withdrawn && self.find(*seq)?.event.erased;
        let mut attempt = Attempt {
            number: flight.number,
            replay: delivery.replayed,
            replay_id: delivery.replays.last().filter(|_| !flight.is_withdrawn).map(|id| Replay::public_id(*id)),
            webhook_id: self.forced_id(flight),
            url: flight.url.clone(),
            ..outcome.attempt.clone()
        };
        if is_erased {
            attempt.erase_answer();
        }

        delivery.state = next_state(&mut delivery, endpoint, flight, outcome, now);
        if attempt.succeeded() || !flight.is_withdrawn {
            self.count_for(endpoint, &counts_of(&delivery, &attempt, now), now);
        }
        if let Some(lane) = self.ledger.lanes.get_mut(&endpoint.id) {
            if former_size.is_none() && former_state.is_open() {
                lane.note_first_attempt(subject.as_deref());
            }
            if attempt.succeeded() && std::mem::take(&mut delivery.exhausted) {
                lane.health.remove_exhausted();
            }
        }
        self.learn_of_server(endpoint, flight, outcome, now);
        if !attempt.succeeded() {
            self.log_failure(endpoint, &delivery, &attempt);
            for (_, progress) in self.ledger.replays.iter_mut().filter(|(id, _)| delivery.replays.contains(id)) {
                progress.failed_attempts += 1;
            }
        } else if endpoint.settings.ordered && !is_erased {
            self.raise_high_water(endpoint, &flight.entry)?;
        }

        delivery.add_attempt(attempt);
        match (former_state.is_open(), delivery.state.is_open()) {
            (true, false) => self.close_delivery(&mut delivery, now)?,
            (false, _) if delivery.state != former_state => self.note_change(&mut delivery, now)?,
            _ => {}
        }
        self.fit_into_room(&mut delivery, former_size)?;
        self.save_delivery(&delivery)?;
        self.call_next_in_line(endpoint.id, subject.as_deref(), now)
    }

    fn learn_of_server(&mut self, endpoint: &Endpoint, flight: &Flight, outcome: &Outcome, now: Millis) {
        if let Some(lane) = self.ledger.lanes.get_mut(&endpoint.id) {
            // What a server said before it was switched on again, or replaced by another, is no guide to the present.
            if flight.fresh_starts == endpoint.fresh_starts {
                throttle::note_verdict(lane, outcome.verdict(), now);
                let is_customers_failure = endpoint.profile.is_some() && !outcome.attempt.succeeded();
                lane.outage = is_customers_failure.then(|| Outage::after_failure(lane.outage, !flight.is_owed, now));
            }
            if !outcome.is_unsent {
                lane.response_time.record(outcome.attempt.duration_ms);
            }
            // A 410 has an alert of its own.
            if outcome.verdict() != Verdict::Gone {
                lane.health.record_attempt(outcome.attempt.succeeded(), now);
            }
        }
        if matches!(outcome.verdict(), Verdict::Taken | Verdict::Refused)
            && let Some(live) = self.live_lanes.get_mut(&endpoint.id)
        {
            live.answered_at = now;
        }
    }

    fn raise_high_water(&self, endpoint: &Endpoint, entry: &Entry) -> Result<()> {
        if let (Some(subject), Some(occurred_at)) = (&entry.subject, entry.occurred_at)
            && self.tables.high_water(endpoint.id, subject)?.is_none_or(|latest| latest < occurred_at)
        {
            self.tables.set_high_water(endpoint.id, subject, occurred_at, entry.seq)?;
        }
        Ok(())
    }

    /// Successes are in the API and the metrics; a line for each would be a second bill.
    fn log_failure(&mut self, endpoint: &Endpoint, delivery: &Delivery, attempt: &Attempt) {
        let fields = json!({
            "id": self.event_id(delivery.seq),
            "source": self.assignment.source,
            "endpoint": endpoint.name,
            "attempt": attempt.number,
            "status": attempt.status,
            "durationMs": attempt.duration_ms,
        });
        let event = if delivery.state == State::Failed { "delivery_failed" } else { "attempt_failed" };
        self.log.push(LogLine::new(event, fields));
    }
}

/// Also moves the delivery on in its schedule.
fn next_state(delivery: &mut Delivery, endpoint: &Endpoint, flight: &Flight, outcome: &Outcome, now: Millis) -> State {
    let verdict = outcome.verdict();
    if verdict == Verdict::Taken {
        delivery.forced.retain(|mark| Some(mark) != flight.forced.as_ref());
        delivery.reopened_from = delivery.reopened_from.and(Some(State::Delivered));
    }
    // It has ended, or has been opened again by a replay, which is owed a request of its own.
    if flight.is_withdrawn {
        return if verdict == Verdict::Taken && !delivery.state.is_open() { State::Delivered } else { delivery.state };
    }
    if matches!(verdict, Verdict::Busy(_) | Verdict::Gone) {
        delivery.deferrals += 1;
        if delivery.deferrals <= MAX_DEFERRALS {
            // The lane as a whole is held back, so the delivery needs no wait of its own.
            return State::Due(now);
        }
    } else {
        delivery.deferrals = 0;
    }
    if flight.is_owed {
        (delivery.owed, delivery.tries) = (delivery.owed.saturating_sub(1), 0);
    }
    delivery.tries += 1;
    if verdict == Verdict::Taken {
        // Each forced replay must be taken under its own id, whatever became of the send that it asked for.
        delivery.owed = delivery.owed.max(delivery.forced.len() as u32);
    }
    if delivery.owed > 0 {
        return State::Due(now);
    }
    if verdict == Verdict::Taken {
        return State::Delivered;
    }
    match endpoint.settings.retry.wait(delivery.tries, outcome.retry_after, spread(delivery.seq, flight.number)) {
        Some(wait) => State::Due(now + wait),
        None => State::Failed,
    }
}

fn counts_of(delivery: &Delivery, attempt: &Attempt, now: Millis) -> Counts {
    let mut counts = Counts::default();
    if attempt.succeeded() {
        counts.delivered = 1;
        if !delivery.replayed {
            counts.latency.record(now - received_at(delivery.seq));
        }
    } else if delivery.state == State::Failed {
        counts.failed = 1;
    } else {
        counts.retried = 1;
    }
    counts
}
