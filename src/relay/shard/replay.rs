//! Replays: one event on request, or a filter's worth a share at a time.

use super::Engine;
use super::alarm::PAUSE_AFTER_ERROR;
use super::ledger::new_delivery_bytes;
use super::search::{Found, Query};
use super::space::FOR_REPLAYS;
use super::tables::Tables;
use super::tally::MOST_CAUGHT_UP;
use crate::relay::assignment::{Assignment, Replay};
use crate::relay::calls::ReplayCount;
use crate::relay::cursor::Order;
use crate::relay::delivery::{Delivery, State, Status};
use crate::relay::endpoint::Endpoint;
use crate::relay::filter::Filter;
use crate::relay::log::LogLine;
use crate::relay::{MINUTE, Millis, Problem, ProblemCode, ReplayId, Result, Seq};

const EVENTS_PER_TURN: usize = 100;
const EVENTS_PER_COUNT: usize = 1000;
const MOST_COUNTED: usize = 20_000;

/// Between looks at a bulk replay that is waiting for room.
const WAIT_FOR_ROOM: Millis = MINUTE;

/// About what a stored delivery's index entries take while it is open.
const REOPENED_BYTES: u64 = 200;

impl<T: Tables> Engine<T> {
    /// Returns the names of the endpoints that it will go to. One that is named need not want it.
    pub(super) fn replay_one(&mut self, seq: Seq, name: Option<&str>, now: Millis) -> Result<Vec<String>> {
        self.catch_up(MOST_CAUGHT_UP)?;
        let (found, assignment) = (self.find(seq)?, self.assignment.clone());
        if seq > self.ledger.tallied {
            return Err(Problem::unavailable("The event's shard is still starting. Try again shortly."));
        }
        let targets = match name {
            Some(name) => vec![assignment.endpoint_named(name).ok_or_else(|| Problem::not_found("endpoint"))?],
            None => replay_targets(&Filter::default(), &found, &assignment),
        };
        if targets.is_empty() {
            let advice = "No endpoint wants this event. Add one, or name one as `endpoint`.";
            return Err(Problem::new(ProblemCode::NoEndpoint, advice));
        }
        if !self.has_room_for_new_deliveries(&found, &targets)? {
            return Err(Problem::storage_full());
        }
        // The alarm first: were it to fail afterwards, the caller would be told of an error and the replay made anyway.
        self.wake(now, now)?;
        self.atomically(now, |engine| {
            targets.iter().try_for_each(|endpoint| engine.owe_again(seq, endpoint, None, now))
        })?;
        Ok(targets.iter().map(|endpoint| endpoint.name.clone()).collect())
    }

    /// The events that a bulk replay would send.
    pub(super) fn count_replayable(&self, filter: &Filter) -> Result<ReplayCount> {
        let (mut count, mut position) = (0, 0);
        for _ in 0..MOST_COUNTED / EVENTS_PER_COUNT {
            let chunk = self.candidates(query(filter), position, EVENTS_PER_COUNT)?;
            count += chunk.iter().filter(|found| !replay_targets(filter, found, &self.assignment).is_empty()).count();
            match chunk.get(EVENTS_PER_COUNT - 1) {
                Some(last) => position = last.seq,
                None => return Ok(ReplayCount(count, true)),
            }
        }
        Ok(ReplayCount(count, false))
    }

    /// Queues a share of the oldest bulk replay that can go on. Returns when to go on, if any is unfinished.
    pub(super) fn queue_replays(&mut self, now: Millis) -> Option<Millis> {
        if self.is_queueing() && now >= self.queue_replays_at && !self.is_behind() {
            self.queue_replays_at = match self.queue_share_of_any(now) {
                Ok(true) => now,
                Ok(false) => now + WAIT_FOR_ROOM,
                // Deliveries need not wait for it.
                Err(problem) => {
                    self.log.push(LogLine::problem("replay_failed", &problem));
                    now + PAUSE_AFTER_ERROR
                }
            };
        }
        if self.is_queueing() { Some(self.queue_replays_at.max(now)) } else { None }
    }

    pub(super) fn is_queueing(&self) -> bool {
        self.ledger.replays.values().any(|progress| progress.is_queueing())
    }

    fn queue_share_of_any(&mut self, now: Millis) -> Result<bool> {
        for replay in &self.assignment.clone().replays {
            let is_queueing = self.ledger.replays.get(&replay.id).is_some_and(|progress| progress.is_queueing());
            if is_queueing && self.atomically(now, |engine| engine.queue_share(replay, now))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Says whether it got any further.
    fn queue_share(&mut self, replay: &Replay, now: Millis) -> Result<bool> {
        let Some(before) = self.ledger.replays.get(&replay.id).cloned() else { return Ok(false) };
        let assignment = self.assignment.clone();
        let chunk = self.candidates(query(&replay.filter), before.position, EVENTS_PER_TURN)?;
        let mut position = chunk.get(EVENTS_PER_TURN - 1).map_or(before.until, |last| last.seq);
        let mut events = 0;
        for found in chunk.iter().filter(|found| found.seq <= before.until) {
            let targets = replay_targets(&replay.filter, found, &assignment);
            if targets.is_empty() {
                continue;
            }
            // Deliveries that are open take more room than those that have ended, so a full shard opens few at a time.
            let has_some_open = events > 0 || before.pending_in_all() > 0;
            if has_some_open && !self.has_room(0, FOR_REPLAYS)? || !self.has_room_for_new_deliveries(found, &targets)? {
                position = if events > 0 { found.seq - 1 } else { before.position };
                break;
            }
            events += 1;
            for endpoint in targets {
                self.owe_again(found.seq, endpoint, Some(replay.id), now)?;
            }
        }
        if let Some(progress) = self.ledger.replays.get_mut(&replay.id) {
            (progress.position, progress.events) = (position, before.events + events);
        }
        Ok(position > before.position)
    }

    fn has_room_for_new_deliveries(&mut self, found: &Found, targets: &[&Endpoint]) -> Result<bool> {
        let new = targets.iter().filter(|endpoint| found.status_at(endpoint).is_none()).count() as u64;
        let needed = new * new_delivery_bytes(found.event.labels.subject.as_deref());
        Ok(new == 0 || self.has_room(needed, FOR_REPLAYS)?)
    }

    /// Adds one send to those that the endpoint is owed, with the full retry schedule. The event must be tallied.
    fn owe_again(&mut self, seq: Seq, endpoint: &Endpoint, bulk: Option<ReplayId>, now: Millis) -> Result<()> {
        let mut entry = self.tables.entry(seq)?.ok_or_else(|| Problem::not_found("event"))?;
        let stored = self.tables.delivery(seq, endpoint.id)?;
        let mut delivery = stored.unwrap_or_else(|| Delivery::new(seq, endpoint, entry.subject.clone()));
        let (Some(lane), Some(live)) = (self.ledger.lanes.get_mut(&endpoint.id), self.live_lanes.get_mut(&endpoint.id))
        else {
            return Err(Problem::not_found("endpoint"));
        };
        if !entry.targets.contains(&endpoint.id) {
            // It was owed nothing on arrival.
            delivery.owed = 0;
            lane.add_new_delivery(entry.subject.as_deref());
            // What the lane has read ahead lacks this event.
            if live.queue.position() < seq {
                live.queue.move_to(live.queue.position());
            }
            entry.targets.push(endpoint.id);
            self.tables.set_targets(seq, &entry.targets)?;
        } else if !delivery.state.is_open() {
            lane.backlog += 1;
        }
        if let Some(id) = bulk
            && let Some(progress) = self.ledger.replays.get_mut(&id)
        {
            *progress.pending.entry(endpoint.id).or_default() += 1;
            delivery.replays.push(id);
        }
        delivery.replays.retain(|id| self.ledger.replays.contains_key(id));
        (delivery.owed, delivery.replayed, delivery.deferrals) = (delivery.owed + 1, true, 0);
        self.space.add(REOPENED_BYTES + delivery.size() as u64);
        self.save_delivery(&delivery.in_state(State::Due(now)))
    }
}

fn query(filter: &Filter) -> Query<'_> {
    Query { filter, emails_only: false, order: Order::Asc }
}

/// Where a replay sends an event: to the endpoints that it was sent to or that now want it.
fn replay_targets<'a>(filter: &Filter, found: &Found, assignment: &'a Assignment) -> Vec<&'a Endpoint> {
    if !filter.includes(&found.event.labels) {
        return Vec::new();
    }
    // An endpoint that took the event should not get it again because another failed.
    let is_by_delivery = filter.endpoint.is_some() || filter.status == Some(Status::Failed);
    let is_target = |endpoint: &&Endpoint| {
        let own_status = found.status_at(endpoint);
        let status = if is_by_delivery { own_status.unwrap_or(Status::Unrouted) } else { found.event.status };
        filter.endpoint.as_ref().is_none_or(|name| *name == endpoint.name)
            && filter.status.is_none_or(|wanted| wanted == status)
            && (own_status.is_some() || endpoint.wants(&assignment.source, found.event.labels.event_type.as_deref()))
    };
    assignment.endpoints().filter(is_target).collect()
}
